"""The commands of the workflow benchmark."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import Command, Context, with_own_context
from codeagent_eval.cli.lab import views, workflow_views
from codeagent_eval.cli.lab.cases import check_new
from codeagent_eval.cli.lab.ordering import Order, with_model_flags
from codeagent_eval.cli.lab.playing import PlayFlags, play, with_play_flags
from codeagent_eval.core.errors import InputError
from codeagent_eval.core.i18n import tr
from codeagent_eval.lab import reporting
from codeagent_eval.lab.records import Records, Results
from codeagent_eval.lab.runs import MOST_TRIALS
from codeagent_eval.lab.suites.fields import spelling
from codeagent_eval.lab.workflow import reporting as figures_reporting
from codeagent_eval.lab.workflow.figures import figures_of
from codeagent_eval.lab.workflow.grid import BASELINE, LARGEST_SEED, MOST_TURNS, Grid, reliabilities_in
from codeagent_eval.lab.workflow.loading import load_tools
from codeagent_eval.lab.workflow.terms import Difficulty, Flaw, PromptType, Severity, TaskType, Term
from codeagent_eval.service.lab import workflows

_USUAL, _ALL = Grid(), "all"
_FILE = click.Path(dir_okay=False, path_type=Path)


def _axis(flag: str, name: str, terms: type[Term], usual: str) -> Callable[[Command], Command]:
    def read(_context: click.Context, _flag: click.Parameter, given: Sequence[str]) -> list[Term]:
        known = {spelling(each): [each] for each in terms} | {_ALL: list(terms)}
        words = [word for each in given for word in each.split(",")]
        if unknown := [each for each in words if spelling(each) not in known]:
            names = ", ".join([*terms, _ALL])
            raise click.BadParameter(tr("“{name}” is not one of {names}.", name=unknown[0], names=names))
        return [term for each in words for term in known[spelling(each)]]

    about = f"{', '.join(terms)} or {_ALL}. {usual}"
    return click.option(flag, name, multiple=True, callback=read, metavar="NAME", help=about)


@click.command()
@click.option("--baseline", is_flag=True, help="The built-in player, which obeys the plan. It needs no model.")
@_axis("--prompt", "prompts", PromptType, "[default: optimal]")
@_axis("--flaw", "flaws", Flaw, "A test with one is filed as flawed.")
@_axis("--severity", "severities", Severity, "[default: severe]")
@_axis("--difficulty", "difficulties", Difficulty, "[default: easy]")
@_axis("--task-type", "task_types", TaskType, "A cell's tests are dealt these in turn. [default: all]")
@click.option(
    "--reliability",
    multiple=True,
    metavar="R",
    help="From 0 to 1: a call's chance, which is then held to 0.1–0.95. [default: 0.8]",
)
@click.option(
    "--tests",
    type=click.IntRange(1, MOST_TRIALS),
    default=_USUAL.tests,
    metavar="N",
    show_default=True,
    help="In each cell.",
)
@click.option("--top-up", is_flag=True, help="Play only what each cell lacks of that, over all runs.")
@click.option(
    "--seed",
    type=click.IntRange(0, LARGEST_SEED),
    default=_USUAL.seed,
    metavar="N",
    show_default=True,
    help="Decides the tasks and the luck.",
)
@click.option(
    "--turns",
    type=click.IntRange(1, MOST_TURNS),
    default=_USUAL.turns,
    metavar="N",
    show_default=True,
    help="In each test.",
)
@click.option("--tools", "registry", type=_FILE, help="Your own registry, or an MCP answer to tools/list.")
@with_model_flags
@with_play_flags
@with_own_context
def workflow(
    context: Context,
    baseline: bool,
    prompts: list[PromptType],
    flaws: list[Flaw],
    reliability: tuple[str, ...],
    top_up: bool,
    registry: Path | None,
    order: Order,
    flags: PlayFlags,
    **chosen: Any,
) -> None:
    """Test how a model copes with flaky tools and flawed plans. All the tools are simulated.

    --prompt, --flaw, --severity, --difficulty and --reliability each take several values, with commas or repeated.
    Every combination is a cell.
    """
    if baseline == bool(order.names):
        raise click.UsageError(tr("Give one of --baseline and --model M."))
    if top_up and flags.fail_under is not None:
        raise click.UsageError(tr("--fail-under judges one run, and --top-up may play only part of a cell. Give one."))
    guidances = _guidances(prompts, flaws)
    if chosen["severities"] and not (flaws or PromptType.FLAWED in prompts):
        raise click.UsageError(tr("--severity needs a flaw. Add --flaw."))
    chosen |= {"guidances": guidances, "reliabilities": reliabilities_in(reliability) if reliability else []}
    grid = Grid(**{name: each for name, each in chosen.items() if each}, tops_up=top_up)
    players = order.models(context) or [BASELINE]
    draft = workflows.draft(context.sessions.app, grid, players, registry, context.cancel)
    if draft.trials:
        play(context, order.prepare(context, draft, flags), flags, _report)
    else:
        nothing = {"id": None} | figures_reporting.of_figures(figures_of([]))
        context.emit(nothing, lambda: tr("Every cell has its tests already. See `codeagent-eval lab workflow-stats`."))


@click.command("workflow-stats")
@click.option("--model", "names", multiple=True, metavar="M", help="Only models with this in their names. Repeatable.")
@click.option("--output", type=_FILE, help="Write them to this file: JSON if its name ends in .json, and else CSV.")
@with_own_context
def statistics(context: Context, names: tuple[str, ...], output: Path | None) -> None:
    """Print each model's workflow figures, over all runs."""
    entries = workflows.accumulated(context.sessions.app)
    for name in names:
        if not any(name.casefold() in each.model.casefold() for each in entries):
            raise InputError(
                tr("No model like “{name}” has played. Leave out --model to see those that have.", name=name)
            )
    entries = [each for each in entries if any(it.casefold() in each.model.casefold() for it in names or [""])]
    if output:
        workflows.export(entries, "json" if output.suffix.lower() == ".json" else "csv", output)
        context.emit({"output": str(output)}, lambda: tr("Wrote {path}", path=output))
    else:
        value = figures_reporting.of_statistics(entries) if context.as_json else None
        context.emit(value, lambda: workflow_views.statistics(entries))


