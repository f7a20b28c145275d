"""Tokens and cost over time, and by model, project or agent."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import PlanLimit, Tokens
from codeagent_eval.monitor.selection import Lead, SelectedData, Timeline, session_count
from codeagent_eval.monitor.snapshot import Table

OTHERS = "\0others"
"""The key of the series that holds all but the largest. No name can be this."""
_MOST_SERIES = 6


class Share(NamedTuple):
    key: str
    sessions: int
    requests: int
    tokens: Tokens
    cost_usd: float | None
    """Of the requests that have a price. `None` if there are requests, and none has."""
    unpriced_tokens: int
    saved_usd: float | None
    cost_before: float | None
    """In as many days before the period, if there is one."""
    lead: Lead
    dearest_usd: float | None
    """The cost of its dearest step. `None` if no step has a price."""
    to_dearest: Lead
    estimated_usd: float
    """The part of `cost_usd` that is estimated."""
    is_dearest_estimated: bool

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.estimated_usd > 0, bool(self.unpriced_tokens))

    @property
    def cache_hit_rate(self) -> float | None:
        """The percentage of all prompt tokens that were read from the cache."""
        return 100 * self.tokens.cache_read / self.tokens.prompt if self.tokens.prompt else None


class Limit(NamedTuple):
    agent: str
    session_id: str
    reading: PlanLimit


class SpendReport(NamedTuple):
    total: Share
    shares: list[Share]
    timeline: Timeline
    unpriced_models: list[str]
    limits: list[Limit]
    estimated_models: list[str]


def spend_report(cut: SelectedData, by: str, measure: str) -> SpendReport:
    lines, period = _lines(cut, by), cut.selection.period
    before: dict[str, float] | None = None
    if period:
        earlier = _lines(SelectedData(cut.snapshot, structs.replace(cut.selection, period=period.previous)), by)
        before = dict(zip(cut.snapshot.words, np.bincount(earlier["key"], earlier["cost"]).tolist(), strict=False))
    shares = [
        _share(cut, key, rows, measure, None if before is None else before.get(key, 0))
        for key, rows in cut.groups(lines, "key")
    ]
    shares.sort(key=lambda each: (-(each.cost_usd or 0) if measure == "cost" else 0, -each.tokens.total, each.key))
    return SpendReport(
        _share(cut, "", lines, measure, None if before is None else sum(before.values())),
        shares,
        _timeline(cut, lines, shares, measure),
        sorted(cut.names(np.unique(lines["model"][~lines["priced"]]))),
        _limits(cut),
        sorted(cut.names(np.unique(lines["model"][lines["estimated_cost"] > 0]))),
    )


def priced_cost(lines: Table) -> float | None:
    return round(float(lines["cost"].sum()), 10) if lines["priced"].any() or not lines["priced"].size else None


def _lines(cut: SelectedData, by: str) -> Table:
    lines = cut.of(cut.snapshot.spend)
    return lines | {"key": lines[by] if by in lines else cut.snapshot.sessions[by][lines["session"]]}


def _share(cut: SelectedData, key: str, lines: Table, measure: str, cost_before: float | None) -> Share:
    cost = priced_cost(lines)
    return Share(
        key,
        session_count(lines),
        int(lines["requests"].sum()),
        Tokens(*(int(lines[name].sum()) for name in Tokens.__struct_fields__)),
        cost,
        int(lines["tokens"][~lines["priced"]].sum()),
        None if cost is None else round(float(lines["saved"].sum()), 10),
        cost_before,
        cut.lead(lines, measure),
        float(lines["dearest"].max(initial=0)) or None,
        cut.lead_by_peak(lines, "dearest"),
        round(float(lines["estimated_cost"].sum()), 10),
        bool(lines["dearest"].size and lines["estimated_cost"][lines["dearest"].argmax()]),
    )


def _timeline(cut: SelectedData, lines: Table, shares: list[Share], measure: str) -> Timeline:
    keys = [each.key for each in shares if measure == "tokens" or each.cost_usd]
    if len(keys) > _MOST_SERIES:
        keys = [*keys[: _MOST_SERIES - 1], OTHERS]
    positions = np.full(len(cut.snapshot.words), len(keys) - 1 if OTHERS in keys else -1)
    for position, key in enumerate(keys):
        if key != OTHERS:
            positions[cut.snapshot.words[key]] = position
    series = positions[lines["key"]]
    drawn = {name: lines[name][series >= 0] for name in ("session", "at", measure)}
    return cut.timeline(drawn, keys, series[series >= 0], measure)


def _limits(cut: SelectedData) -> list[Limit]:
    """The latest reading of each window. A plan belongs to an account, so only the agent's filter applies."""
    latest: dict[tuple[str, str], Limit] = {}
    for summary, reading in sorted(cut.snapshot.plan_limits, key=lambda each: each[1].timestamp):
        if cut.selection.agent in (None, summary.agent):
            latest[summary.agent, reading.name] = Limit(summary.agent, summary.id, reading)
    return sorted(latest.values(), key=lambda each: (each.agent, each.reading.window_minutes or 0, each.reading.name))
