"""The benchmark as JSON and CSV. The keys and columns are a public contract."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import structs

from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.export.reports import to_json
from codeagent_eval.export.spreadsheet import to_csv
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import WholeTrial
from codeagent_eval.lab.statistics import PassRate
from codeagent_eval.lab.workflow.detail import ToolSetInfo, WorkflowDetail
from codeagent_eval.lab.workflow.figures import AXES, Figures, RateEstimate, along, figures_of, grouped
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.records import WorkflowRecord, entries_of, facts_of, world_of
from codeagent_eval.lab.workflow.scoring import Scores
from codeagent_eval.lab.workflow.terms import SuccessLevel, WorkflowErrorClass
from codeagent_eval.lab.workflow.tools import Json, Registry

FORMATS = ("csv", "json")
TEST_COLUMNS = [
    "seed",
    "taskType",
    "index",
    "prompt",
    "flaw",
    "severity",
    "difficulty",
    "reliability",
    "successLevel",
    "errorClass",
    "workflowScore",
    "phase2Score",
    "qualityScore",
    "finalScore",
    "turns",
    "formatErrorCount",
    "apiIssueCount",
    "requiredTools",
    "executedTools",
]
_ESTIMATES = [each.name for each in structs.fields(Figures) if each.type == RateEstimate | None]


def of_figures(figures: Figures) -> Json:
    estimates: dict[str, RateEstimate | None] = {_camel(name): getattr(figures, name) for name in _ESTIMATES}
    helped, helps, tools = figures.assisted_success_rate, figures.mean_assisted_turns, figures.tool_coverage
    return {
        "tests": figures.tests,
        "tasks": figures.tasks,
        "fullSuccess": figures.levels[SuccessLevel.FULL],
        "partialSuccess": figures.levels[SuccessLevel.PARTIAL],
        "failure": figures.levels[SuccessLevel.FAILURE],
        "errors": figures.errors,
        "apiIssueCount": figures.api_issues,
        "assistedTests": helped.whole if helped else 0,
        "assistedSuccesses": helped.part if helped else 0,
        "formatErrorCount": helps.part if helps else 0,
        "toolsUsed": tools.part if tools else 0,
        **{name: each and each.value for name, each in estimates.items()},
        "intervals": {name: each and each.interval for name, each in estimates.items()},
        **_of_scores(figures.scores),
        "bestChance": figures.best_chance,
        "baselineChance": figures.baseline_chance,
        "errorClasses": {each.value: figures.error_classes[each] for each in WorkflowErrorClass},
    }


def of_run(results: Results, contestant: int | None) -> Json:
    """Of all, or of one contestant and along each axis."""
    entries = [each for each in entries_of(results) if contestant in (None, each.trial.contestant)]
    figures = figures_of(entries)
    full = figures.full_success_rate
    # In place of the usual ones, which take each test for a task, and what a top-up leaves out for a gap.
    rates = [PassRate(1, full.value, full.interval, figures.tasks)] if full and full.interval else []
    own = {"world": _of_world(world_of(results.run))} if contestant is None else _axes(entries)
    return {"unanswered": 0, "passAtK": rates, "passHatK": rates} | of_figures(figures) | own


def of_test(whole: WholeTrial, problem: WorkflowProblem) -> Json:
    facts, work = facts_of(whole.trial), WorkflowDetail.of(whole.detail)
    setting: Json = msgspec.to_builtins(problem.setting)
    return setting | {
        "success": facts and facts.level is not SuccessLevel.FAILURE,
        "successLevel": facts and facts.level,
        "errorClass": facts and facts.error_class,
        **_of_scores(facts.scores if facts else None),
        "bestChance": facts and facts.best_chance,
        "baselineChance": facts and facts.baseline_chance,
        "turns": work.history.turns,
        "ending": work.history.ending,
        "formatErrorCount": work.history.helps,
        "apiIssueCount": len(work.api_issues),
        "apiIssues": work.api_issues,
        "requiredTools": problem.task.required,
        "executedTools": work.history.successes,
        "optimalPlan": problem.optimal,
        "plan": [
            {"tool": each.tool, "arguments": each.arguments, "note": each.note or None, "flawed": each.is_flawed}
            for each in problem.plan
        ],
        "calls": [
            {
                "turn": it.turn,
                "tool": it.tool,
                "arguments": it.arguments,
                "output": it.output,
                "failed": not it.has_worked,
                "cause": it.cause,
                "error": it.error,
                "chance": it.chance,
                "unmet": it.unmet,
            }
            for it in work.history.calls
        ],
    }


def of_statistics(entries: Sequence[WorkflowRecord]) -> list[Json]:
    return [
        {"model": own[0].model, "world": _of_world(own[0].world)} | of_figures(figures_of(own)) | _axes(own)
        for own in by_player(entries)
    ]


def of_tools(registry: Registry) -> list[Json]:
    return [
        {
            "name": each.name,
            "description": each.description,
            "inputSchema": each.parameters,
            "dependencies": each.dependencies,
            "errors": list(each.errors),
            "output": each.is_output,
        }
        for each in registry.tools
    ]


def by_player(entries: Sequence[WorkflowRecord]) -> list[list[WorkflowRecord]]:
    """One list for each model in each world."""
    worlds = grouped(entries, lambda each: each.world.id).values()
    return [own for world in worlds for own in grouped(world, lambda each: each.model).values()]


def render_statistics(entries: Sequence[WorkflowRecord], file_format: str) -> str:
    if file_format == "json":
        return without_own_keys(to_json(of_statistics(entries)))
    rows = [row for own in by_player(entries) for row in _rows(own)]
    columns = ["model", "tools", "turns", "by", "value", *_flat(figures_of([]))]
    return without_own_keys(to_csv(columns, rows))


def _of_world(world: ToolSetInfo) -> Json:
    return {"id": world.id, "name": world.name, "tools": world.size, "turns": world.turns}


def _axes(entries: Sequence[WorkflowRecord]) -> Json:
    return {
        _camel(f"by_{axis}"): {str(key): of_figures(figures_of(it)) for key, it in along(entries, axis).items()}
        for axis in AXES
    }


def _rows(entries: Sequence[WorkflowRecord]) -> Iterator[list[str | float | None]]:
    world = entries[0].world
    groups = [(_camel(axis), key, members) for axis in AXES for key, members in along(entries, axis).items()]
    for axis, key, members in [("overall", None, entries), *groups]:
        yield [entries[0].model, world.name, world.turns, axis, key, *_flat(figures_of(members)).values()]


def _flat(figures: Figures) -> Json:
    whole, found = of_figures(figures), {}
    intervals, classes = whole.pop("intervals"), whole.pop("errorClasses")
    for name, value in whole.items():
        found[name] = value
        if name in intervals:
            found[f"{name}Low"], found[f"{name}High"] = intervals[name] or (None, None)
    return {**found, **classes}


def _of_scores(scores: Scores | None) -> Json:
    return {f"{name}Score": scores and getattr(scores, name) for name in Scores.__struct_fields__}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(each.capitalize() for each in rest)
