"""Defines `lab code`, and the command that manages the evaluators that it can use."""

from pathlib import Path

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_own_context
from codeagent_eval.cli.lab import code_views
from codeagent_eval.cli.lab.playing import PlayFlags, play, with_play_flags
from codeagent_eval.cli.lab.run_flags import RunFlags, with_run_flags
from codeagent_eval.cli.options import PATH, count_option
from codeagent_eval.core.config.settings import ModelChoice
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.code import drafting
from codeagent_eval.lab.suites.evaluator_files import load_evaluators
from codeagent_eval.lab.suites.loading import load_suite, starter_path
from codeagent_eval.service.lab import evaluators as saved_evaluators


@click.command()
@click.argument("problems", type=PATH)
@click.option(
    "--answers",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="Score these answers, each with a task_id and a completion, and ask no model. Repeatable.",
)
@count_option("--limit", help="Only the first N problems.")
@click.option(
    "--evaluator",
    "added",
    multiple=True,
    metavar="NAME|FILE[=WEIGHT]",
    help="Also score by this saved evaluator, or by those in this file. Repeatable.",
)
@click.option("--judge-model", metavar="MODEL", help="The judge of PROMPT evaluators, in place of the one in Settings.")
@click.option("--judge-api-base", default="", metavar="URL", help="The address of that judge's server.")
@with_run_flags
@with_play_flags
@with_own_context
def code(
    context: CommandContext,
    problems: Path,
    answers: tuple[Path, ...],
    limit: int | None,
    added: tuple[str, ...],
    judge_model: str | None,
    judge_api_base: str,
    run_flags: RunFlags,
    flags: PlayFlags,
) -> None:
    """Run answers to a suite of problems in a sandbox, and score them.

    PROBLEMS is a JSON, JSONL, CSV or HumanEval file, or `starter` for the bundled suite.
    """
    if not (answers or run_flags.names):
        raise click.UsageError(tr("Give --answers FILE or --model M."))
    if run_flags.repeats > 1 and not run_flags.names:
        raise click.UsageError(tr("--repeats needs --model. In a file, several answers to a problem are its repeats."))
    app = context.sessions.app
    models = run_flags.models(context)
    source = starter_path() if str(problems) == "starter" and not problems.is_file() else problems
    suite = load_suite(source)
    for reference in added:
        suite = drafting.with_evaluators(suite, saved_evaluators.resolve(app, reference, suite.evaluators))
    draft = drafting.draft(suite, source, models, answers, run_flags.repeats, limit)
    judge = ModelChoice(model=judge_model or "", api_base=judge_api_base) if judge_model or judge_api_base else None
    play(context, run_flags.prepare(context, draft, flags, judge), flags)


@click.command()
@click.option(
    "--save", "files", multiple=True, type=PATH, metavar="FILE", help="Save the evaluators in this file. Repeatable."
)
@click.option("--delete", "names", multiple=True, metavar="NAME", help="Delete this saved evaluator. Repeatable.")
@with_own_context
def evaluators(context: CommandContext, files: tuple[Path, ...], names: tuple[str, ...]) -> None:
    """List the saved evaluators, which any run can use with --evaluator."""
    app = context.sessions.app
    loaded = [evaluator for path in files for evaluator in load_evaluators(path)]
    for name in names:
        progress.note(tr("Deleted {id}", id=saved_evaluators.delete(app, name)))
    saved_evaluators.save(app, loaded)
    saved = saved_evaluators.saved(app)
    context.emit(saved, lambda: code_views.evaluators(saved))
