"""Sums a session's model requests into the lines that the library stores for reports on spend."""

import math
from collections import defaultdict
from collections.abc import Sequence

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.store.usage import QUARTER_HOUR_MS, SpendLine

_LineKey = tuple[int | None, str | None, bool, bool]
"""It holds the quarter of an hour, the model, whether there is a cost, and whether that is an estimate."""


def spend_lines(records: Sequence[Usage], spend: Spend, otherwise_at: int | None) -> list[SpendLine]:
    """Returns one session's requests, summed for the library. A request with no time is put at `otherwise_at`."""
    groups: dict[_LineKey, list[tuple[Tokens, float, float, float]]] = defaultdict(list)
    for record, charge in zip(records, spend.charges, strict=True):
        cost = charge.usd
        at = record.timestamp or otherwise_at
        key = (at and at - at % QUARTER_HOUR_MS, record.model, cost is not None, charge.estimate is not None)
        groups[key].append((record.tokens, cost or 0, charge.saving, 0 if record.is_aside else cost or 0))
    lines = []
    for (start, model, is_priced, is_estimate), members in groups.items():
        tokens, costs, savings, of_steps = zip(*members, strict=True)
        total = Tokens.sum(tokens)
        counts = (total.input, total.output, total.cache_read, total.cache_write)
        cost = math.fsum(costs) if is_priced else None
        lines.append(
            SpendLine(start, model, len(members), *counts, cost, math.fsum(savings), max(of_steps), is_estimate)
        )
    return lines
