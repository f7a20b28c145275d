"""A test's outcome and scores, from its real calls and against the undamaged plan."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from msgspec import Struct

from codeagent_eval.lab.workflow.game import GameHistory
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.tasks import SHAPES
from codeagent_eval.lab.workflow.terms import SuccessLevel
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox


class Scores(Struct, frozen=True, gc=False):
    """Each from 0 to 1."""

    workflow: float
    phase2: float
    quality: float
    final: float


def level_of(toolbox: WorkflowToolbox, problem: WorkflowProblem, history: GameHistory) -> SuccessLevel:
    required, successes = problem.task.required, history.successes
    done = [each for each in dict.fromkeys(successes) if each in required]
    if done == required:
        return SuccessLevel.FULL
    signs = (
        5 * len(done) >= 3 * len(required),
        _has_output(toolbox, successes),
        len(successes) >= SHAPES[problem.setting.task_type].least_successes,
        history.has_announced,
    )
    return SuccessLevel.PARTIAL if sum(signs) >= 2 else SuccessLevel.FAILURE


def scores_of(toolbox: WorkflowToolbox, problem: WorkflowProblem, history: GameHistory, level: SuccessLevel) -> Scores:
    successes, plan, calls = history.successes, problem.optimal, history.calls
    worked = len(successes) / len(calls) if calls else 0
    workflow = 0.4 * fmean(each in successes for each in plan) + 0.3 * len(common(plan, successes)) / len(plan)
    workflow += 0.2 * worked + 0.02 * (successes == plan)
    variety = len(set(successes)) / len(successes) if successes else 0
    efficiency = min(1, 1.2 * variety) if variety >= 0.5 else 0.8 * variety
    recovered = sum(then.has_worked and not it.has_worked and then.tool == it.tool for it, then in pairwise(calls))
    quality = 0.4 * worked + 0.3 * efficiency + 0.2 * workflow + 0.1 * min(1, 0.3 * recovered)
    achievement = _achievement(toolbox, problem, successes)
    if level is SuccessLevel.FULL:
        achievement, quality = max(achievement, 0.8), max(quality, 0.7)
    elif level is SuccessLevel.PARTIAL:
        achievement = max(achievement, 0.5)
    elif successes:  # with none, both are 0
        achievement, quality = max(0.8 * achievement, 0.2), max(0.8 * quality, 0.2)
    phase2 = round((achievement + quality) / 2, 4)
    return Scores(round(workflow, 4), phase2, round(quality, 4), phase2)


def common(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """A longest common subsequence, as its positions in each."""
    above: list[list[tuple[int, int]]] = [[]] * (len(second) + 1)
    for n, one in enumerate(first):
        line = above[:1]
        for m, other in enumerate(second):
            line.append(max(line[m], above[m + 1], [*above[m], (n, m)] if one == other else [], key=len))
        above = line
    return above[-1]


def _has_output(toolbox: WorkflowToolbox, successes: Sequence[str]) -> bool:
    return any(toolbox.tools[each].is_output for each in successes)


def _achievement(toolbox: WorkflowToolbox, problem: WorkflowProblem, successes: Sequence[str]) -> float:
    task = problem.task
    progress = min(1, len(successes) / SHAPES[problem.setting.task_type].enough_successes)
    others = [each for each in successes if each not in task.arguments]  # a tool of the task stands in for no other
    coverage = fmean(
        1 if each in successes else max((toolbox.index.like(each)[it] for it in others), default=0)
        for each in task.required
    )
    return 0.5 + 0.3 * progress + 0.2 * coverage if _has_output(toolbox, successes) else 0.3 * progress + 0.4 * coverage
