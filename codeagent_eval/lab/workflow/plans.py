"""The optimal plan for a task, and what following any plan to the letter is worth."""

from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.lab.workflow import chances
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json


class PlanStep(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    tool: str
    arguments: Json = {}
    is_helper: bool = False
    note: str = ""
    is_flawed: bool = False
    """The model is not told."""


def optimal(
    toolbox: WorkflowToolbox, task: WorkflowTask, reliability: float, turns: int
) -> tuple[list[PlanStep], float]:
    """With the best chance of full success that any player has."""
    names = [*task.required, *task.helpers]
    needs = tuple(sum(1 << names.index(it) for it in toolbox.tools[each].dependencies) for each in names)
    best, calls = chances.solve(needs, len(task.required), reliability, turns)
    tools = (names[n] for n in calls)
    return [PlanStep(tool=it, arguments=task.arguments[it], is_helper=it in task.helpers) for it in tools], best


def chance_of_obeying(
    toolbox: WorkflowToolbox, task: WorkflowTask, plan: Sequence[PlanStep], reliability: float, turns: int
) -> float:
    """Of a full success, for one who tries each step until it works."""
    done, unmet = dict[str, None](), list[int]()
    for step in plan[: chances.MOST_SUCCESSES + 1]:
        if toolbox.complaint(step.tool, step.arguments, task.arguments.get(step.tool)):
            break
        unmet.append(sum(each not in done for each in toolbox.tools[step.tool].dependencies))
        done[step.tool] = None
        if [each for each in done if each in task.required] == task.required:
            return chances.chance_by_retrying(tuple(unmet), reliability, turns)
    return 0.0
