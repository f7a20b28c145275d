"""Reports tokens and cost over time, and by model, project or agent."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.session import PlanLimit, Tokens
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, Timeline, session_count
from codeagent_eval.monitor.snapshot import Array, Table
from codeagent_eval.monitor.totals import Totals

OTHERS = "\0others"
"""This is the key of the series that sums all the smaller ones. No real name can equal it."""
_MAX_SERIES = 6


class SpendRow(Totals, kw_only=True):
    """Holds the totals of one row in the Monitor's table of spend, and what the table shows beside them.

    An empty `key` or model name means that the log does not give it.
    """

    key: str
    saved_usd: float | None
    """This is what the prompt cache saved, less what writing to it cost."""
    cost_before: float | None
    """This is the cost in the previous period of the same length, if a period is selected."""
    find_sessions: SessionLookup
    top_step_usd: float | None
    """This is the cost of the most expensive step, or `None` if no step has a price."""
    find_by_top_step: SessionLookup
    is_top_step_estimated: bool


class Limit(NamedTuple):
    agent: str
    session_id: str
    reading: PlanLimit


class SpendReport(NamedTuple):
    total: SpendRow
    rows: list[SpendRow]
    timeline: Timeline
    limits: list[Limit]


def spend_report(data: SelectedData, by: str, measure: str) -> SpendReport:
    lines = _lines(data, by)
    period = data.selection.period
    before: dict[str, float] | None = None
    if period:
        earlier = _lines(SelectedData(data.snapshot, structs.replace(data.selection, period=period.previous)), by)
        before = dict(
            zip(data.snapshot.name_codes, np.bincount(earlier["key"], earlier["cost"]).tolist(), strict=False)
        )
    lacks_tokens = data.snapshot.lacks_tokens
    rows = [
        _row(
            data,
            key,
            group,
            measure,
            None if before is None else before.get(key, 0),
            lacks_tokens[np.unique(group["session"])],
        )
        for key, group in data.groups(lines, "key")
    ]
    rows.sort(key=lambda row: (-(row.cost_usd or 0) if measure == "cost" else 0, -row.tokens.total, row.key))
    # A session that logs no tokens has no lines, so it is found by when it ended.
    selected = np.union1d(lines["session"], data.of(data.snapshot.sessions)["session"])
    return SpendReport(
        _row(data, "", lines, measure, None if before is None else sum(before.values()), lacks_tokens[selected]),
        rows,
        _timeline(data, lines, rows, measure),
        _limits(data),
    )


def priced_cost(lines: Table) -> float | None:
    return round(float(lines["cost"].sum()), 10) if lines["priced"].any() or not lines["priced"].size else None


def _lines(data: SelectedData, by: str) -> Table:
    lines = data.of(data.snapshot.spend)
    return lines | {"key": lines[by] if by in lines else data.snapshot.sessions[by][lines["session"]]}


def _row(
    data: SelectedData, key: str, lines: Table, measure: str, cost_before: float | None, lacks_tokens: Array
) -> SpendRow:
    lacking = int(lacks_tokens.sum())
    cost = None if lacking and not lines["cost"].size else priced_cost(lines)
    estimated_cost = round(float(lines["estimated_cost"].sum()), 10)
    is_unpriced = ~lines["priced"]
    top_steps = lines["dearest"]  # The library's column for the cost of a line's most expensive step.
    return SpendRow(
        key=key,
        sessions=session_count(lines),
        requests=int(lines["requests"].sum()),
        tokens=Tokens(*(int(lines[name].sum()) for name in Tokens.__struct_fields__)),
        cost_usd=cost,
        cost_is_estimate=estimated_cost > 0,
        estimated_cost_usd=estimated_cost,
        estimated_models=_distinct_names(data, lines["model"][lines["estimated_cost"] > 0]),
        unpriced_tokens=int(lines["tokens"][is_unpriced].sum()),
        unpriced_models=_distinct_names(data, lines["model"][is_unpriced]),
        sessions_lacking_tokens=lacking,
        saved_usd=None if cost is None else round(float(lines["saved"].sum()), 10),
        cost_before=cost_before,
        find_sessions=data.lookup(lines, measure),
        top_step_usd=float(top_steps.max(initial=0)) or None,
        find_by_top_step=data.lookup_by_peak(lines, "dearest"),
        is_top_step_estimated=bool(top_steps.size and lines["estimated_cost"][top_steps.argmax()]),
    )


def _distinct_names(data: SelectedData, codes: Array) -> list[str]:
    return sorted(data.names(np.unique(codes))) if codes.size else []


def _timeline(data: SelectedData, lines: Table, rows: list[SpendRow], measure: str) -> Timeline:
    keys = [row.key for row in rows if measure == "tokens" or row.cost_usd]
    if len(keys) > _MAX_SERIES:
        keys = [*keys[: _MAX_SERIES - 1], OTHERS]
    positions = np.full(len(data.snapshot.name_codes), len(keys) - 1 if OTHERS in keys else -1)
    for position, key in enumerate(keys):
        if key != OTHERS:
            positions[data.snapshot.name_codes[key]] = position
    series = positions[lines["key"]]
    drawn = {name: lines[name][series >= 0] for name in ("session", "at", measure)}
    return data.timeline(drawn, keys, series[series >= 0], measure)


def _limits(data: SelectedData) -> list[Limit]:
    """Returns the latest reading of each plan limit. A plan belongs to an account, so only the agent filter applies."""
    latest: dict[tuple[str, str], Limit] = {}
    for summary, reading in sorted(data.snapshot.plan_limits, key=lambda pair: pair[1].timestamp):
        if data.selection.agent in (None, summary.agent):
            latest[summary.agent, reading.name] = Limit(summary.agent, summary.id, reading)
    return sorted(
        latest.values(), key=lambda limit: (limit.agent, limit.reading.window_minutes or 0, limit.reading.name)
    )
