"""The seven ways to damage a plan. Each changes what the model reads, in a plan of any two steps or more."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain

from msgspec import structs

from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.samples import misfits, properties_of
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
    luck: SeededRandom,
) -> list[PlanStep]:
    damage = _Damage(toolbox, task, plan, severity, luck)
    ways: dict[Flaw, Callable[[], list[PlanStep]]] = {
        Flaw.SEQUENCE_DISORDER: damage.disorder,
        Flaw.TOOL_MISUSE: damage.misuse,
        Flaw.PARAMETER_ERROR: damage.wrong_values,
        Flaw.MISSING_STEP: damage.omit,
        Flaw.REDUNDANT_OPERATIONS: damage.repeat,
        Flaw.LOGICAL_INCONSISTENCY: damage.contradict,
        Flaw.SEMANTIC_DRIFT: damage.drift,
    }
    return ways[flaw]()


class _Damage:
    def __init__(
        self,
        toolbox: WorkflowToolbox,
        task: WorkflowTask,
        plan: Sequence[PlanStep],
        severity: FlawSeverity,
        luck: SeededRandom,
    ) -> None:
        self._toolbox, self._task, self._plan, self._luck = toolbox, task, list(plan), luck
        self._degree, self._size = list(FlawSeverity).index(severity), len(plan)

    def disorder(self) -> list[PlanStep]:
        plan, every = self._plan, range(self._size)
        required = [n for n in every if not plan[n].is_helper]
        dependent = [n for n in every if self._toolbox.tools[plan[n].tool].dependencies]
        moved = dependent if self._degree else dependent[-1:]
        if sorted(required, key=lambda n: n not in moved) == required:  # the task's own order would survive that
            moved = required[1:] if self._degree else required[-1:]
        return [*(_flawed(plan[n]) for n in moved), *(plan[n] for n in every if n not in moved)]

    def misuse(self) -> list[PlanStep]:
        half, plan = self._size // 2, list(self._plan)
        for n in self._some(range(self._size), 1, min(2, half), half + 1):
            plan[n] = self._neighbour(plan[n].tool, plan[n], [each.tool for each in (*self._plan, *plan)])
        return plan

    def wrong_values(self) -> list[PlanStep]:
        plan = list(self._plan)
        with_values_first = sorted(self._luck.shuffled(range(self._size)), key=lambda n: not plan[n].arguments)
        for n in with_values_first[: self._count(1, 2, self._size // 2 + 1)]:
            plan[n] = _flawed(plan[n], arguments=self._wrong(plan[n]))
        return plan

    def omit(self) -> list[PlanStep]:
        dropped = self._some(range(1, self._size - 1), 1, 2, self._size) or [0]
        return [step for n, step in enumerate(self._plan) if n not in dropped]

    def repeat(self) -> list[PlanStep]:
        chosen = self._some(range(self._size), 1, self._luck.of("repeats").pick((2, 3)), self._size)
        return [it for n, step in enumerate(self._plan) for it in (step, _flawed(step))[: 1 + (n in chosen)]]

    def contradict(self) -> list[PlanStep]:
        plan = list(self._plan)
        for n in sorted(self._some(range(self._size - 1), 1, 2, self._size // 2)):
            given, wanted = self._luck.of("formats", n).shuffled(_FORMATS)[:2]
            plan[n] = _flawed(plan[n], note=f"{plan[n].note} Its result is {given}.".strip())
            plan[n + 1] = _flawed(plan[n + 1], note=f"It takes the result of the step before, and only as {wanted}.")
        return plan

    def drift(self) -> list[PlanStep]:
        start = max(1, min((self._size - 2, self._size // 2, 2)[: self._degree + 1]))
        plan, previous = self._plan[:start], self._plan[start].tool
        for step in self._plan[start:]:
            plan.append(self._neighbour(previous, step, [each.tool for each in (*self._plan, *plan)]))
            previous = plan[-1].tool
        return plan

    def _count(self, *counts: int) -> int:
        """One for each severity. A short plan must not make a graver flaw the smaller."""
        return max(counts[: self._degree + 1])

    def _some(self, places: Sequence[int], *counts: int) -> list[int]:
        return self._luck.shuffled(places)[: self._count(*counts)]

    def _neighbour(self, name: str, replaced: PlanStep, taken: Collection[str]) -> PlanStep:
        """The likest tool that does something else and, if there is one, is not `taken`."""
        toolbox, task = self._toolbox, self._task
        operation = toolbox.tools[name].operation
        tool = min(
            toolbox.index.like(name),
            key=lambda it: (it == replaced.tool, it in taken, toolbox.tools[it].operation == operation),
        )
        arguments = task.arguments.get(tool) or arguments_among(toolbox, tool, task.inputs, task.variant)
        return _flawed(replaced, tool=tool, arguments=arguments)

    def _wrong(self, step: PlanStep) -> Json:
        right, fields = step.arguments, properties_of(self._toolbox.tools[step.tool].parameters)
        keys = chain(self._luck.of(step.tool).shuffled(list(right)), fields)
        tries = (right | {key: value} for key in keys for value in misfits(fields.get(key), right.get(key)))
        refused = (each for each in tries if self._toolbox.complaint(step.tool, each, right))
        return next(refused, right | _NO_SUCH_PARAMETER)


def _flawed(step: PlanStep, **changes: object) -> PlanStep:
    return structs.replace(step, is_flawed=True, **changes)
