"""Writes the benchmark's results as JSON and CSV. The keys and columns are a public contract."""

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
from codeagent_eval.lab.workflow.figures import AXES, Figures, RateEstimate, figures_of, group_by_axis, grouped
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.records import WorkflowRecord, facts_of, records_of, tool_set_of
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
_ESTIMATES = [field.name for field in structs.fields(Figures) if field.type == RateEstimate | None]


def of_figures(figures: Figures) -> Json:
    estimates: dict[str, RateEstimate | None] = {_camel(name): getattr(figures, name) for name in _ESTIMATES}
    helped = figures.assisted_success_rate
    helps = figures.mean_assisted_turns
    tools = figures.tool_coverage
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
        **{name: estimate and estimate.value for name, estimate in estimates.items()},
        "intervals": {name: estimate and estimate.interval for name, estimate in estimates.items()},
        **_of_scores(figures.scores),
        "bestChance": figures.best_chance,
        "baselineChance": figures.baseline_chance,
        "errorClasses": {error_class.value: figures.error_classes[error_class] for error_class in WorkflowErrorClass},
    }


def of_run(results: Results, contestant: int | None) -> Json:
    """Returns the summary of the whole run or, given a contestant, of that contestant along each axis."""
    records = [record for record in records_of(results) if contestant in (None, record.trial.contestant)]
    figures = figures_of(records)
    full = figures.full_success_rate
    # These replace the generic rates, which would count each test as a task, and those a top-up skips as unanswered.
    rates = [PassRate(1, full.value, full.interval, figures.tasks)] if full and full.interval else []
    own = {"world": _of_tool_set(tool_set_of(results.run))} if contestant is None else _axes(records)
    return {"unanswered": 0, "passAtK": rates, "passHatK": rates} | of_figures(figures) | own


def of_test(whole: WholeTrial, problem: WorkflowProblem) -> Json:
    facts = facts_of(whole.trial)
    detail = WorkflowDetail.of(whole.detail)
    setting: Json = msgspec.to_builtins(problem.setting)
    return setting | {
        "success": facts and facts.level is not SuccessLevel.FAILURE,
        "successLevel": facts and facts.level,
        "errorClass": facts and facts.error_class,
        **_of_scores(facts.scores if facts else None),
        "bestChance": facts and facts.best_chance,
        "baselineChance": facts and facts.baseline_chance,
        "turns": detail.history.turns,
        "ending": detail.history.ending,
        "formatErrorCount": detail.history.helps,
        "apiIssueCount": len(detail.api_issues),
        "apiIssues": detail.api_issues,
        "requiredTools": problem.task.required,
        "executedTools": detail.history.successes,
        "optimalPlan": problem.optimal,
        "plan": [
            {"tool": step.tool, "arguments": step.arguments, "note": step.note or None, "flawed": step.is_flawed}
            for step in problem.plan
        ],
        "calls": [
            {
                "turn": call.turn,
                "tool": call.tool,
                "arguments": call.arguments,
                "output": call.output,
                "failed": not call.has_worked,
                "cause": call.cause,
                "error": call.error,
                "chance": call.chance,
                "unmet": call.unmet,
            }
            for call in detail.history.calls
        ],
    }


def of_statistics(records: Sequence[WorkflowRecord]) -> list[Json]:
    return [
        {"model": own[0].model, "world": _of_tool_set(own[0].tool_set)} | of_figures(figures_of(own)) | _axes(own)
        for own in by_player(records)
    ]


def of_tools(registry: Registry) -> list[Json]:
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.parameters,
            "dependencies": tool.dependencies,
            "errors": list(tool.errors),
            "output": tool.is_output,
        }
        for tool in registry.tools
    ]


def by_player(records: Sequence[WorkflowRecord]) -> list[list[WorkflowRecord]]:
    """Returns one list of records for each model with each tool set."""
    tool_sets = grouped(records, lambda record: record.tool_set.id).values()
    return [own for tool_set in tool_sets for own in grouped(tool_set, lambda record: record.model).values()]


def render_statistics(records: Sequence[WorkflowRecord], file_format: str) -> str:
    if file_format == "json":
        return without_own_keys(to_json(of_statistics(records)))
    rows = [row for own in by_player(records) for row in _rows(own)]
    columns = ["model", "tools", "turns", "by", "value", *_flat(figures_of([]))]
    return without_own_keys(to_csv(columns, rows))


def _of_tool_set(tool_set: ToolSetInfo) -> Json:
    return {"id": tool_set.id, "name": tool_set.name, "tools": tool_set.size, "turns": tool_set.turns}


def _axes(records: Sequence[WorkflowRecord]) -> Json:
    return {
        _camel(f"by_{axis}"): {
            str(key): of_figures(figures_of(group)) for key, group in group_by_axis(records, axis).items()
        }
        for axis in AXES
    }


def _rows(records: Sequence[WorkflowRecord]) -> Iterator[list[str | float | None]]:
    tool_set = records[0].tool_set
    groups = [(_camel(axis), key, members) for axis in AXES for key, members in group_by_axis(records, axis).items()]
    for axis, key, members in [("overall", None, records), *groups]:
        yield [records[0].model, tool_set.name, tool_set.turns, axis, key, *_flat(figures_of(members)).values()]


def _flat(figures: Figures) -> Json:
    nested = of_figures(figures)
    flat = {}
    intervals = nested.pop("intervals")
    classes = nested.pop("errorClasses")
    for name, value in nested.items():
        flat[name] = value
        if name in intervals:
            flat[f"{name}Low"], flat[f"{name}High"] = intervals[name] or (None, None)
    return {**flat, **classes}


def _of_scores(scores: Scores | None) -> Json:
    return {f"{name}Score": scores and getattr(scores, name) for name in Scores.__struct_fields__}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)
