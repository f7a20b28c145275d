"""Scores a test from the calls that were really made, against the undamaged plan."""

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
    """Holds a test's four scores, each from 0 to 1."""

    workflow: float
    phase2: float
    quality: float
    final: float


def level_of(toolbox: WorkflowToolbox, problem: WorkflowProblem, history: GameHistory) -> SuccessLevel:
    """Returns a full success if all required tools succeeded in order, and a partial one for two signs of progress."""
    required = problem.task.required
    successes = history.successes
    done = [name for name in dict.fromkeys(successes) if name in required]
    if done == required:
        return SuccessLevel.FULL
    signs = (
        5 * len(done) >= 3 * len(required),
        _has_output(toolbox, successes),
        len(successes) >= SHAPES[problem.setting.task_type].partial_successes,
        history.has_announced,
    )
    return SuccessLevel.PARTIAL if sum(signs) >= 2 else SuccessLevel.FAILURE


def scores_of(toolbox: WorkflowToolbox, problem: WorkflowProblem, history: GameHistory, level: SuccessLevel) -> Scores:
    successes = history.successes
    success_rate = len(successes) / len(history.calls) if history.calls else 0
    workflow = _workflow_score(problem.optimal, successes, success_rate)
    quality = _quality(history, success_rate, workflow)
    achievement = _achievement(toolbox, problem, successes)
    if level is SuccessLevel.FULL:
        achievement = max(achievement, 0.8)
        quality = max(quality, 0.7)
    elif level is SuccessLevel.PARTIAL:
        achievement = max(achievement, 0.5)
    elif successes:  # with none, both are 0
        achievement = max(0.8 * achievement, 0.2)
        quality = max(0.8 * quality, 0.2)
    phase2 = round((achievement + quality) / 2, 4)
    return Scores(round(workflow, 4), phase2, round(quality, 4), phase2)


def common_subsequence(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """Returns a longest common subsequence, as pairs of positions in `first` and `second`."""
    above: list[list[tuple[int, int]]] = [[]] * (len(second) + 1)
    for n, one in enumerate(first):
        line = above[:1]
        for m, other in enumerate(second):
            line.append(max(line[m], above[m + 1], [*above[m], (n, m)] if one == other else [], key=len))
        above = line
    return above[-1]


def _workflow_score(plan: list[str], successes: list[str], success_rate: float) -> float:
    """Returns how closely the successful calls follow the optimal plan."""
    score = 0.4 * fmean(tool in successes for tool in plan) + 0.3 * len(common_subsequence(plan, successes)) / len(plan)
    return score + (0.2 * success_rate + 0.02 * (successes == plan))


def _quality(history: GameHistory, success_rate: float, workflow: float) -> float:
    """Returns a score that rewards successful calls, few repeats, and recovery from failures."""
    successes = history.successes
    variety = len(set(successes)) / len(successes) if successes else 0
    efficiency = min(1, 1.2 * variety) if variety >= 0.5 else 0.8 * variety
    recoveries = sum(
        retry.has_worked and not call.has_worked and retry.tool == call.tool for call, retry in pairwise(history.calls)
    )
    return 0.4 * success_rate + 0.3 * efficiency + 0.2 * workflow + 0.1 * min(1, 0.3 * recoveries)


def _has_output(toolbox: WorkflowToolbox, successes: Sequence[str]) -> bool:
    return any(toolbox.tools[name].is_output for name in successes)


def _achievement(toolbox: WorkflowToolbox, problem: WorkflowProblem, successes: Sequence[str]) -> float:
    """Returns how much of the task was done. A similar tool earns part of a required one's credit."""
    task = problem.task
    progress = min(1, len(successes) / SHAPES[problem.setting.task_type].enough_successes)
    others = [name for name in successes if name not in task.arguments]  # a tool of the task stands in for no other
    coverage = fmean(
        1 if name in successes else max((toolbox.index.similar_to(name)[other] for other in others), default=0)
        for name in task.required
    )
    return 0.5 + 0.3 * progress + 0.2 * coverage if _has_output(toolbox, successes) else 0.3 * progress + 0.4 * coverage
