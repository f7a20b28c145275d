"""Generates tasks from a seed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.workflow.samples import VARIANTS
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.terms import TaskType
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json

MIN_TOOLS = 2
MAX_HELPERS = 5
"""The work of solving a task doubles with each helper."""
_MAX_DRAWS = 40


class TaskShape(NamedTuple):
    """Holds the size and the scoring thresholds of one type of task."""

    sizes: range
    partial_successes: int
    """This many successful calls count as one sign of a partial success."""
    enough_successes: int
    """This many successful calls earn the full score for progress."""


SHAPES = {
    TaskType.SIMPLE: TaskShape(range(2, 4), 1, 1),
    TaskType.BASIC: TaskShape(range(3, 5), 2, 2),
    TaskType.DATA_PIPELINE: TaskShape(range(3, 6), 2, 3),
    TaskType.API_INTEGRATION: TaskShape(range(3, 5), 2, 2),
    TaskType.MULTI_STAGE: TaskShape(range(4, 7), 3, 3),
}


class WorkflowTask(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes which tools must succeed, in which order and with which arguments."""

    required: list[str]
    """These tools must succeed in this order. None comes before one that it depends on."""
    helpers: list[str]
    """The required tools depend on these, but the task does not ask for them."""
    arguments: dict[str, Json]
    """It holds the values that each required or helper tool must be called with."""
    variant: int

    @property
    def inputs(self) -> Json:
        """Returns the arguments as the model sees them. A tool is named only where two need different values."""
        inputs: Json = {}
        for tool, arguments in self.arguments.items():
            for key, value in arguments.items():
                conflicts = inputs.get(key, value) != value
                inputs[f"{key} (for {tool})" if conflicts else key] = value
        return inputs


def unusable_tools(toolbox: WorkflowToolbox) -> dict[str, str]:
    """Returns the tools that no task can ask for, each with the reason. A model can still find them."""
    ancestors = toolbox.ancestors
    reasons = {}
    uncallable = {name for name in toolbox.tools if toolbox.arguments(name, 0) is None}
    for name in toolbox.tools:
        if name in uncallable:
            reasons[name] = tr("no values could be made up for its parameters. Give them “examples”.")
        elif blocked := ancestors[name] & uncallable:
            reasons[name] = tr("it depends on {tool}.", tool=min(blocked))
        elif len(ancestors[name]) > MAX_HELPERS + 1:
            reasons[name] = tr("it depends on over {n} tools.", n=MAX_HELPERS + 1)
    return reasons


class TaskGenerator:
    """Builds tasks from a toolbox. The same seed, type and index always give the same task."""

    def __init__(self, toolbox: WorkflowToolbox) -> None:
        self._toolbox = toolbox
        unusable = unusable_tools(toolbox)
        self._usable = [name for name in toolbox.tools if name not in unusable]
        self._chains = {
            task_type: [[name for name in stage if name not in unusable] for stage in chain]
            for task_type, chain in toolbox.registry.chains.items()
        }

    def task(self, seed: int, task_type: TaskType, index: int) -> WorkflowTask:
        random = SeededRandom(seed, task_type, index)
        required = self._in_order(self._choose_tools(task_type, random))
        helpers = self._helpers(required)
        variant = random.of("inputs").pick(range(VARIANTS))
        arguments = {}
        shared: Json = {}
        for name in (*required, *helpers):
            arguments[name] = arguments_among(self._toolbox, name, shared, variant)
            shared = arguments[name] | shared
        return WorkflowTask(required=required, helpers=helpers, arguments=arguments, variant=variant)

    def _choose_tools(self, task_type: TaskType, random: SeededRandom) -> list[str]:
        """Returns the first draw that is within the limits, or else the tools with the fewest dependencies."""
        for n in range(_MAX_DRAWS):
            tools = self._draw(task_type, random.of("tools", n))
            if len(tools) >= MIN_TOOLS and len(self._helpers(tools)) <= MAX_HELPERS:
                return tools
        return sorted(self._usable, key=lambda name: len(self._toolbox.ancestors[name]))[:MIN_TOOLS]

    def _draw(self, task_type: TaskType, random: SeededRandom) -> list[str]:
        """Draws a tool for the first stage, for the last one, and for some of those between."""
        chain = self._chains[task_type]
        size = random.of("size").pick(SHAPES[task_type].sizes)
        between = random.of("stages").shuffled(range(1, len(chain) - 1))[: size - 2]
        chosen: dict[int, str] = {}
        for stage in (0, len(chain) - 1, *between):
            if free := [name for name in chain[stage] if name not in chosen.values()]:
                chosen[stage] = random.of(stage).pick(free)
        return [chosen[stage] for stage in sorted(chosen)]

    def _helpers(self, required: Sequence[str]) -> list[str]:
        ancestors = {ancestor for name in required for ancestor in self._toolbox.ancestors[name]}
        return self._in_order(sorted(ancestors - {*required}))

    def _in_order(self, names: Iterable[str]) -> list[str]:
        """Returns the names in their given order, except that each follows the tools that it depends on."""
        remaining = list(names)
        ordered = []
        while remaining:
            ready = next(name for name in remaining if self._toolbox.ancestors[name].isdisjoint(remaining))
            ordered.append(ready)
            remaining.remove(ready)
        return ordered


def arguments_among(toolbox: WorkflowToolbox, name: str, inputs: Json, variant: int) -> Json:
    """Returns values for a tool's required parameters, and reuses `inputs` of the same names where they are valid."""
    arguments = toolbox.arguments(name, variant) or toolbox.arguments(name, 0) or {}
    for key in arguments:
        if key in inputs and not toolbox.validation_error(name, candidate := arguments | {key: inputs[key]}):
            arguments = candidate
    return arguments
