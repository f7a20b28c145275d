"""The `bulk` command."""

import shlex

import click
from msgspec import structs

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.filters import FilterFlags, with_filters
from codeagent_eval.cli.judging import JudgeFlags, with_judge_flags
from codeagent_eval.cli.options import choice, count_option, option
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import in_sequence
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.queue import Paused
from codeagent_eval.service import bulk as service
from codeagent_eval.service.judges import JudgeOptions
from codeagent_eval.service.plans import plan_for_many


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
@click.option("--resume", is_flag=True, help="Go on with the sessions that are still in the queue.")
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
    """Deep-evaluate the named sessions, or those that a filter finds. Tells the cost first.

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
    context.finish_grades(context.refresh(), at_once=filters.query.depends_on_grades)
    if resume:
        batches = service.estimate_waiting(context.sessions, context.cancel, exact=judge.dry_run)
    else:
        order = service.BulkOptions(**structs.asdict(judge.options))
        order = order if tier == "auto" else structs.replace(order, tiers=(Tier(tier),))
        chosen = _chosen(context, references, filters, order)[:limit]
        service.check_nothing_else_waits(context.sessions, chosen)
        batches = [service.estimate(context.sessions, chosen, order, context.cancel, exact=judge.dry_run)]
    progress.note(trn("{n} session to evaluate.", "{n} sessions to evaluate.", sum(len(b.summaries) for b in batches)))
    plan = plan_for_many([each.plan for each in batches], len(batches))
    if not judge.may_send(context, [each.judges for each in batches], plan, always_ask=True):
        return
    if is_new:
        service.enqueue(context.sessions, batches[0].summaries, batches[0].order)
    _run(context, batches)


def _chosen(
    context: CommandContext, references: tuple[str, ...], filters: FilterFlags, order: service.BulkOptions
) -> list[Summary]:
    sessions = context.sessions
    named = list({each.id: each for each in map(sessions.find, references)}.values())
    found = named or filters.apply(context, sessions.overview(filters.include_all).sessions)
    chosen = service.unjudged(sessions, found, order.again)
    if skipped := len(found) - len(chosen):
        progress.note(tr("{n} left out: empty, or judged since they last changed (--again takes these).", n=skipped))
    return chosen


def _run(context: CommandContext, batches: list[service.BulkPlan]) -> None:
    try:
        tally = service.run(context.sessions, batches, context.cancel)
    except Paused as error:
        raise AppError(in_sequence(str(error), _how_to_go_on(context))) from None
    except KeyboardInterrupt:
        progress.note(_how_to_go_on(context))
        raise
    _report(context, tally)
    if tally.failed:
        raise AppError(trn("{n} session was not evaluated.", "{n} sessions were not evaluated.", len(tally.failed)))


def _how_to_go_on(context: CommandContext) -> str:
    scope = context.sessions.scope
    flags = [word for each in scope.sources for word in ("--source", each)]
    flags += ["--demo"] if scope.demo else ["--lab"] if scope.lab else []
    command = shlex.join(["codeagent-eval", "bulk", "--resume", *flags])
    return tr("The rest stay in the queue: run `{command}`, or the same with --cancel.", command=command)


def _report(context: CommandContext, tally: service.BulkTotals) -> None:
    def for_people() -> str:
        titles = {each.id: each.display_title for each in context.sessions.overview(include_all=True).sessions}
        rows = [
            [each.id[:8], f"{each.grade} {each.overall_score}", one_line(titles.get(each.session_id, ""), 70)]
            for each in sorted(tally.results, key=lambda each: each.overall_score or 0)
        ]
        return sections(
            table([[tr("RESULT"), tr("GRADE"), tr("SESSION")], *rows], "<<<") if rows else "", tally.words()
        )

    context.warn([f"{each.session_id}: {each.reason}" for each in tally.failed])
    context.emit(tally, for_people)
