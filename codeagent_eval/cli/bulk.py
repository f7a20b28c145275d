"""Defines the `bulk` command."""

import click
from msgspec import structs

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.filters import FilterFlags, with_filters
from codeagent_eval.cli.judging import JudgeFlags, print_dry_run, with_judge_flags
from codeagent_eval.cli.options import choice, count_option, option
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.programs import command_line
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.queue import Paused
from codeagent_eval.service import bulk as service
from codeagent_eval.service.judges import JudgeOptions
from codeagent_eval.service.plans import Consent


@click.command()
@click.argument("references", metavar="[SESSION]...", nargs=-1)
@with_filters("--agent-model")
@count_option("--limit", help="Only the first N that need a judge.")
@option(
    "--tier",
    type=choice("auto", "panel", "single"),
    default="auto",
    help="auto tries the panel, then the single judge. A named tier does not fall back.",
)
@click.option("--resume", is_flag=True, help="Continue with the sessions that are still in the queue.")
@click.option("--cancel", is_flag=True, help="Empty the queue. The results so far stay.")
@with_judge_flags
@with_context
def bulk(
    context: CommandContext,
    references: tuple[str, ...],
    filters: FilterFlags,
    limit: int | None,
    tier: str,
    resume: bool,
    cancel: bool,
    judge: JudgeFlags,
) -> None:
    """Deep-evaluate the named sessions, or those that a filter finds. Shows the cost first.

    SESSION is an id, a native id or a unique prefix of either. Exits with 1 if one fails, or the queue pauses.
    """
    is_new = bool(references or filters.is_narrowing or limit)
    if is_new + resume + cancel != 1 or (references and filters.is_narrowing):
        raise click.UsageError(tr("Give one of: sessions, a filter or --limit, --resume, --cancel."))
    if not is_new and (judge.options != JudgeOptions() or tier != "auto" or (cancel and judge.dry_run)):
        raise click.UsageError(tr("The queue keeps the flags that it was started with. Leave them out."))
    if not is_new and not service.waiting(context.sessions):
        progress.note(tr("Nothing is waiting. A queue belongs to the --source or --demo that it was started with."))
    if cancel:
        _report(context, service.cancel_all(context.sessions))
        return
    filters.refresh(context)
    if resume:
        proposal = service.propose_resuming(context.sessions, context.cancel, exact=judge.dry_run)
    else:
        summaries = _select(context, references, filters)
        options = _options(judge, tier)
        proposal = service.propose(
            context.sessions, summaries, options, context.cancel, limit=limit, exact=judge.dry_run
        )
    _print_counts(proposal)
    if judge.dry_run:
        print_dry_run(context, proposal.plan)
    else:
        _run(context, proposal, judge.ask_consent(proposal.plan, always=True))


def _select(context: CommandContext, references: tuple[str, ...], filters: FilterFlags) -> list[Summary]:
    """Returns the named sessions, each once, or else those that pass the filters."""
    sessions = context.sessions
    if references:
        return list({summary.id: summary for summary in map(sessions.find, references)}.values())
    return filters.apply(context, sessions.listing(filters.include_all).sessions)


def _options(judge: JudgeFlags, tier: str) -> service.BulkOptions:
    options = service.BulkOptions(**structs.asdict(judge.options))
    return options if tier == "auto" else structs.replace(options, tiers=(Tier(tier),))


def _print_counts(proposal: service.BulkProposal) -> None:
    if skipped := proposal.skipped:
        progress.note(tr("{n} left out: empty, or judged since they last changed (--again includes these).", n=skipped))
    progress.note(trn("{n} session to evaluate.", "{n} sessions to evaluate.", proposal.session_count))


def _run(context: CommandContext, proposal: service.BulkProposal, consent: Consent) -> None:
    try:
        totals = service.run(context.sessions, proposal, consent, context.cancel)
    except Paused as error:
        raise AppError(join_sentences(str(error), _how_to_resume(context))) from None
    except KeyboardInterrupt:
        progress.note(_how_to_resume(context))
        raise
    _report(context, totals)
    if totals.failed:
        raise AppError(trn("{n} session was not evaluated.", "{n} sessions were not evaluated.", len(totals.failed)))


def _how_to_resume(context: CommandContext) -> str:
    scope = context.sessions.scope
    flags = [word for source in scope.sources for word in ("--source", source)]
    if scope.demo:
        flags.append("--demo")
    elif scope.lab:
        flags.append("--lab")
    command = command_line(["codeagent-eval", "bulk", "--resume", *flags])
    return tr("The rest stay in the queue: run `{command}`, or the same with --cancel.", command=command)


def _report(context: CommandContext, totals: service.BulkTotals) -> None:
    def for_people() -> str:
        titles = {summary.id: summary.display_title for summary in context.sessions.listing(include_all=True).sessions}
        rows = [
            [result.id[:8], f"{result.grade} {result.overall_score}", one_line(titles.get(result.session_id, ""), 70)]
            for result in sorted(totals.results, key=lambda result: result.overall_score or 0)
        ]
        return sections(
            table([[tr("RESULT"), tr("GRADE"), tr("SESSION")], *rows], "<<<") if rows else "", totals.words()
        )

    context.warn([f"{failure.session_id}: {failure.reason}" for failure in totals.failed])
    context.emit(totals, for_people)
