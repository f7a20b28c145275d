"""Defines the commands of the workflow benchmark."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_own_context
from codeagent_eval.cli.lab import views, workflow_views
from codeagent_eval.cli.lab.playing import PlayFlags, play, with_play_flags
from codeagent_eval.cli.lab.run_flags import RunFlags, with_model_flags
from codeagent_eval.cli.options import FILE, Decorator, check_new, count_option, not_together, option, output_option
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab import reporting
from codeagent_eval.lab.loading.fields import spelling
from codeagent_eval.lab.records import Records, Results
from codeagent_eval.lab.runs import MAX_TRIALS
from codeagent_eval.lab.terms import LabelledEnum
from codeagent_eval.lab.workflow import reporting as figures_reporting
from codeagent_eval.lab.workflow.figures import figures_of
from codeagent_eval.lab.workflow.grid import (
    BASELINE,
    LARGEST_SEED,
    MAX_TURNS,
    WorkflowGrid,
    guidances_of,
    reliabilities_in,
)
from codeagent_eval.lab.workflow.loading import load_tools
from codeagent_eval.lab.workflow.terms import Difficulty, Flaw, FlawSeverity, PromptType, TaskType
from codeagent_eval.service.lab import workflows

_DEFAULTS = WorkflowGrid()
_ALL = "all"


def _axis(flag: str, name: str, values: type[LabelledEnum], meaning: str, default: str = "") -> Decorator:
    """Returns an option that takes values of one axis, or `all`, with commas or repeated."""

    def read(_context: click.Context, _flag: click.Parameter, given: Sequence[str]) -> list[LabelledEnum]:
        known = {spelling(value): [value] for value in values} | {_ALL: list(values)}
        words = [word for argument in given for word in argument.split(",")]
        if unknown := [word for word in words if spelling(word) not in known]:
            names = listed([*values, _ALL])
            raise click.BadParameter(tr("“{name}” is not one of {names}.", name=unknown[0], names=names))
        return [term for word in words for term in known[spelling(word)]]

    help_text = f"{meaning}: {', '.join(values)} or {_ALL}." + (f" Left out, it is {default}." if default else "")
    return click.option(flag, name, multiple=True, callback=read, metavar="NAME", help=help_text)


@click.command()
@click.option("--baseline", is_flag=True, help="Test the built-in player, which obeys the plan. It needs no model.")
@_axis("--prompt", "prompts", PromptType, "What the model is given beside the task", "optimal")
@_axis("--flaw", "flaws", Flaw, "The damage to the plan, which makes a test a flawed one")
@_axis("--severity", "severities", FlawSeverity, "How severe the flaw is", "severe")
@_axis("--difficulty", "difficulties", Difficulty, "How obscurely the task is worded", "easy")
@_axis("--task-type", "task_types", TaskType, "The task types that each cell's tests cycle through", _ALL)
@click.option(
    "--reliability",
    multiple=True,
    metavar="R",
    help="A tool call's chance of success, from 0 to 1, which is then held to 0.1–0.95. Left out, it is 0.8.",
)
@count_option("--tests", most=MAX_TRIALS, default=_DEFAULTS.tests, help="How many tests each cell has.")
@click.option(
    "--top-up", is_flag=True, help="Play only the tests that each cell still lacks, counting all earlier runs."
)
@option(
    "--seed",
    type=click.IntRange(0, LARGEST_SEED),
    default=_DEFAULTS.seed,
    metavar="N",
    help="Decides the tasks, and which calls fail.",
)
@count_option("--turns", most=MAX_TURNS, default=_DEFAULTS.turns, help="The maximum number of turns in one test.")
@click.option("--tools", "registry", type=FILE, help="Your own registry of tools, or an MCP answer to tools/list.")
@with_model_flags
@with_play_flags
@with_own_context
def workflow(
    context: CommandContext,
    baseline: bool,
    prompts: list[PromptType],
    flaws: list[Flaw],
    reliability: tuple[str, ...],
    top_up: bool,
    registry: Path | None,
    run_flags: RunFlags,
    flags: PlayFlags,
    **chosen: Any,
) -> None:
    """Test how a model copes with flaky tools and flawed plans. All the tools are simulated.

    --prompt, --flaw, --severity, --difficulty and --reliability each take several values, with commas or repeated.
    Every combination is a cell.
    """
    if baseline == bool(run_flags.names):
        raise click.UsageError(tr("Give one of --baseline and --model M."))
    if top_up and flags.fail_under is not None:
        raise click.UsageError(tr("--fail-under judges one run, and --top-up may play only part of a cell. Give one."))
    if flaws and prompts and PromptType.FLAWED not in prompts:
        progress.warn(tr("With --flaw, each test is filed as flawed. To play both, add flawed to --prompt."))
    if chosen["severities"] and not (flaws or PromptType.FLAWED in prompts):
        raise click.UsageError(tr("--severity needs a flaw. Add --flaw."))
    chosen |= {"guidances": guidances_of(prompts, flaws), "reliabilities": reliabilities_in(reliability)}
    grid = WorkflowGrid(**{name: value for name, value in chosen.items() if value}, tops_up=top_up)
    players = run_flags.models(context) or [BASELINE]
    draft = workflows.draft(context.sessions.app, grid, players, registry, context.cancel)
    if draft.trials:
        play(context, run_flags.prepare(context, draft, flags), flags, _report)
    else:
        nothing = {"id": None} | figures_reporting.of_figures(figures_of([]))
        context.emit(nothing, lambda: tr("Every cell has its tests already. See `codeagent-eval lab workflow-stats`."))


@click.command("workflow-stats")
@click.option(
    "--model", "names", multiple=True, metavar="MODEL", help="Only models with this in their names. Repeatable."
)
@output_option("Write them to this file: JSON if its name ends in .json, and else CSV.")
@with_own_context
def statistics(context: CommandContext, names: tuple[str, ...], output: Path | None) -> None:
    """Print each model's workflow figures, over all runs."""
    records = workflows.played_by(context.sessions.app, names)
    if output:
        workflows.export(records, context.format_for(output, figures_reporting.FORMATS), output)
        context.wrote(output)
    else:
        value = figures_reporting.of_statistics(records) if context.as_json else None
        context.emit(value, lambda: workflow_views.statistics(records))


@click.command("workflow-tools")
@click.argument("file", required=False, type=FILE)
@output_option("Copy the bundled registry to this new file, to be edited.")
@with_own_context
def tools(context: CommandContext, file: Path | None, output: Path | None) -> None:
    """List the bundled tools, or check and list those in FILE.

    FILE is a registry of tools, or an MCP answer to tools/list.
    """
    if output and file:
        raise not_together("FILE", "--output")
    if output:
        check_new(output)
        workflows.copy_bundled_tools(output)
        context.wrote(output)
        return
    toolbox, warnings = load_tools(file)
    for warning in warnings:
        progress.warn(warning)
    context.emit(figures_reporting.of_tools(toolbox.registry), lambda: workflow_views.tools(toolbox.registry))


def _report(context: CommandContext, records: Records) -> Results:
    """Prints the results without their thousands of trials, which `lab show` and `lab export` give."""
    results = records.results()
    context.emit(reporting.of_summary(results) if context.as_json else None, lambda: views.results(results))
    return results
