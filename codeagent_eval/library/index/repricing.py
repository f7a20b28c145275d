"""Prices a session's request records again without its log. Where the log or a copy remains, grading then follows."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.request_records import RequestRecord
from codeagent_eval.core.model.session import Usage
from codeagent_eval.core.pricing.prices import Charge, Spend, cost_of


def reprice(records: Sequence[RequestRecord], usage: Sequence[Usage], spend: Spend) -> None:
    """Divides the session's cost among its records, in place: by time or, without times, in their old proportions."""
    if spend.tokens is None:
        return
    starts = list(accumulate((record.at or 0 for record in records), max))
    times = [call.timestamp or 0 for call in usage]
    has_times = all(times) and min(len(set(starts)), len(set(times))) >= len(records)
    if has_times or len(records) == 1:
        charges: list[list[Charge]] = [[] for _ in records]
        for time, charge in zip(times, spend.charges, strict=True):
            charges[max(0, bisect_right(starts, time) - 1)].append(charge)
        costs = list(map(cost_of, charges))
    else:
        costs = _in_old_proportions(cost_of(spend.charges), records)
    for record, cost in zip(records, costs, strict=True):
        record.cost_usd, record.is_estimate, record.is_partial = cost.usd, cost.is_estimate, cost.is_partial


def _in_old_proportions(total: Cost, records: Sequence[RequestRecord]) -> list[Cost]:
    if total.usd is None:
        return [total] * len(records)
    weights = [record.cost_usd or 0 for record in records]
    if not any(weights):
        weights = [1] * len(records)
    per_weight = total.usd / sum(weights)
    return [Cost(per_weight * weight, is_estimate=True, is_partial=total.is_partial) for weight in weights]
