"""`lab code`, and the evaluators that it can use."""

from pathlib import Path

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import Context, choice, with_own_context
from codeagent_eval.cli.lab import views
from codeagent_eval.cli.lab.playing import Finite, PlayFlags, play, with_play_flags
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.settings import ModelChoice
from codeagent_eval.lab.code import drafting
from codeagent_eval.lab.runs import MOST_TRIALS
from codeagent_eval.lab.sandbox.backends import NAMES
from codeagent_eval.lab.suites.evaluator_files import load_evaluators
from codeagent_eval.lab.suites.loading import load_suite, starter_path
from codeagent_eval.service.lab import evaluators as saved_evaluators
from codeagent_eval.service.lab import models, playing

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("problems", type=_FILE)
@click.option("--answers", multiple=True, type=_FILE, metavar="FILE", help="task_id and completion. Repeatable.")
@click.option("--model", "names", multiple=True, metavar="M", help="A litellm model, as provider/name. Repeatable.")
@click.option("--api-base", "addresses", multiple=True, metavar="URL", help="One for all models, or one for each.")
@click.option(
    "--repeats",
    type=click.IntRange(1, MOST_TRIALS),
    default=1,
    metavar="N",
    help="Answers from each model to each problem.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N problems.")
@click.option(
    "--evaluator", "added", multiple=True, metavar="NAME|FILE[=WEIGHT]", help="Also score by this. Repeatable."
)
@click.option("--judge-model", metavar="M", help="For PROMPT evaluators, in place of the judge in Settings.")
@click.option("--judge-api-base", default="", metavar="URL", help="The address of that model's server.")
@click.option("--temperature", type=Finite(0, 2), metavar="T", help="0, or 0.8 with repeats.")
@click.option(
    "--max-tokens",
    type=click.IntRange(1, 10**6),
    default=playing.MAX_TOKENS,
    metavar="N",
    show_default=True,
    help="The limit on a reply.",
)
@click.option("--sandbox", type=choice(*NAMES), default="auto", help="auto takes only one that passes its self-check.")
@click.option("--name", default="", help="The run's name, in place of the suite's.")
@click.option("--new", is_flag=True, help="Start over, even if this same run was interrupted.")
@with_play_flags
@with_own_context
def code(
    context: Context,
    problems: Path,
    answers: tuple[Path, ...],
    names: tuple[str, ...],
    addresses: tuple[str, ...],
    repeats: int,
    limit: int | None,
    added: tuple[str, ...],
    judge_model: str | None,
    judge_api_base: str,
    temperature: float | None,
    max_tokens: int,
    sandbox: str,
    name: str,
    new: bool,
    flags: PlayFlags,
) -> None:
    """Run answers to a suite of problems in a sandbox, and score them.

    PROBLEMS is a JSON, JSONL, CSV or HumanEval file, or `starter` for the bundled suite.
    """
    if not (answers or names):
        raise click.UsageError(tr("Give --answers FILE or --model M."))
    if repeats > 1 and not names:
        raise click.UsageError(tr("--repeats needs --model. In a file, several answers to a problem are its repeats."))
    app, choices = context.sessions.app, _choices(names, addresses)
    source = starter_path() if str(problems) == "starter" and not problems.is_file() else problems
    suite = load_suite(source)
    for reference in added:
        suite = drafting.with_evaluators(suite, saved_evaluators.meant_by(app, reference, suite.evaluators))
    draft = drafting.draft(suite, source, [models.contestant(app, each) for each in choices], answers, repeats, limit)
    terms = playing.Terms(
        name=name,
        judge=ModelChoice(model=judge_model or "", api_base=judge_api_base) if judge_model or judge_api_base else None,
        temperature=temperature,
        max_tokens=max_tokens,
        sandbox=sandbox,
        workers=flags.workers,
        cap_usd=flags.max_cost,
    )
    prepared = playing.prepare(app, draft, terms)
    context.warn(draft.warnings)
    if not new and (twin := playing.interrupted_twin(app, prepared.run)):
        prepared = playing.prepare_rest(app, twin, retry=False, **flags.changes)
        words = tr("Going on with run {id}: {n} trials are left. --new starts over.", id=twin, n=prepared.trials)
        progress.note(words)
    play(context, prepared, flags)


@click.command()
@click.option("--save", "files", multiple=True, type=_FILE, metavar="FILE", help="Save the evaluators in this file.")
@click.option("--delete", "names", multiple=True, metavar="NAME", help="Delete this one.")
@with_own_context
def evaluators(context: Context, files: tuple[Path, ...], names: tuple[str, ...]) -> None:
    """List the saved evaluators, which any run can use with --evaluator."""
    app, loaded = context.sessions.app, [each for path in files for each in load_evaluators(path)]
    for name in names:
        progress.note(tr("Deleted {id}", id=saved_evaluators.delete(app, name)))
    saved_evaluators.save(app, loaded)
    found = saved_evaluators.saved(app)
    context.emit(found, lambda: views.evaluators(found))


def _choices(names: tuple[str, ...], addresses: tuple[str, ...]) -> list[ModelChoice]:
    if addresses and not names:
        raise click.UsageError(tr("--api-base needs a model. Add --model."))
    if len(addresses) not in (0, 1, len(names)):
        raise click.UsageError(tr('Give one --api-base for all models, or one for each, with "" for the usual one.'))
    paired = addresses if len(addresses) > 1 else (addresses or ("",)) * len(names)
    return [ModelChoice(model=name, api_base=address.strip()) for name, address in zip(names, paired, strict=True)]
