"""What one test poses: a task under a setting, with its plans. A run keeps these as they were made."""

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.lab.workflow import flaws, plans
from codeagent_eval.lab.workflow.luck import Luck
from codeagent_eval.lab.workflow.plans import Step
from codeagent_eval.lab.workflow.tasks import Task
from codeagent_eval.lab.workflow.terms import PromptType, Setting
from codeagent_eval.lab.workflow.toolbox import Toolbox


class Problem(Struct, frozen=True, kw_only=True, rename="camel"):
    setting: Setting
    task: Task
    optimal: list[str]
    """The tools of the undamaged plan, which scores are measured against."""
    plan: list[Step]
    """As the model is given it: empty where the prompt has none."""
    best_chance: float

    @classmethod
    def of(cls, task: Raw) -> "Problem":
        return msgspec.json.decode(task, type=cls)


def pose(toolbox: Toolbox, task: Task, setting: Setting, turns: int) -> Problem:
    sound, best = plans.optimal(toolbox, task, setting.reliability, turns)
    plan = sound if setting.prompt is PromptType.OPTIMAL else []
    if setting.flaw and setting.severity:
        plan = flaws.damaged(toolbox, task, sound, setting.flaw, setting.severity, Luck(*setting.task, setting.flaw))
    return Problem(setting=setting, task=task, optimal=[each.tool for each in sound], plan=plan, best_chance=best)
