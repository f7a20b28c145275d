"""The benchmark's tables, added up for the window, so that the interface thread has only to draw them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from codeagent_eval.lab.workflow.detail import ToolSetInfo
from codeagent_eval.lab.workflow.figures import Figures, along, figures_of, grouped, in_order
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.terms import GUIDANCES, Flaw, PromptType

FILTERS = ("reliability", "difficulty", "severity", "task_type")
WORLD, GUIDANCE, AXIS = "world", "guidance", "axis"
Choices = Mapping[str, Any]
"""By those names. A filter that is `None` lets all through, and what is left out gets its usual value."""
_USUAL_RELIABILITY = 0.8


class RecordGroup(NamedTuple):
    model: str
    value: Any
    entries: list[WorkflowRecord]
    figures: Figures


class WorkflowOverview(NamedTuple):
    options: dict[str, list[Any]]
    """What each choice can be."""
    choices: dict[str, Any]
    worlds: dict[str, ToolSetInfo]
    whole: Figures
    models: dict[str, RecordGroup]
    by_guidance: dict[tuple[str, PromptType | Flaw], RecordGroup]
    by_reliability: list[RecordGroup]
    """Under the chosen guidance alone, since a mix of prompts that differed from point to point would mislead."""
    by_axis: list[RecordGroup]

    @property
    def is_uneven(self) -> bool:
        """Whether the models have played different numbers of tests in some column."""
        played = {name: [self._tests(name, each) for each in GUIDANCES] for name in self.models}
        return len({tuple(each) for each in played.values() if any(each)}) > 1

    def _tests(self, model: str, guidance: PromptType | Flaw) -> int:
        return len(found.entries) if (found := self.by_guidance.get((model, guidance))) else 0


def overview_of(entries: Sequence[WorkflowRecord], wanted: Choices) -> WorkflowOverview:
    """Of one entry or more, the latest last."""
    worlds = {each.world.id: each.world for each in entries}
    world = wanted[WORLD] if wanted.get(WORLD) in worlds else entries[-1].world.id
    entries = [each for each in entries if each.world.id == world]
    options = {name: in_order(getattr(each.setting, name) for each in entries) for name in FILTERS}
    guidances = {each.setting.guidance for each in entries}
    options |= {WORLD: list(worlds), GUIDANCE: [each for each in GUIDANCES if each in guidances]}
    usual = dict.fromkeys(FILTERS) | {
        "reliability": _USUAL_RELIABILITY if _USUAL_RELIABILITY in options["reliability"] else None,
        GUIDANCE: PromptType.OPTIMAL if PromptType.OPTIMAL in guidances else options[GUIDANCE][0],
    }
    choices: dict[str, Any] = {
        it: wanted[it] if wanted.get(it, "") in (None, *options[it]) else value for it, value in usual.items()
    }
    choices |= {WORLD: world, AXIS: wanted.get(AXIS)}

    def by_model(ignoring: str | None = None) -> dict[str, list[WorkflowRecord]]:
        kept = entries
        for name in (each for each in FILTERS if each != ignoring and choices[each] is not None):
            kept = [each for each in kept if getattr(each.setting, name) in (None, choices[name])]
        return grouped(kept, lambda each: each.model)

    def split(models: Mapping[str, list[WorkflowRecord]], axis: str) -> list[RecordGroup]:
        return [_group(name, *each) for name, own in models.items() for each in along(own, axis).items()]

    shown, axis, across = by_model(), choices[AXIS], by_model("reliability")
    models = {name: _group(name, None, shown.get(name, [])) for name in dict.fromkeys(it.model for it in entries)}
    guided = {name: [it for it in own if it.setting.guidance is choices[GUIDANCE]] for name, own in across.items()}
    return WorkflowOverview(
        options,
        choices,
        worlds,
        figures_of([each for own in shown.values() for each in own]),
        models,
        {(each.model, each.value): each for each in split(shown, "guidance")},
        split(guided, "reliability"),
        split(by_model(axis), axis) if axis else list(models.values()),
    )


def _group(model: str, value: Any, entries: list[WorkflowRecord]) -> RecordGroup:
    return RecordGroup(model, value, entries, figures_of(entries))
