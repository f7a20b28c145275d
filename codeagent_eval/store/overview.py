"""Sums spend, requests and fates for the Overview. It reads narrow tables, and only a few sessions' summaries."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from peewee import SQL, fn

from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.request_records import FixChain, RequestSums, TimeRange, reworked_chains, sums_by_model
from codeagent_eval.core.model.summary import Summary, redundant_copies
from codeagent_eval.store import request_records, sessions
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import PlaceRow, RequestSumsRow, SessionFactsRow, SessionRow, SpendRow

KNOWN_FATES = [fate for fate in Fate if fate not in (Fate.UNKNOWN, Fate.NO_CHANGES)]
ProjectTest = Callable[[str, str | None], bool]
"""It is given a session's folder and its repository."""
_FACTS = SessionFactsRow
_SUMS = RequestSumsRow
_BY_A_PERSON = ~_FACTS.is_subagent  # A sub-agent's requests are another agent's, and its work is its parent's.


class RequestGroup(NamedTuple):
    """Holds the sums of one agent's requests to one model, in one session or in all."""

    row: int | None
    agent: str
    model: str
    sums: RequestSums


class FateGroup(NamedTuple):
    agent: str
    model: str
    fate: Fate
    sessions: int


class OverviewQueries:
    """Answers for the sessions of `sessions --all`, or of one project. A period of `None` is all time."""

    def __init__(self, store: Store, collection: int, in_project: ProjectTest | None = None) -> None:
        self._store = store
        self._collection = collection
        self._counted = [_FACTS.collection == collection, _FACTS.is_counted]
        if left_out := [*sessions.outranked_rows(store, collection), *self._redundant_rows()]:
            self._counted.append(_FACTS.session.not_in(listed(left_out)))
        if in_project:
            self._counted.append(_FACTS.session.in_(listed(self._rows_of(in_project))))

    def session_count(self, period: TimeRange | None) -> int:
        """Counts the sessions that were active in the period."""
        query = _FACTS.select(fn.count(SQL("*"))).where(*self._counted, _BY_A_PERSON, *_active_in(period))
        return int(self._store.rows(query)[0][0])

    def active_rows(self, period: TimeRange | None) -> list[int]:
        query = _FACTS.select(_FACTS.session).where(*self._counted, _BY_A_PERSON, *_active_in(period))
        return [row for (row,) in self._store.rows(query.order_by(_FACTS.ended_at.desc()))]

    def spend(self, period: TimeRange | None) -> Cost | None:
        """Returns `None` if no usage was recorded."""
        totals = (fn.count(SQL("*")), fn.count(SpendRow.cost), fn.total(SpendRow.cost), fn.total(SpendRow.is_estimate))
        ((lines, priced, usd, estimates),) = self._store.rows(self._spend_lines(period, *totals))
        lacking = _FACTS.select(_FACTS.session).where(_FACTS.lacks_tokens, *self._counted, *_active_in(period))
        uncounted = lines - priced + len(self._store.rows(lacking.limit(1)))
        return Cost.of_sum(usd, estimates, uncounted) if lines else None

    def rows_by_spend(self, period: TimeRange | None) -> list[int]:
        query = self._spend_lines(period, SpendRow.session).group_by(SpendRow.session)
        return [row for (row,) in self._store.rows(query.order_by(fn.total(SpendRow.cost).desc()))]

    def requests(self, period: TimeRange | None, *, by_session: bool = False) -> Iterator[RequestGroup]:
        """Yields the sums of the requests that began in the period. One agent and model can have several groups."""
        keys = [*([_SUMS.session] if by_session else []), _FACTS.agent, _SUMS.model]
        totals = [fn.sum(column) for column in request_records.SUM_COLUMNS]
        query = self._sums(*totals, _SUMS.session, _FACTS.agent, _SUMS.model).where(*_wholly_in(period))
        for *values, row, agent, model in self._store.rows(query.group_by(*keys)):
            yield RequestGroup(row if by_session else None, agent, model, RequestSums(*values))
        agents = self._crossing(period)
        for row, records in request_records.load(self._store, agents).items():
            for model, sums in sums_by_model(records, period).items():
                yield RequestGroup(row, agents[row], model or "", sums)

    def fates(self, period: TimeRange | None) -> list[FateGroup]:
        """Counts the sessions that ended in the period, and whose fate is known."""
        keys = (_FACTS.agent, _SUMS.model, _FACTS.fate)
        found = self._store.rows(self._with_known_fate(period, *keys, fn.count(SQL("*"))).group_by(*keys))
        return [FateGroup(agent, model, Fate(fate), count) for agent, model, fate, count in found]

    def rows_by_fate(self, period: TimeRange | None) -> list[int]:
        """Returns the sessions that `fates` counts. Those that did not ship come first."""
        query = self._with_known_fate(period, _FACTS.session)
        return [row for (row,) in self._store.rows(query.order_by(_FACTS.fate == Fate.SHIPPED, _FACTS.ended_at.desc()))]

    def costliest_rework(self, period: TimeRange | None, limit: int) -> list[tuple[int, FixChain]]:
        """Returns the chains whose fixes cost most in the period, each with its session's row."""
        query = self._sums(_SUMS.session).where(_SUMS.costliest_rework.is_null(False), *_wholly_in(period))
        leaders = self._store.rows(query.order_by(_SUMS.costliest_rework.desc(), _SUMS.last_at.desc()).limit(limit))
        candidates = request_records.load(self._store, [*(row for (row,) in leaders), *self._crossing(period)])
        found = [(row, each) for row, records in candidates.items() for each in reworked_chains(records, period)]
        return sorted(found, key=lambda pair: _rank(pair[1]), reverse=True)[:limit]

    def open_since(self, moment: int) -> list[tuple[Summary, str | None]]:
        """Returns the sessions that are mid-turn or waiting, and were active after `moment`, with their last steps."""
        query = _FACTS.select(_FACTS.session).where(_FACTS.open_at > moment, *self._counted, _BY_A_PERSON)
        last_steps = SessionRow.select(SessionRow.id, SessionRow.last_step_id).where(SessionRow.id.in_(query))
        step_ids = dict(self._store.rows(last_steps))
        return [(summary, step_ids[row]) for row, summary in self.summaries(list(step_ids)).items()]

    def summaries(self, rows: list[int]) -> dict[int, Summary]:
        copies = sessions.fullest_copies(self._store, self._collection, self.session_ids(rows))
        return {copy.row: copy.summary for copy in copies.values()}

    def session_ids(self, rows: list[int]) -> list[str]:
        query = SessionRow.select(SessionRow.id, SessionRow.session_id).where(SessionRow.id.in_(listed(rows)))
        ids = dict(self._store.rows(query))
        return [ids[row] for row in rows]

    def _spend_lines(self, period: TimeRange | None, *columns: Any) -> Any:
        # `+ 0` makes SQLite read the lines in order, which is far quicker than looking up those of each session.
        is_counted = (SpendRow.session + 0).in_(_FACTS.select(_FACTS.session).where(*self._counted))
        return SpendRow.select(*columns).where(*_between(SpendRow.start, period), is_counted)

    def _sums(self, *columns: Any) -> Any:
        # `+ 0` makes SQLite filter the sums before it looks up their sessions.
        query = _SUMS.select(*columns).join(_FACTS, on=_FACTS.session == _SUMS.session + 0)
        return query.where(*self._counted, _BY_A_PERSON)

    def _with_known_fate(self, period: TimeRange | None, *columns: Any) -> Any:
        query = _FACTS.select(*columns).join(_SUMS, on=_FACTS.session == _SUMS.session).where(*self._counted)
        return query.where(
            _BY_A_PERSON, _SUMS.is_main, _FACTS.fate.in_(KNOWN_FATES), *_between(_FACTS.ended_at, period)
        )

    def _crossing(self, period: TimeRange | None) -> dict[int, str]:
        """Returns the agent of each row with requests on both sides of an end of the period. Its sums are of no use."""
        if period is None:
            return {}
        crosses_start, crosses_end = ((_SUMS.first_at < end) & (_SUMS.last_at >= end) for end in period)
        return dict(self._store.rows(self._sums(_SUMS.session, _FACTS.agent).where(crosses_start | crosses_end)))

    def _redundant_rows(self) -> list[int]:
        query = _FACTS.select(_FACTS.session, _FACTS.copy_of)
        originals = dict(self._store.rows(query.where(_FACTS.copy_of.is_null(False), *self._counted)))
        ids = [*self.session_ids(list(originals)), *originals.values()]
        copies = sessions.fullest_copies(self._store, self._collection, ids)
        return [copies[session_id].row for session_id in redundant_copies(copy.summary for copy in copies.values())]

    def _rows_of(self, in_project: ProjectTest) -> list[int]:
        query = PlaceRow.select(PlaceRow.session, PlaceRow.folder, PlaceRow.repository)
        is_in = cache(in_project)
        places = self._store.rows(query.where(PlaceRow.collection == self._collection))
        return [row for row, folder, repository in places if is_in(folder, repository)]


def _between(column: Any, period: TimeRange | None) -> list[Any]:
    return [column >= period.since, column < period.until] if period else []


def _active_in(period: TimeRange | None) -> list[Any]:
    return [_FACTS.ended_at >= period.since, _FACTS.started_at < period.until] if period else []


def _wholly_in(period: TimeRange | None) -> list[Any]:
    # peewee needs at least one condition.
    return [_SUMS.first_at >= period.since, _SUMS.last_at < period.until] if period else [SQL("1")]


def _rank(chain: FixChain) -> tuple[float, int]:
    return chain.fix_cost.usd or 0, chain.fixes[-1].at or 0
