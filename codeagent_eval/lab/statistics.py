"""Adds up a run's trials. Errors and unscored trials are left out of every average."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from msgspec import Struct

from codeagent_eval.core.base.confidence import wilson
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Trial, TrialStatus

_USUAL_KS = (1, 5, 10, 100)
Chance = Callable[[int, int, int], float]


class TaskRepeats(Struct, frozen=True):
    """Holds one contestant's repeats of one task."""

    trials: Sequence[Trial] = ()

    def count(self, status: TrialStatus) -> int:
        return sum(trial.status is status for trial in self.trials)

    @property
    def passed(self) -> int:
        return self.count(TrialStatus.PASSED)

    @property
    def decided(self) -> int:
        return self.passed + self.count(TrialStatus.FAILED)

    @property
    def rate(self) -> float | None:
        return self.passed / decided if (decided := self.decided) else None

    @property
    def score(self) -> float | None:
        return _mean(trial.outcome.score for trial in self.trials)


class PassRate(Struct, frozen=True, rename="camel"):
    k: int
    value: float
    interval: tuple[float, float]
    problems: int
    """This counts the tasks with at least `k` trials that passed or failed."""


class TrialTotals(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the counts, rates and cost of a set of trials. Its JSON is a public contract."""

    total: int
    passed: int
    failed: int
    errors: int
    unscored: int
    pending: int
    unanswered: int
    """This counts the problems that a file of answers leaves out."""
    pass_at1: float | None
    pass_at_k: list[PassRate]
    pass_hat_k: list[PassRate]
    """This is pass^k, the chance that all of k trials pass."""
    score: float | None
    """This is the mean of the `dimensions`."""
    dimensions: dict[str, float]
    cut_off: int
    cost_usd: float | None
    known_cost_usd: float | None
    cost_is_estimate: bool

    @property
    def cost(self) -> Cost:
        return Cost.of(self.cost_usd, self.known_cost_usd, self.cost_is_estimate)


def cells_of(trials: Iterable[Trial]) -> dict[tuple[int, int], TaskRepeats]:
    """Groups trials by task and contestant."""
    grouped = defaultdict(list)
    for trial in trials:
        grouped[trial.task, trial.contestant].append(trial)
    return {key: TaskRepeats(members) for key, members in grouped.items()}


def tally(results: Results, contestant: int | None = None) -> TrialTotals:
    """Returns the totals of one contestant, or of all."""
    trials = [trial for trial in results.trials if contestant in (None, trial.contestant)]
    counts = Counter(trial.status for trial in trials)
    cells = cells_of(trials)
    rates = pass_rates(list(cells.values()), pass_at)
    scores = defaultdict(list)
    for (task, _), cell in cells.items():
        if (score := cell.score) is not None:
            scores[results.headings[task].group].append(score)
    dimensions = {name: fmean(values) for name, values in scores.items()}
    cost = Cost.sum(trial.cost for trial in trials if trial.has_replies)
    return TrialTotals(
        total=len(trials),
        passed=counts[TrialStatus.PASSED],
        failed=counts[TrialStatus.FAILED],
        errors=counts[TrialStatus.ERROR],
        unscored=counts[TrialStatus.UNSCORED],
        pending=counts[TrialStatus.PENDING],
        unanswered=len(results.headings) * (len(results.run.contestants) if contestant is None else 1) - len(cells),
        pass_at1=rates[0].value if rates else None,
        pass_at_k=rates,
        pass_hat_k=pass_rates(list(cells.values()), pass_hat),
        score=_mean(dimensions.values()),
        dimensions={name: round(value, 2) for name, value in dimensions.items() if name},
        cut_off=sum(trial.was_cut_off for trial in trials),
        cost_usd=cost.whole_usd,
        known_cost_usd=cost.usd,
        cost_is_estimate=cost.is_estimate,
    )


def pass_at(n: int, passed: int, k: int) -> float:
    """Returns the chance that one or more of `k` samples pass, estimated without bias from `n`."""
    return 1 - math.comb(n - passed, k) / math.comb(n, k)


def pass_hat(n: int, passed: int, k: int) -> float:
    """Returns the chance that all of `k` samples pass."""
    return math.comb(passed, k) / math.comb(n, k)


def pass_rates(cells: Sequence[TaskRepeats], chance: Chance) -> list[PassRate]:
    most = max((len(cell.trials) for cell in cells), default=1)
    ks = sorted({most, *(k for k in _USUAL_KS if k < most)})
    return [rate for k in ks if (rate := pass_rate(cells, k, chance))]


def pass_rate(cells: Sequence[TaskRepeats], k: int, chance: Chance = pass_at) -> PassRate | None:
    """Returns the mean chance over tasks. Its interval counts tasks, however often each was repeated."""
    chances = [chance(decided, cell.passed, k) for cell in cells if (decided := cell.decided) >= k]
    return PassRate(k, fmean(chances), wilson(fmean(chances), len(chances)), len(chances)) if chances else None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 2) if known else None
