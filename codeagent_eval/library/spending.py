"""Sums of tokens and cost, by day, model, project or agent."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Listing, Tokens, Usage
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, sessions, usage
from codeagent_eval.store.usage import QUARTER_HOUR_MS, SpendLine

GROUPINGS: dict[str, Callable[[Summary, SpendLine], str | None]] = {
    "day": lambda _, line: None if line.start is None else local_time(line.start, "%Y-%m-%d"),
    "model": lambda _, line: line.model,
    "project": lambda summary, _: summary.project,
    "agent": lambda summary, _: summary.agent,
}
_LineKey = tuple[int | None, str | None, bool, bool]
"""The quarter of an hour, the model, whether it has a cost, and whether that is an estimate."""


class Totals(Struct, kw_only=True, rename="camel"):
    sessions: int
    requests: int
    tokens: Tokens
    cost_usd: float | None
    """Of the requests that have a price. `None` if there are requests, and none has."""
    cost_is_estimate: bool
    estimated_cost_usd: float
    """The part of `cost_usd` that is estimated."""
    estimated_models: list[str]
    unpriced_tokens: int
    unpriced_models: list[str]

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.cost_is_estimate, bool(self.unpriced_tokens))


class Group(Totals, kw_only=True):
    key: str | None


class UsageReport(Struct):
    by: str
    totals: Totals
    rows: list[Group]


def spend_lines(records: Sequence[Usage], spend: Spend, otherwise_at: int | None) -> list[SpendLine]:
    """One session's requests, summed for the library. A request with no time is put at `otherwise_at`."""
    groups: dict[_LineKey, list[tuple[Tokens, float, float, float]]] = defaultdict(list)
    for record, (cost, saving, estimate) in zip(records, spend.charges, strict=True):
        at = record.timestamp or otherwise_at
        key = (at and at - at % QUARTER_HOUR_MS, record.model, cost is not None, estimate is not None)
        groups[key].append((record.tokens, cost or 0, saving, 0 if record.is_aside else cost or 0))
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


def report(library_ref: LibraryRef, by: str) -> UsageReport:
    """Covers the sessions of `sessions --all`. Days are the user's own, and split a session by request."""
    with database.reading(library_ref.path) as store:
        every = sessions.summaries(store, collections.find(store, library_ref.collection))
        summaries = {row: each for row, each in every.items() if each.listing is not Listing.DELETED}
        lines = usage.spend_lines(store, summaries)
    groups: dict[str | None, list[tuple[int, SpendLine]]] = defaultdict(list)
    for row, line in lines:
        groups[GROUPINGS[by](summaries[row], line)].append((row, line))
    rows = [Group(key=key, **_totals(members)) for key, members in groups.items()]
    if by == "day":
        rows.sort(key=lambda group: group.key or "")
    else:
        rows.sort(key=lambda group: (-(group.cost_usd or 0), -group.tokens.total, group.key or ""))
    return UsageReport(by, Totals(**_totals(lines)), rows)


def _totals(members: list[tuple[int, SpendLine]]) -> dict[str, Any]:
    lines = [line for _, line in members]
    unpriced = [line for line in lines if line.cost is None]
    estimated = [line for line in lines if line.is_estimate]
    has_price = len(unpriced) < len(lines) or not lines
    return {
        "sessions": len({row for row, _ in members}),
        "requests": sum(line.requests for line in lines),
        "tokens": _tokens(lines),
        "cost_usd": round(math.fsum(line.cost or 0 for line in lines), 10) if has_price else None,
        "cost_is_estimate": bool(estimated),
        "estimated_cost_usd": round(math.fsum(line.cost or 0 for line in estimated), 10),
        "estimated_models": sorted({line.model or "unknown" for line in estimated}),
        "unpriced_tokens": _tokens(unpriced).total,
        "unpriced_models": sorted({line.model or "unknown" for line in unpriced}),
    }


def _tokens(lines: list[SpendLine]) -> Tokens:
    buckets = ((line.input, line.output, line.cache_read, line.cache_write) for line in lines)
    return Tokens(*map(sum, zip(*buckets, strict=True)))
