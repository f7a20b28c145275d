"""Sums tokens and cost by day, model, project or agent for the `usage` command, without importing NumPy."""

import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, structs

from codeagent_eval.core.model.session import Listing, Tokens
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.monitor.totals import GroupTotals, Totals
from codeagent_eval.store import collections, database, sessions, usage
from codeagent_eval.store.usage import SpendLine

GROUPINGS: dict[str, Callable[[Summary, SpendLine], str | None]] = {
    "day": lambda _, line: None if line.start is None else local_time(line.start, "%Y-%m-%d"),
    "model": lambda _, line: line.model,
    "project": lambda summary, _: summary.project_path,
    "agent": lambda summary, _: summary.agent,
}


class UsageReport(Struct):
    """Holds what the `usage` command prints. Its JSON is a public contract."""

    by: str
    totals: Totals
    rows: list[GroupTotals]


def usage_report(library: Path, collection: str, by: str) -> UsageReport:
    """Sums the sessions of `sessions --all`. Days are in local time, and each request counts on its own day."""
    with database.reading(library) as store:
        stored = sessions.summaries(store, collections.find(store, collection))
        summaries = {row: summary for row, summary in stored.items() if summary.listing is not Listing.DELETED}
        lines = usage.spend_lines(store, summaries)
    groups: dict[str | None, list[tuple[int, SpendLine]]] = defaultdict(list)
    for row, line in lines:
        groups[GROUPINGS[by](summaries[row], line)].append((row, line))
    lacking = {row for row, summary in summaries.items() if summary.lacks_tokens}
    rows = [
        GroupTotals(key=key, **structs.asdict(_totals(members, len(lacking.intersection(row for row, _ in members)))))
        for key, members in groups.items()
    ]
    if by == "day":
        rows.sort(key=lambda group: group.key or "")
    else:
        rows.sort(key=lambda group: (-(group.cost_usd or 0), -group.tokens.total, group.key or ""))
    return UsageReport(by, _totals(lines, len(lacking)), rows)


def _totals(members: list[tuple[int, SpendLine]], sessions_lacking_tokens: int) -> Totals:
    lines = [line for _, line in members]
    unpriced = [line for line in lines if line.cost is None]
    estimated = [line for line in lines if line.is_estimate]
    has_price = len(unpriced) < len(lines) or not (lines or sessions_lacking_tokens)
    return Totals(
        sessions=len({row for row, _ in members}),
        requests=sum(line.requests for line in lines),
        tokens=_tokens(lines),
        cost_usd=_cost(lines) if has_price else None,
        cost_is_estimate=bool(estimated),
        estimated_cost_usd=_cost(estimated),
        estimated_models=_models(estimated),
        unpriced_tokens=_tokens(unpriced).total,
        unpriced_models=_models(unpriced),
        sessions_lacking_tokens=sessions_lacking_tokens,
    )


def _cost(lines: list[SpendLine]) -> float:
    return round(math.fsum(line.cost or 0 for line in lines), 10)


def _models(lines: list[SpendLine]) -> list[str]:
    return sorted({line.model or "unknown" for line in lines})


def _tokens(lines: list[SpendLine]) -> Tokens:
    buckets = ((line.input, line.output, line.cache_read, line.cache_write) for line in lines)
    return Tokens(*map(sum, zip(*buckets, strict=True)))