@click.command("workflow-tools")
@click.argument("file", required=False, type=_FILE)
@click.option("--output", type=_FILE, help="Copy the bundled registry to this new file, to be edited.")
@with_own_context
def tools(context: Context, file: Path | None, output: Path | None) -> None:
    """List the bundled tools, or check and list those in FILE."""
    if output and file:
        raise click.UsageError(tr("{first} and {second} cannot be combined.", first="FILE", second="--output"))
    if output:
        check_new(output)
        workflows.copy_bundled_tools(output)
        context.emit({"output": str(output)}, lambda: tr("Wrote {path}", path=output))
        return
    toolbox, warnings = load_tools(file)
    for each in warnings:
        progress.warn(each)
    context.emit(figures_reporting.of_tools(toolbox.registry), lambda: workflow_views.tools(toolbox.registry))


def _guidances(prompts: Sequence[PromptType], flaws: Sequence[Flaw]) -> list[PromptType | Flaw]:
    if not flaws:
        return list(prompts)
    if prompts and PromptType.FLAWED not in prompts:
        progress.warn(tr("With --flaw, each test is filed as flawed. To play both, add flawed to --prompt."))
        return list(flaws)
    return [*(each for each in prompts if each is not PromptType.FLAWED), *flaws]


def _report(context: Context, records: Records) -> Results:
    """Without its thousands of trials, which `lab show` and `lab export` have."""
    results = records.results()
    context.emit(reporting.of_summary(results) if context.as_json else None, lambda: views.results(results))
    return results
