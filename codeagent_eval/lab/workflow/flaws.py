"""Damages a plan in one of seven ways. Each changes what the model reads, in any plan of two steps or more."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain

from msgspec import structs

from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.samples import invalid_values, properties_of
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.tasks import WorkflowTask, arguments_among
from codeagent_eval.lab.workflow.terms import Flaw, FlawSeverity
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json

_FORMATS = ("CSV", "XML", "JSON", "Parquet", "plain text")
_NO_SUCH_PARAMETER = {"mode": "legacy"}


def damaged(
    toolbox: WorkflowToolbox,
    task: WorkflowTask,
    plan: Sequence[PlanStep],
    flaw: Flaw,
    severity: FlawSeverity,
    random: SeededRandom,
) -> list[PlanStep]:
    """Returns a copy of the plan with the given flaw."""
    damage = _Damage(toolbox, task, plan, severity, random)
    methods: dict[Flaw, Callable[[], list[PlanStep]]] = {
        Flaw.SEQUENCE_DISORDER: damage.disorder,
        Flaw.TOOL_MISUSE: damage.misuse,
        Flaw.PARAMETER_ERROR: damage.wrong_values,
        Flaw.MISSING_STEP: damage.omit,
        Flaw.REDUNDANT_OPERATIONS: damage.repeat,
        Flaw.LOGICAL_INCONSISTENCY: damage.contradict,
        Flaw.SEMANTIC_DRIFT: damage.drift,
    }
    return methods[flaw]()


class _Damage:
    """Applies flaws to one plan. Each public method returns a damaged copy."""

    def __init__(
        self,
        toolbox: WorkflowToolbox,
        task: WorkflowTask,
        plan: Sequence[PlanStep],
        severity: FlawSeverity,
        random: SeededRandom,
    ) -> None:
        self._toolbox = toolbox
        self._task = task
        self._plan = list(plan)
        self._random = random
        self._degree = list(FlawSeverity).index(severity)
        self._size = len(plan)

    def disorder(self) -> list[PlanStep]:
        """Moves steps to the front, ahead of those that they should follow."""
        plan = self._plan
        positions = range(self._size)
        required = [n for n in positions if not plan[n].is_helper]
        dependent = [n for n in positions if self._toolbox.tools[plan[n].tool].dependencies]
        moved = dependent if self._degree else dependent[-1:]
        if sorted(required, key=lambda n: n not in moved) == required:  # the task's own order would survive that
            moved = required[1:] if self._degree else required[-1:]
        return [*(_flawed(plan[n]) for n in moved), *(plan[n] for n in positions if n not in moved)]

    def misuse(self) -> list[PlanStep]:
        """Replaces some steps' tools with similar ones."""
        half = self._size // 2
        plan = list(self._plan)
        for n in self._pick(range(self._size), 1, min(2, half), half + 1):
            plan[n] = self._similar_step(plan[n].tool, plan[n], [step.tool for step in (*self._plan, *plan)])
        return plan

    def wrong_values(self) -> list[PlanStep]:
        plan = list(self._plan)
        with_values_first = sorted(self._random.shuffled(range(self._size)), key=lambda n: not plan[n].arguments)
        for n in with_values_first[: self._count(1, 2, self._size // 2 + 1)]:
            plan[n] = _flawed(plan[n], arguments=self._wrong_arguments(plan[n]))
        return plan

    def omit(self) -> list[PlanStep]:
        dropped = self._pick(range(1, self._size - 1), 1, 2, self._size) or [0]
        return [step for n, step in enumerate(self._plan) if n not in dropped]

    def repeat(self) -> list[PlanStep]:
        chosen = self._pick(range(self._size), 1, self._random.of("repeats").pick((2, 3)), self._size)
        plan = []
        for n, step in enumerate(self._plan):
            plan.append(step)
            if n in chosen:
                plan.append(_flawed(step))
        return plan

    def contradict(self) -> list[PlanStep]:
        """Adds notes that make neighbouring steps disagree about a format."""
        plan = list(self._plan)
        for n in sorted(self._pick(range(self._size - 1), 1, 2, self._size // 2)):
            given, wanted = self._random.of("formats", n).shuffled(_FORMATS)[:2]
            plan[n] = _flawed(plan[n], note=f"{plan[n].note} Its result is {given}.".strip())
            plan[n + 1] = _flawed(plan[n + 1], note=f"It takes the result of the step before, and only as {wanted}.")
        return plan

    def drift(self) -> list[PlanStep]:
        """Replaces the end of the plan with tools that are each similar to the one before."""
        start = max(1, min((self._size - 2, self._size // 2, 2)[: self._degree + 1]))
        plan = self._plan[:start]
        previous = self._plan[start].tool
        for step in self._plan[start:]:
            plan.append(self._similar_step(previous, step, [step.tool for step in (*self._plan, *plan)]))
            previous = plan[-1].tool
        return plan

    def _count(self, *counts: int) -> int:
        """Takes a count for each severity, and returns this one's. A more severe flaw never gets a smaller count."""
        return max(counts[: self._degree + 1])

    def _pick(self, places: Sequence[int], *counts: int) -> list[int]:
        return self._random.shuffled(places)[: self._count(*counts)]

    def _similar_step(self, name: str, replaced: PlanStep, taken: Collection[str]) -> PlanStep:
        """Returns a step with the most similar tool that does something else and, if possible, is not `taken`."""
        toolbox = self._toolbox
        task = self._task
        operation = toolbox.tools[name].operation
        tool = min(
            toolbox.index.similar_to(name),
            key=lambda other: (other == replaced.tool, other in taken, toolbox.tools[other].operation == operation),
        )
        arguments = task.arguments.get(tool) or arguments_among(toolbox, tool, task.inputs, task.variant)
        return _flawed(replaced, tool=tool, arguments=arguments)

    def _wrong_arguments(self, step: PlanStep) -> Json:
        right = step.arguments
        fields = properties_of(self._toolbox.tools[step.tool].parameters)
        keys = chain(self._random.of(step.tool).shuffled(list(right)), fields)
        tries = (right | {key: value} for key in keys for value in invalid_values(fields.get(key), right.get(key)))
        refused = (arguments for arguments in tries if self._toolbox.validation_error(step.tool, arguments, right))
        return next(refused, right | _NO_SUCH_PARAMETER)


def _flawed(step: PlanStep, **changes: object) -> PlanStep:
    return structs.replace(step, is_flawed=True, **changes)
