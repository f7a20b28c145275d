"""Works out the Overview of a period and a project, and finds the sessions behind its figures. It needs no NumPy."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.confidence import Z_95
from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.overview import (
    CostlyRequest,
    Measure,
    OpenSession,
    Overview,
    Performer,
    PeriodFigures,
    Share,
    Trend,
    Trends,
)
from codeagent_eval.core.model.request_records import FixChain, RequestSums, TimeRange
from codeagent_eval.core.model.summary import WAITING_TIMEOUT_MS, Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.projects import belongs_to
from codeagent_eval.monitor.periods import WIDENING_PERIODS, Period, named_period
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.store import collections, database
from codeagent_eval.store.overview import FateGroup, OverviewQueries, RequestGroup

_COSTLIEST_SHOWN = 3
_ENOUGH_SESSIONS = 20
_FEWEST_SESSIONS_FOR_A_TREND = 5
_SMALLEST_CHANGE_IN_SPEND = 0.05
_Group = RequestGroup | FateGroup


class OverviewFilter(Struct, frozen=True, kw_only=True):
    """Says what an Overview is of. A filter that is `None` lets everything through."""

    period: Period | None = None
    project: str | None = None
    """This is a path or a name, as the list's `--project` takes it."""
    is_exact: bool = False
    """If this is set, `project` is the path of one project, and the projects in its subfolders are left out."""

    def has_place(self, folder: str | None, repository: str | None) -> bool:
        if self.project is None:
            return True
        return (repository or folder) == self.project if self.is_exact else belongs_to(folder, repository, self.project)

    def has_session(self, summary: Summary) -> bool:
        """Tells whether the session was active in the period, and is in the project."""
        times = _times(self.period)
        is_active = not times or ((summary.ended_at or 0) >= times.since and (summary.started_at or 0) < times.until)
        return is_active and self.has_place(summary.project, summary.repository)


class Evidence(Struct, frozen=True):
    """Names a figure, so that its sessions can be found. A model of "" stands for an unknown one."""

    measure: Measure | None = None
    """With `None`, it stands for all the period's sessions."""
    model: str | None = None
    agent: str | None = None


class _PeriodSums:
    """Holds what the library says of one period."""

    def __init__(self, queries: OverviewQueries, period: Period | None) -> None:
        times = _times(period)
        self.requests = list(queries.requests(times))
        self.fates = queries.fates(times)
        self.total = _added(group.sums for group in self.requests)
        self.figures = PeriodFigures(
            since=period.first if period else None,
            until=period.last if period else None,
            sessions=queries.session_count(times),
            requests=self.total.requests,
            spend=queries.spend(times),
            first_try=Share.counted(self.total.worked, self.total.first_tries),
            rework=self.total.rework_cost,
            rework_requests=self.total.rework_requests,
            rework_ms=self.total.rework_ms,
            shipped=_share_with(self.fates, Fate.SHIPPED),
        )


def overview_of(library: Path, collection: str, chosen: OverviewFilter) -> Overview:
    """Returns the Overview without its lessons."""
    with _querying(library, collection, chosen) as queries:
        now = _PeriodSums(queries, chosen.period)
        before = _PeriodSums(queries, chosen.period.previous) if chosen.period else None
        costliest = queries.costliest_rework(_times(chosen.period), _COSTLIEST_SHOWN)
        summaries = queries.summaries([row for row, _ in costliest])
        recent = queries.open_since(now_ms() - WAITING_TIMEOUT_MS)
    recent.sort(key=lambda pair: pair[0].updated_at or 0, reverse=True)
    return Overview(
        project=chosen.project,
        period=now.figures,
        before=before.figures if before else None,
        trends=_trends(now, before) if before else Trends(),
        costliest=[_costly_request(summaries[row], chain) for row, chain in costliest],
        models=_performers(now, lambda group: group.model, lambda model: one_line(model) or tr("Unknown")),
        agents=_performers(now, lambda group: group.agent, agent_name),
        waiting=[_open_session(summary, step_id) for summary, step_id in recent if summary.is_waiting],
        running=[_open_session(summary, step_id) for summary, step_id in recent if summary.is_running],
    )


def period_with_data(library: Path, collection: str, chosen: OverviewFilter) -> str | None:
    """Returns the name of the shortest usual period that holds enough sessions, or all of them. `None` is all time."""
    with _querying(library, collection, chosen) as queries:
        wanted = min(queries.session_count(None), _ENOUGH_SESSIONS)
        counts = ((name, queries.session_count(_times(named_period(name)))) for name in WIDENING_PERIODS)
        return next((name for name, count in counts if count >= wanted), None)


def sessions_behind(library: Path, collection: str, chosen: OverviewFilter, evidence: Evidence) -> list[str]:
    """Returns the ids of the sessions behind a figure, starting with those that add most to it or went worst."""
    times = _times(chosen.period)
    with _querying(library, collection, chosen) as queries:
        if evidence.model is not None or evidence.agent or evidence.measure in (Measure.FIRST_TRY, Measure.REWORK):
            rows = _rows_by_requests(queries.requests(times, by_session=True), evidence)
        elif evidence.measure is Measure.SPEND:
            rows = queries.rows_by_spend(times)
        elif evidence.measure is Measure.SHIPPED:
            rows = queries.rows_by_fate(times)
        else:
            rows = queries.active_rows(times)
        return queries.session_ids(rows)


@contextmanager
def _querying(library: Path, collection: str, chosen: OverviewFilter) -> Iterator[OverviewQueries]:
    with database.reading(library) as store:
        in_project = None if chosen.project is None else chosen.has_place
        yield OverviewQueries(store, collections.find(store, collection), in_project)


