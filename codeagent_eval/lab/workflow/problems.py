"""Builds the problem that one test poses. A run stores its problems as they were built."""

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.lab.workflow import flaws, plans
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.terms import PromptType, WorkflowSetting
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox


class WorkflowProblem(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds a task under one setting, with the optimal plan and the plan that the player is given."""

    setting: WorkflowSetting
    task: WorkflowTask
    optimal: list[str]
    """It lists the tools of the undamaged plan, which scores are measured against."""
    plan: list[PlanStep]
    """The player is given this plan. It is empty if the prompt has none."""
    best_chance: float

    @classmethod
    def of(cls, task: Raw) -> "WorkflowProblem":
        return msgspec.json.decode(task, type=cls)


def build_problem(
    toolbox: WorkflowToolbox, task: WorkflowTask, setting: WorkflowSetting, turns: int
) -> WorkflowProblem:
    optimal, best_chance = plans.optimal(toolbox, task, setting.reliability, turns)
    plan = optimal if setting.prompt is PromptType.OPTIMAL else []
    if setting.flaw and setting.severity:
        plan = flaws.damaged(
            toolbox, task, optimal, setting.flaw, setting.severity, SeededRandom(*setting.task, setting.flaw)
        )
    return WorkflowProblem(
        setting=setting, task=task, optimal=[step.tool for step in optimal], plan=plan, best_chance=best_chance
    )
