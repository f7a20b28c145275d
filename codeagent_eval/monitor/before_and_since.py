"""Compares the first-try rate, the rework share and the cost per request on either side of a marked date."""

import math
from collections.abc import Sequence

import numpy as np

from codeagent_eval.core.model.marked_dates import (
    DAYS_BEFORE,
    ChangeVerdict,
    DateComparison,
    FigureChange,
    MarkedDate,
    Ratio,
)
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.monitor.snapshot import Array

FEWEST_SESSIONS = 10
FEWEST_FOR_NO_CHANGE = 30
_DAY_MS = 86_400_000
_Z_99 = 2.575829
_SMALL_CHANGE_OF_SHARE = 0.1
_SMALL_RELATIVE_CHANGE = 0.2


class SessionFigures:
    """Holds what the comparisons need of some sessions, as columns. An unknown value is NaN."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self._ids = np.array([row.id for row in summaries], dtype=object)
        self._started = np.array([row.started_at for row in summaries], dtype=float)
        self._requests = np.array([row.requests for row in summaries], dtype=float)
        self._first_tries = np.array([row.first_tries for row in summaries], dtype=float)
        self._worked = np.round(np.array([row.first_try_rate for row in summaries], dtype=float) * self._first_tries)
        self._cost = np.array([row.cost_usd for row in summaries], dtype=float)
        self._rework = np.array([row.rework_usd for row in summaries], dtype=float)

    def compare(self, date: MarkedDate) -> DateComparison:
        """Places each session by its start. One with an unknown cost is left out of the figures that need it."""
        before = (self._started >= date.at - DAYS_BEFORE * _DAY_MS) & (self._started < date.at)
        since = self._started >= date.at

        def sides(parts: Array, wholes: Array) -> tuple[Array, Array]:
            pairs = np.column_stack([parts, wholes])
            counts = np.isfinite(parts) & (wholes > 0)
            return pairs[before & counts], pairs[since & counts]

        return DateComparison(
            date=date,
            first_try_rate=figure_change(*sides(self._worked, self._first_tries), more_is_better=True),
            rework_share=figure_change(*sides(self._rework, self._cost)),
            cost_per_request=figure_change(*sides(self._cost, self._requests), is_share=False),
            sessions_before=self._ids[before].tolist(),
            sessions_since=self._ids[since].tolist(),
        )


def figure_change(before: Array, since: Array, *, more_is_better: bool = False, is_share: bool = True) -> FigureChange:
    """Compares two ratios. Each array has a row for each session, with its part and its whole.

    The session is the unit, because the requests of one session tend to go well or badly together.
    """
    earlier, later = _ratio(before), _ratio(since)
    fewest = min(len(before), len(since))
    verdict = ChangeVerdict.TOO_EARLY
    if earlier.value is not None and later.value is not None and fewest >= FEWEST_SESSIONS:
        difference = later.value - earlier.value
        margin = _Z_99 * _standard_error(before, since)
        small_change = _SMALL_CHANGE_OF_SHARE if is_share else _SMALL_RELATIVE_CHANGE * earlier.value
        if abs(difference) > margin and not math.isclose(later.value, earlier.value):
            verdict = ChangeVerdict.BETTER if (difference > 0) == more_is_better else ChangeVerdict.WORSE
        elif fewest >= FEWEST_FOR_NO_CHANGE and abs(difference) + margin <= small_change:
            verdict = ChangeVerdict.NO_CHANGE
    return FigureChange(earlier, later, verdict)


def _ratio(pairs: Array) -> Ratio:
    part, whole = (round(float(total), 6) for total in pairs.sum(axis=0))
    return Ratio(round(part / whole, 6) if whole else None, part, whole, len(pairs))


def _standard_error(before: Array, since: Array) -> float:
    """Returns the larger of two estimates: from each side's own spread, and from the spread of both together.

    A few sessions that happen to be alike would make the first too small.
    """
    separate = _spread(before) / len(before) + _spread(since) / len(since)
    pooled = _spread(np.concatenate([before, since])) * (1 / len(before) + 1 / len(since))
    return math.sqrt(max(separate, pooled))


def _spread(pairs: Array) -> float:
    """Returns the variance that one session adds to the ratio, by the delta method."""
    parts, wholes = pairs.T
    residuals = parts - wholes * parts.sum() / wholes.sum()
    return float(residuals.var(ddof=1) / wholes.mean() ** 2)
