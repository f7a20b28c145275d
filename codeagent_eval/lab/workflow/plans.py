"""Finds the optimal plan for a task, and the chance of success of following any plan exactly."""

from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.lab.workflow import chances
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json


class PlanStep(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """Describes one tool call in a plan."""

    tool: str
    arguments: Json = {}
    is_helper: bool = False
    note: str = ""
    is_flawed: bool = False
    """The model is not shown this."""


def optimal(
    toolbox: WorkflowToolbox, task: WorkflowTask, reliability: float, turns: int
) -> tuple[list[PlanStep], float]:
    """Returns the optimal plan, and the best chance of full success that any player has."""
    names = [*task.required, *task.helpers]
    needs = tuple(
        sum(1 << names.index(dependency) for dependency in toolbox.tools[name].dependencies) for name in names
    )
    best, calls = chances.solve(needs, len(task.required), reliability, turns)
    tools = (names[n] for n in calls)
    return [PlanStep(tool=tool, arguments=task.arguments[tool], is_helper=tool in task.helpers) for tool in tools], best


def chance_of_following(
    toolbox: WorkflowToolbox, task: WorkflowTask, plan: Sequence[PlanStep], reliability: float, turns: int
) -> float:
    """Returns the chance of full success for a player that retries each step of the plan until it works."""
    done: dict[str, None] = {}
    unmet: list[int] = []
    for step in plan[: chances.MAX_SUCCESSES + 1]:
        if toolbox.validation_error(step.tool, step.arguments, task.arguments.get(step.tool)):
            break
        unmet.append(sum(dependency not in done for dependency in toolbox.tools[step.tool].dependencies))
        done[step.tool] = None
        if [name for name in done if name in task.required] == task.required:
            return chances.chance_by_retrying(tuple(unmet), reliability, turns)
    return 0.0
