"""What tests add up to. One that a provider let down is in no figure but `errors` and `api_issues`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, structs

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.lab.runs import TrialStatus
from codeagent_eval.lab.statistics import Z, wilson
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
"""By the field of a `WorkflowSetting`."""
_WEIGHTS = {SuccessLevel.FULL: 1, SuccessLevel.PARTIAL: 0.5, SuccessLevel.FAILURE: 0}


class RateEstimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    """At 95%."""
    part: float
    whole: int


class Figures(Struct, frozen=True, kw_only=True):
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


def figures_of(entries: Sequence[WorkflowRecord]) -> Figures:
    """Of entries that share a world."""
    played = [(each.setting, each.facts) for each in entries if each.facts]
    assisted, facts = [each for each in played if each[1].helps], [each for _, each in played]
    scores = zip(*(structs.astuple(each.scores) for each in facts), strict=True)
    return Figures(
        tests=len(played),
        tasks=_tasks_in(played),
        levels=Counter(each.level for each in facts),
        error_classes=Counter(each.error_class for each in facts),
        errors=sum(each.trial.status is TrialStatus.ERROR for each in entries),
        api_issues=sum(each.trial.api_issues for each in entries),
        cut_off=sum(each.trial.was_cut_off for each in entries),
        success_rate=_share(played, lambda each: each.level is not SuccessLevel.FAILURE),
        full_success_rate=_share(played, lambda each: each.level is SuccessLevel.FULL),
        weighted_score=_share(played, lambda each: _WEIGHTS[each.level]),
        assistance_rate=_share(played, lambda each: each.helps > 0),
        assisted_success_rate=_share(assisted, lambda each: each.level is not SuccessLevel.FAILURE),
        mean_assisted_turns=_mean_helps(played) if played else None,
        tool_coverage=_coverage(played, entries[0].world.size) if played else None,
        scores=Scores(*(round(fmean(each), 4) for each in scores)) if played else None,
        best_chance=round(fmean(each.best_chance for each in facts), 6) if played else None,
        baseline_chance=round(fmean(each.baseline_chance for each in facts), 6) if played else None,
    )


def grouped(entries: Iterable[WorkflowRecord], key: Callable[[WorkflowRecord], K]) -> dict[K, list[WorkflowRecord]]:
    groups = defaultdict(list)
    for each in entries:
        groups[key(each)].append(each)
    return dict(groups)


def along(entries: Iterable[WorkflowRecord], axis: str) -> dict[Any, list[WorkflowRecord]]:
    """By each value that one of the `AXES` takes, in its order."""
    groups = grouped(entries, lambda each: getattr(each.setting, axis))
    return {each: groups[each] for each in in_order(groups)}


def in_order(values: Iterable[Any]) -> list[Any]:
    """Without `None`. Reliabilities go from the highest down."""
    known = {each for each in values if each is not None}
    return sorted(known, key=lambda each: list(type(each)).index(each) if isinstance(each, LabelledEnum) else -each)


def _tasks_in(played: Played) -> int:
    return len({setting.task for setting, _ in played})


def _share(played: Played, worth: Callable[[WorkflowFacts], float]) -> RateEstimate | None:
    """Tests of one task share their luck, so the interval counts tasks."""
    if not played:
        return None
    part = sum(worth(each) for _, each in played)
    return RateEstimate(part / len(played), wilson(part / len(played), _tasks_in(played)), part, len(played))


def _mean_helps(played: Played) -> RateEstimate:
    helps, tasks = [each.helps for _, each in played], _tasks_in(played)
    mean, interval = fmean(helps), None
    if tasks > 1:
        half = Z * stdev(map(float, helps)) / math.sqrt(tasks) if mean else 0
        # With no spread in the sample, the share of tasks that could yet differ still leaves some room.
        half = max(half, wilson(0, tasks)[1])
        interval = round(max(0, mean - half), 6), round(mean + half, 6)
    return RateEstimate(mean, interval, sum(helps), len(helps))


def _coverage(played: Played, size: int) -> RateEstimate:
    """The interval runs up to the share that more tasks could reach, by the bias-corrected Chao2 estimator."""
    uses = Counter(tool for _, tool in {(setting.task, it) for setting, each in played for it in each.tools})
    once, twice = (sum(n == wanted for n in uses.values()) for wanted in (1, 2))
    unseen, most = once * (once - 1) / (2 * (twice + 1)), float(len(uses) + once)
    if unseen:
        variance = unseen + once * (2 * once - 1) ** 2 / (4 * (twice + 1) ** 2)
        variance += once**2 * twice * (once - 1) ** 2 / (4 * (twice + 1) ** 4)
        most = len(uses) + unseen * math.exp(Z * math.sqrt(math.log(1 + variance / unseen**2)))
    share = len(uses) / size
    return RateEstimate(share, (round(share, 6), round(min(1, most / size), 6)) if uses else None, len(uses), size)
