"""What one test poses: a task under a setting, with its plans. A run keeps these as they were made."""

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.lab.workflow import flaws, plans
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.terms import PromptType, WorkflowSetting
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox


class WorkflowProblem(Struct, frozen=True, kw_only=True, rename="camel"):
    setting: WorkflowSetting
    task: WorkflowTask
    optimal: list[str]
    """The tools of the undamaged plan, which scores are measured against."""
    plan: list[PlanStep]
    """As the model is given it: empty where the prompt has none."""
    best_chance: float

    @classmethod
    def of(cls, task: Raw) -> "WorkflowProblem":
        return msgspec.json.decode(task, type=cls)


def pose(toolbox: WorkflowToolbox, task: WorkflowTask, setting: WorkflowSetting, turns: int) -> WorkflowProblem:
    sound, best = plans.optimal(toolbox, task, setting.reliability, turns)
    plan = sound if setting.prompt is PromptType.OPTIMAL else []
    if setting.flaw and setting.severity:
        plan = flaws.damaged(
            toolbox, task, sound, setting.flaw, setting.severity, SeededRandom(*setting.task, setting.flaw)
        )
    return WorkflowProblem(
        setting=setting, task=task, optimal=[each.tool for each in sound], plan=plan, best_chance=best
    )
