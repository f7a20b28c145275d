"""Sums tokens and cost by day, model, project or agent for the `usage` command, without importing NumPy."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.formatting import UNKNOWN
from codeagent_eval.monitor.totals import GroupTotals, Totals
from codeagent_eval.store import collections, database, sessions, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.usage import SpendLine

GROUPINGS = ("day", "model", "project", "agent")
_Line = tuple[Any, ...]
"""It holds a session's row and a `SpendLine`. There can be 100,000 of them, so they are not made into objects."""
_COLUMNS = {name: itemgetter(number) for number, name in enumerate(("row", *SpendLine._fields))}


class UsageReport(Struct):
    """Holds what the `usage` command prints. Its JSON is a public contract."""

    by: str
    totals: Totals
    rows: list[GroupTotals]


def usage_report(library: Path, collection: str, by: str) -> UsageReport:
    """Sums the sessions of `sessions --all`. Days are in local time, and each request counts on its own day."""
    with database.reading(library) as store:
        lacks_tokens = sessions.counted_rows(store, collections.find(store, collection))
        lines = usage.spend_values(store, lacks_tokens)
        keys = _group_keys(store, by, lines, lacks_tokens)
    groups: dict[str | None, list[_Line]] = defaultdict(list)
    for key, line in zip(keys, lines, strict=True):
        groups[key].append(line)
    lacking = {row for row, lacks in lacks_tokens.items() if lacks}
    rows = []
    for key, members in groups.items():
        totals = _totals(members, len(lacking.intersection(_column(members, "row"))) if lacking else 0)
        rows.append(GroupTotals(key=key, **structs.asdict(totals)))
    if by == "day":
        rows.sort(key=lambda group: group.key or "")
    else:
        rows.sort(key=lambda group: (-(group.cost_usd or 0), -group.tokens.total, group.key or ""))
    return UsageReport(by, _totals(lines, len(lacking)), rows)


def _group_keys(store: Store, by: str, lines: list[_Line], rows: Collection[int]) -> list[str | None]:
    """Returns the day, model, project or agent of each line."""
    if by == "day":
        return list(map(_local_day, _column(lines, "start")))
    if by == "model":
        return list(_column(lines, "model"))
    by_row = sessions.project_paths(store, rows) if by == "project" else sessions.agents(store, rows)
    return [by_row[row] for row in _column(lines, "row")]


def _local_day(timestamp: int | None) -> str | None:
    try:
        return None if timestamp is None else date.fromtimestamp(timestamp / 1000).isoformat()
    except (OverflowError, OSError, ValueError):
        return UNKNOWN


def _totals(lines: list[_Line], sessions_lacking_tokens: int) -> Totals:
    unpriced = list(compress(lines, [cost is None for cost in _column(lines, "cost")]))
    estimated = list(compress(lines, _column(lines, "is_estimate")))
    has_price = len(unpriced) < len(lines) or not (lines or sessions_lacking_tokens)
    return Totals(
        sessions=len(set(_column(lines, "row"))),
        requests=sum(_column(lines, "requests")),
        tokens=_tokens(lines),
        cost_usd=_cost(lines) if has_price else None,
        cost_is_estimate=bool(estimated),
        estimated_cost_usd=_cost(estimated),
        estimated_models=_models(estimated),
        unpriced_tokens=_tokens(unpriced).total if unpriced else 0,
        unpriced_models=_models(unpriced),
        sessions_lacking_tokens=sessions_lacking_tokens,
    )


def _column(lines: list[_Line], name: str) -> Iterator[Any]:
    return map(_COLUMNS[name], lines)


def _cost(lines: list[_Line]) -> float:
    return round(math.fsum(filter(None, _column(lines, "cost"))), 10)


def _models(lines: list[_Line]) -> list[str]:
    return sorted({model or "unknown" for model in _column(lines, "model")})


def _tokens(lines: list[_Line]) -> Tokens:
    return Tokens(*(sum(_column(lines, name)) for name in ("input", "output", "cache_read", "cache_write")))
