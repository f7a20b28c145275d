"""Sums tokens and cost by day, model, project or agent for the `usage` command, without importing NumPy."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.monitor.totals import GroupTotals, Totals
from codeagent_eval.store import collections, database, sessions, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.usage import SpendLine

GROUPINGS = ("day", "model", "project", "agent")
_COLUMNS = ("row", *SpendLine._fields)
_ROW, _START, _MODEL = map(_COLUMNS.index, ("row", "start", "model"))
_Line = tuple[Any, ...]
"""It holds the `_COLUMNS`. There can be 100,000 of them, so they are summed by column and not made into objects."""
_Columns = dict[str, tuple[Any, ...]]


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
        totals = _totals(members, len(lacking.intersection(line[_ROW] for line in members)) if lacking else 0)
        rows.append(GroupTotals(key=key, **structs.asdict(totals)))
    if by == "day":
        rows.sort(key=lambda group: group.key or "")
    else:
        rows.sort(key=lambda group: (-(group.cost_usd or 0), -group.tokens.total, group.key or ""))
    return UsageReport(by, _totals(lines, len(lacking)), rows)


def _group_keys(store: Store, by: str, lines: list[_Line], rows: Collection[int]) -> list[str | None]:
    """Returns the day, model, project or agent of each line."""
    if by == "day":
        day_of = cache(lambda start: None if start is None else local_time(start, "%Y-%m-%d"))
        return [day_of(line[_START]) for line in lines]
    if by == "model":
        return [line[_MODEL] for line in lines]
    by_row = sessions.project_paths(store, rows) if by == "project" else sessions.agents(store, rows)
    return [by_row[line[_ROW]] for line in lines]


def _totals(lines: list[_Line], sessions_lacking_tokens: int) -> Totals:
    every = _columns(lines)
    unpriced = _columns(compress(lines, [cost is None for cost in every["cost"]]))
    estimated = _columns(compress(lines, every["is_estimate"]))
    has_price = len(unpriced["row"]) < len(lines) or not (lines or sessions_lacking_tokens)
    return Totals(
        sessions=len(set(every["row"])),
        requests=sum(every["requests"]),
        tokens=_tokens(every),
        cost_usd=_cost(every) if has_price else None,
        cost_is_estimate=bool(estimated["row"]),
        estimated_cost_usd=_cost(estimated),
        estimated_models=_models(estimated),
        unpriced_tokens=_tokens(unpriced).total,
        unpriced_models=_models(unpriced),
        sessions_lacking_tokens=sessions_lacking_tokens,
    )


def _columns(lines: Iterable[_Line]) -> _Columns:
    """Returns the values of each column by its name. With no lines, each is empty."""
    return defaultdict(tuple, zip(_COLUMNS, zip(*lines, strict=True), strict=False))


def _cost(columns: _Columns) -> float:
    return round(math.fsum(filter(None, columns["cost"])), 10)


def _models(columns: _Columns) -> list[str]:
    return sorted({model or "unknown" for model in columns["model"]})


def _tokens(columns: _Columns) -> Tokens:
    return Tokens(*(sum(columns[name]) for name in ("input", "output", "cache_read", "cache_write")))
