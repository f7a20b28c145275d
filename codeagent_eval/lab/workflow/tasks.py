"""Makes up tasks from a seed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.workflow.samples import VARIANTS
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.terms import TaskType
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json

FEWEST_TOOLS, MOST_HELPERS = 2, 5
"""The work of solving a task doubles with each helper."""
_DRAWS = 40


class TaskShape(NamedTuple):
    sizes: range
    least_successes: int
    """Towards a partial success."""
    enough_successes: int
    """For the progress in its score."""


SHAPES = {
    TaskType.SIMPLE: TaskShape(range(2, 4), 1, 1),
    TaskType.BASIC: TaskShape(range(3, 5), 2, 2),
    TaskType.DATA_PIPELINE: TaskShape(range(3, 6), 2, 3),
    TaskType.API_INTEGRATION: TaskShape(range(3, 5), 2, 2),
    TaskType.MULTI_STAGE: TaskShape(range(4, 7), 3, 3),
}


class WorkflowTask(Struct, frozen=True, kw_only=True, rename="camel"):
    required: list[str]
    """In order. None comes before one that it depends on."""
    helpers: list[str]
    """What those depend on, and the task does not ask for."""
    arguments: dict[str, Json]
    """The values that each of them all must be called with."""
    variant: int

    @property
    def inputs(self) -> Json:
        """As the model is told them. Only where two tools need different values is a tool named."""
        found: Json = {}
        for tool, arguments in self.arguments.items():
            for key, value in arguments.items():
                found[key if found.get(key, value) == value else f"{key} (for {tool})"] = value
        return found


def left_out(toolbox: WorkflowToolbox) -> dict[str, str]:
    """The tools that no task can ask for, each with the reason. A model still finds them."""
    ancestors, found = toolbox.ancestors, {}
    unfit = {name for name in toolbox.tools if toolbox.arguments(name, 0) is None}
    for name in toolbox.tools:
        if name in unfit:
            found[name] = tr("no values could be made up for its parameters. Give them “examples”.")
        elif blocked := ancestors[name] & unfit:
            found[name] = tr("it depends on {tool}.", tool=min(blocked))
        elif len(ancestors[name]) > MOST_HELPERS + 1:
            found[name] = tr("it depends on over {n} tools.", n=MOST_HELPERS + 1)
    return found


class Generator:
    def __init__(self, toolbox: WorkflowToolbox) -> None:
        self._toolbox, unusable = toolbox, left_out(toolbox)
        self._usable = [name for name in toolbox.tools if name not in unusable]
        self._chains = {
            kind: [[name for name in stage if name not in unusable] for stage in chain]
            for kind, chain in toolbox.registry.chains.items()
        }

    def task(self, seed: int, kind: TaskType, index: int) -> WorkflowTask:
        luck = SeededRandom(seed, kind, index)
        drawn = (self._draw(kind, luck.of("tools", n)) for n in range(_DRAWS))
        fitting = (it for it in drawn if len(it) >= FEWEST_TOOLS and len(self._helpers(it)) <= MOST_HELPERS)
        required = self._in_order(next(fitting, []) or self._simplest())
        helpers, variant = self._helpers(required), luck.of("inputs").pick(range(VARIANTS))
        arguments, shared = {}, dict[str, object]()
        for name in (*required, *helpers):
            arguments[name] = arguments_among(self._toolbox, name, shared, variant)
            shared = arguments[name] | shared
        return WorkflowTask(required=required, helpers=helpers, arguments=arguments, variant=variant)

    def _draw(self, kind: TaskType, luck: SeededRandom) -> list[str]:
        """The first and the last stage, and some of those between."""
        chain, chosen = self._chains[kind], dict[int, str]()
        between = luck.of("stages").shuffled(range(1, len(chain) - 1))[: luck.of("size").pick(SHAPES[kind].sizes) - 2]
        for stage in (0, len(chain) - 1, *between):
            if free := [each for each in chain[stage] if each not in chosen.values()]:
                chosen[stage] = luck.of(stage).pick(free)
        return [chosen[each] for each in sorted(chosen)]

    def _simplest(self) -> list[str]:
        return sorted(self._usable, key=lambda name: len(self._toolbox.ancestors[name]))[:FEWEST_TOOLS]

    def _helpers(self, required: Sequence[str]) -> list[str]:
        return self._in_order(sorted({it for each in required for it in self._toolbox.ancestors[each]} - {*required}))

    def _in_order(self, names: Iterable[str]) -> list[str]:
        left, ordered = list(names), []
        while left:
            ordered.append(next(each for each in left if self._toolbox.ancestors[each].isdisjoint(left)))
            left.remove(ordered[-1])
        return ordered


def arguments_among(toolbox: WorkflowToolbox, name: str, inputs: Json, variant: int) -> Json:
    """For a tool's required parameters: the `inputs` of the same names, where those fit."""
    made = toolbox.arguments(name, variant) or toolbox.arguments(name, 0) or {}
    for key in made:
        if key in inputs and not toolbox.complaint(name, trying := made | {key: inputs[key]}):
            made = trying
    return made
