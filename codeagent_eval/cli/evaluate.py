"""Defines the `evaluate` command."""

import click
from msgspec import structs

from codeagent_eval.cli import progress, views
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.judging import JudgeFlags, print_dry_run, rubric_option, with_judge_flags
from codeagent_eval.cli.options import Finite, choice, option, session_argument
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service import evaluating


@click.command()
@session_argument
@option(
    "--tier",
    type=choice("auto", "panel", "single", "rules"),
    default="auto",
    help="auto tries the panel, then the single judge, then the rules. A named tier does not fall back.",
)
@rubric_option
@click.option("--no-save", is_flag=True, help="Leave the result out of the history.")
@click.option(
    "--fail-under", type=Finite(0), metavar="N", help="Exit 1 if the score, out of 100, is below N or unknown."
)
@with_judge_flags
@with_context
def evaluate(
    context: CommandContext,
    session: str | None,
    tier: str,
    rubric: str,
    no_save: bool,
    fail_under: float | None,
    judge: JudgeFlags,
) -> None:
    """Grade a session, and save the result.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    """
    summary = context.find(session)
    context.warn(list(summary.warnings))
    tiers = evaluating.CASCADE if tier == "auto" else (Tier(tier),)
    options = evaluating.EvaluationOptions(
        **structs.asdict(judge.options), tiers=tiers, rubric=rubric, save=not no_save
    )
    judges = evaluating.judges_for(context.sessions.app, options)
    prepared = evaluating.prepare(context.sessions, summary, options, judges, context.cancel)
    if judge.dry_run:
        print_dry_run(context, prepared.plan)
        return
    result = evaluating.evaluate(context.sessions, prepared, judge.ask_consent(prepared.plan), context.cancel)
    saved = options.save and result.overall_score is not None
    context.emit(result, lambda: views.result(result, saved))
    if result.unscored_reason and fail_under is not None:
        raise AppError(tr("An unscored session cannot meet --fail-under. {reason}", reason=result.unscored_reason))
    if result.unscored_reason and context.as_json:
        progress.note(result.unscored_reason)
    if fail_under is not None and not (result.overall_score or 0) >= fail_under:
        raise AppError(tr("The score {score} is under {gate:g}.", score=result.overall_score, gate=fail_under))