def _times(period: Period | None) -> TimeRange | None:
    return TimeRange(period.since, period.until) if period else None


def _added(parts: Iterable[RequestSums]) -> RequestSums:
    return RequestSums(*map(sum, zip(*map(structs.astuple, parts), strict=True)))


def _share_with(groups: list[FateGroup], *fates: Fate) -> Share:
    matching = sum(group.sessions for group in groups if group.fate in fates)
    return Share.counted(matching, sum(group.sessions for group in groups))


def _rows_by_requests(groups: Iterable[RequestGroup], evidence: Evidence) -> list[int]:
    misses: Counter[int] = Counter()
    rework_usd: dict[int, float] = defaultdict(float)
    for row, agent, model, sums in groups:
        counts = {Measure.FIRST_TRY: sums.first_tries, Measure.REWORK: sums.rework_requests, None: 1}
        if row and counts.get(evidence.measure) and evidence.model in (None, model) and evidence.agent in (None, agent):
            misses[row] += sums.first_tries - sums.worked
            rework_usd[row] += sums.rework_usd
    if evidence.measure is Measure.REWORK:
        return sorted(misses, key=lambda row: -rework_usd[row])
    return sorted(misses, key=lambda row: (-misses[row], -rework_usd[row]))


def _trends(now: _PeriodSums, before: _PeriodSums) -> Trends:
    has_enough = min(now.figures.sessions, before.figures.sessions) >= _FEWEST_SESSIONS_FOR_A_TREND
    spend_margin = _SMALLEST_CHANGE_IN_SPEND * ((before.figures.spend and before.figures.spend.usd) or 0)
    # Fixes come by chance and at any cost, so the variance of their total is the sum of their squares.
    rework_margin = Z_95 * math.sqrt(now.total.rework_squares + before.total.rework_squares)
    # Recent work has had less time to ship, so a fall counts only if it would hold once all that is pending had.
    shipped_at_best = _share_with(now.fates, Fate.SHIPPED, Fate.COMMITTED, Fate.UNCOMMITTED)
    first_try = now.figures.first_try
    return Trends(
        spend=_cost_trend(now.figures.spend, before.figures.spend, spend_margin) if has_enough else None,
        first_try=_share_trend(first_try, first_try, before.figures.first_try),
        rework=_cost_trend(now.figures.rework, before.figures.rework, rework_margin) if has_enough else None,
        shipped=_share_trend(now.figures.shipped, shipped_at_best, before.figures.shipped),
    )


def _cost_trend(now: Cost | None, before: Cost | None, margin: float) -> Trend | None:
    """Returns the direction of a change that exceeds the margin. The lower cost must be wholly priced."""
    if now is None or before is None or now.usd is None or before.usd is None:
        return None
    if now.usd - before.usd > margin and not before.is_partial:
        return Trend.UP
    return Trend.DOWN if before.usd - now.usd > margin and not now.is_partial else None


def _share_trend(now: Share, now_at_best: Share, before: Share) -> Trend | None:
    if now.is_clearly_above(before):
        return Trend.UP
    return Trend.DOWN if before.is_clearly_above(now_at_best) else None


def _performers(period: _PeriodSums, key_of: Callable[[_Group], str], name_of: Callable[[str], str]) -> list[Performer]:
    """Returns a row for each model or agent, the most used first."""
    parts: dict[str, list[RequestSums]] = defaultdict(list)
    fates: dict[str, list[FateGroup]] = defaultdict(list)
    for group in period.requests:
        parts[key_of(group)].append(group.sums)
    for fate_group in period.fates:
        fates[key_of(fate_group)].append(fate_group)
    totals = {key: _added(parts[key]) for key in {*parts, *fates}}
    rates = {key: Share.counted(sums.worked, sums.first_tries) for key, sums in totals.items()}
    keys = sorted(totals, key=lambda key: (-totals[key].requests, key))
    return [
        Performer(
            key=key or None,
            name=name_of(key),
            requests=totals[key].requests,
            first_try=rates[key],
            shipped=_share_with(fates[key], Fate.SHIPPED),
            rework=totals[key].rework_cost,
            accepted=totals[key].accepted,
            cost_per_accepted=_cost_per_accepted(totals[key]),
            ahead_of=[other for other in keys if key and other and rates[key].is_clearly_above(rates[other])],
        )
        for key in keys
    ]


def _cost_per_accepted(sums: RequestSums) -> Cost | None:
    if not sums.accepted:
        return None
    return Cost.of_sum(sums.attempts_usd / sums.accepted, sums.attempts_estimates, sums.attempts_unpriced)


def _costly_request(summary: Summary, chain: FixChain) -> CostlyRequest:
    request = chain.first
    durations = [fix.duration_ms for fix in chain.fixes if fix.duration_ms is not None]
    return CostlyRequest(
        session_id=summary.id,
        project=summary.project_name,
        model=request.model,
        number=request.number,
        started_at=request.at,
        steps=[step for step, _ in request.steps],
        step_ids=[step_id for _, step_id in request.steps],
        prompt=request.prompt,
        complaint=request.complaint,
        fixes=len(chain.fixes),
        cost=chain.fix_cost,
        duration_ms=sum(durations) if durations else None,
    )


def _open_session(summary: Summary, last_step_id: str | None) -> OpenSession:
    return OpenSession(
        session_id=summary.id,
        title=summary.display_title,
        project=summary.project_name,
        agent_name=agent_name(summary.agent),
        updated_at=summary.updated_at,
        last_step_id=last_step_id,
        waiting_for=summary.waiting_for,
        current_action=summary.current_action,
        context_tokens=summary.context_tokens,
        cost=summary.cost if summary.tokens else None,
    )
