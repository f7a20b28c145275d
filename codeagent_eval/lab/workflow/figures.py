"""Computes the statistics of tests. A test that ended in a provider error counts only in `errors` and `api_issues`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, structs

from codeagent_eval.core.base.confidence import Z_95, wilson
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.lab.runs import TrialStatus
from codeagent_eval.lab.terms import LabelledEnum
from codeagent_eval.lab.workflow.detail import WorkflowFacts
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.scoring import Scores
from codeagent_eval.lab.workflow.terms import SuccessLevel, WorkflowErrorClass, WorkflowSetting

K = TypeVar("K", bound=Hashable)
Played = Sequence[tuple[WorkflowSetting, WorkflowFacts]]
AXES = {
    "task_type": mark("Task type"),
    "prompt": mark("Prompt"),
    "flaw": mark("Flaw"),
    "severity": mark("Severity"),
    "difficulty": mark("Difficulty"),
    "reliability": mark("Reliability"),
}
"""It maps fields of `WorkflowSetting` to their titles."""
_WEIGHTS = {SuccessLevel.FULL: 1, SuccessLevel.PARTIAL: 0.5, SuccessLevel.FAILURE: 0}


class RateEstimate(NamedTuple):
    """Holds a rate or a mean, with the `part` and the `whole` that it was computed from."""

    value: float
    interval: tuple[float, float] | None
    """This is the 95% confidence interval."""
    part: float
    whole: int


class Figures(Struct, frozen=True, kw_only=True):
    """Holds the statistics of a group of tests. A figure is `None` if no test contributes to it."""

    tests: int
    tasks: int
    levels: Counter[SuccessLevel]
    error_classes: Counter[WorkflowErrorClass | None]
    errors: int
    api_issues: int
    cut_off: int
    success_rate: RateEstimate | None
    full_success_rate: RateEstimate | None
    weighted_score: RateEstimate | None
    assistance_rate: RateEstimate | None
    assisted_success_rate: RateEstimate | None
    mean_assisted_turns: RateEstimate | None
    tool_coverage: RateEstimate | None
    scores: Scores | None
    best_chance: float | None
    baseline_chance: float | None


def figures_of(records: Sequence[WorkflowRecord]) -> Figures:
    """Returns the statistics of records, which must all have the same tool set."""
    played = [(record.setting, record.facts) for record in records if record.facts]
    assisted = [test for test in played if test[1].helps]
    facts = [test for _, test in played]
    scores = zip(*(structs.astuple(test.scores) for test in facts), strict=True)
    return Figures(
        tests=len(played),
        tasks=_tasks_in(played),
        levels=Counter(test.level for test in facts),
        error_classes=Counter(test.error_class for test in facts),
        errors=sum(record.trial.status is TrialStatus.ERROR for record in records),
        api_issues=sum(record.trial.api_issues for record in records),
        cut_off=sum(record.trial.was_cut_off for record in records),
        success_rate=_share(played, lambda test: test.level is not SuccessLevel.FAILURE),
        full_success_rate=_share(played, lambda test: test.level is SuccessLevel.FULL),
        weighted_score=_share(played, lambda test: _WEIGHTS[test.level]),
        assistance_rate=_share(played, lambda test: test.helps > 0),
        assisted_success_rate=_share(assisted, lambda test: test.level is not SuccessLevel.FAILURE),
        mean_assisted_turns=_mean_helps(played) if played else None,
        tool_coverage=_coverage(played, records[0].tool_set.size) if played else None,
        scores=Scores(*(round(fmean(column), 4) for column in scores)) if played else None,
        best_chance=round(fmean(test.best_chance for test in facts), 6) if played else None,
        baseline_chance=round(fmean(test.baseline_chance for test in facts), 6) if played else None,
    )


def grouped(records: Iterable[WorkflowRecord], key: Callable[[WorkflowRecord], K]) -> dict[K, list[WorkflowRecord]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return dict(groups)


def group_by_axis(records: Iterable[WorkflowRecord], axis: str) -> dict[Any, list[WorkflowRecord]]:
    """Groups the records by their value on one of the `AXES`, in that axis's order."""
    groups = grouped(records, lambda record: getattr(record.setting, axis))
    return {value: groups[value] for value in in_order(groups)}


def in_order(values: Iterable[Any]) -> list[Any]:
    """Returns the distinct values in display order, without `None`. Reliabilities go from the highest down."""
    known = {value for value in values if value is not None}
    return sorted(
        known, key=lambda value: list(type(value)).index(value) if isinstance(value, LabelledEnum) else -value
    )


def _tasks_in(played: Played) -> int:
    return len({setting.task for setting, _ in played})


def _share(played: Played, worth: Callable[[WorkflowFacts], float]) -> RateEstimate | None:
    """Returns the mean worth of the tests. Tests of one task share their random draws, so the interval counts tasks."""
    if not played:
        return None
    part = sum(worth(test) for _, test in played)
    return RateEstimate(part / len(played), wilson(part / len(played), _tasks_in(played)), part, len(played))


def _mean_helps(played: Played) -> RateEstimate:
    helps = [test.helps for _, test in played]
    tasks = _tasks_in(played)
    mean = fmean(helps)
    interval = None
    if tasks > 1:
        half = Z_95 * stdev(map(float, helps)) / math.sqrt(tasks) if mean else 0
        # With no spread in the sample, the share of tasks that could yet differ still leaves some room.
        half = max(half, wilson(0, tasks)[1])
        interval = round(max(0, mean - half), 6), round(mean + half, 6)
    return RateEstimate(mean, interval, sum(helps), len(helps))


def _coverage(played: Played, size: int) -> RateEstimate:
    """Returns the share of the tools that were used.

    The interval runs up to the share that more tasks could reach, by the bias-corrected Chao2 estimator.
    """
    uses = Counter(tool for _, tool in {(setting.task, tool) for setting, test in played for tool in test.tools})
    once, twice = (sum(n == wanted for n in uses.values()) for wanted in (1, 2))
    unseen = once * (once - 1) / (2 * (twice + 1))
    most = float(len(uses) + once)
    if unseen:
        variance = unseen + once * (2 * once - 1) ** 2 / (4 * (twice + 1) ** 2)
        variance += once**2 * twice * (once - 1) ** 2 / (4 * (twice + 1) ** 4)
        most = len(uses) + unseen * math.exp(Z_95 * math.sqrt(math.log(1 + variance / unseen**2)))
    share = len(uses) / size
    return RateEstimate(share, (round(share, 6), round(min(1, most / size), 6)) if uses else None, len(uses), size)
