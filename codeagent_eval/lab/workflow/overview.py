"""Computes the benchmark's tables for the window, so that the interface thread only has to draw them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from codeagent_eval.lab.workflow.detail import ToolSetInfo
from codeagent_eval.lab.workflow.figures import Figures, figures_of, group_by_axis, grouped, in_order
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.terms import GUIDANCES, Flaw, PromptType

FILTERS = ("reliability", "difficulty", "severity", "task_type")
WORLD = "world"
GUIDANCE = "guidance"
AXIS = "axis"
Choices = Mapping[str, Any]
"""It maps the names above to chosen values.

A filter that is `None` keeps all records, and a missing one gets its default.
"""
_USUAL_RELIABILITY = 0.8


class RecordGroup(NamedTuple):
    """Holds one model's records for one value of an axis, with their statistics."""

    model: str
    value: Any
    records: list[WorkflowRecord]
    figures: Figures


class WorkflowOverview(NamedTuple):
    """Holds everything that the dashboard shows under the current choices."""

    options: dict[str, list[Any]]
    """It lists the values that each choice can take."""
    choices: dict[str, Any]
    tool_sets: dict[str, ToolSetInfo]
    whole: Figures
    models: dict[str, RecordGroup]
    by_guidance: dict[tuple[str, PromptType | Flaw], RecordGroup]
    by_reliability: list[RecordGroup]
    """It covers only the chosen guidance, since a mix of prompts that differs between points would mislead."""
    by_axis: list[RecordGroup]

    @property
    def is_uneven(self) -> bool:
        """Returns whether the models have played different numbers of tests in some column."""
        played = {name: [self._tests(name, guidance) for guidance in GUIDANCES] for name in self.models}
        return len({tuple(counts) for counts in played.values() if any(counts)}) > 1

    def _tests(self, model: str, guidance: PromptType | Flaw) -> int:
        return len(group.records) if (group := self.by_guidance.get((model, guidance))) else 0


def overview_of(records: Sequence[WorkflowRecord], wanted: Choices) -> WorkflowOverview:
    """Returns the overview of one or more records, which are given oldest first."""
    tool_sets = {record.tool_set.id: record.tool_set for record in records}
    tool_set_id = wanted[WORLD] if wanted.get(WORLD) in tool_sets else records[-1].tool_set.id
    records = [record for record in records if record.tool_set.id == tool_set_id]
    options = {name: in_order(getattr(record.setting, name) for record in records) for name in FILTERS}
    guidances = {record.setting.guidance for record in records}
    options |= {WORLD: list(tool_sets), GUIDANCE: [guidance for guidance in GUIDANCES if guidance in guidances]}
    choices = _valid_choices(wanted, options) | {WORLD: tool_set_id, AXIS: wanted.get(AXIS)}

    def by_model(ignoring: str | None = None) -> dict[str, list[WorkflowRecord]]:
        kept = records
        for name in FILTERS:
            if name != ignoring and choices[name] is not None:
                kept = [record for record in kept if getattr(record.setting, name) in (None, choices[name])]
        return grouped(kept, lambda record: record.model)

    def split(models: Mapping[str, list[WorkflowRecord]], axis: str) -> list[RecordGroup]:
        return [_group(name, *pair) for name, own in models.items() for pair in group_by_axis(own, axis).items()]

    shown = by_model()
    axis = choices[AXIS]
    across = by_model("reliability")
    models = {
        name: _group(name, None, shown.get(name, [])) for name in dict.fromkeys(record.model for record in records)
    }
    guided = {
        name: [record for record in own if record.setting.guidance is choices[GUIDANCE]] for name, own in across.items()
    }
    return WorkflowOverview(
        options,
        choices,
        tool_sets,
        figures_of([record for own in shown.values() for record in own]),
        models,
        {(group.model, group.value): group for group in split(shown, "guidance")},
        split(guided, "reliability"),
        split(by_model(axis), axis) if axis else list(models.values()),
    )


def _valid_choices(wanted: Choices, options: Mapping[str, list[Any]]) -> dict[str, Any]:
    """Returns the wanted filters and guidance, with a default for each that is missing or has not been played."""
    choices: dict[str, Any] = dict.fromkeys(FILTERS)
    if _USUAL_RELIABILITY in options["reliability"]:
        choices["reliability"] = _USUAL_RELIABILITY
    choices[GUIDANCE] = PromptType.OPTIMAL if PromptType.OPTIMAL in options[GUIDANCE] else options[GUIDANCE][0]
    for name in choices:
        if name in wanted and wanted[name] in (None, *options[name]):
            choices[name] = wanted[name]
    return choices


def _group(model: str, value: Any, records: list[WorkflowRecord]) -> RecordGroup:
    return RecordGroup(model, value, records, figures_of(records))
