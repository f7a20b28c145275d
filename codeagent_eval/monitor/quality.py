"""Reports grades and outcomes over time, and recurring findings. A session counts on the day it was last active."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.base.confidence import wilson
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.findings import BAD_ENDINGS, Status, Verdict
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.grades import GRADE_FLOORS
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, Timeline, where
from codeagent_eval.monitor.snapshot import Array, Table
from codeagent_eval.monitor.spend import priced_cost
from codeagent_eval.store.activity import UNKNOWN


class SessionCount(NamedTuple):
    sessions: int
    find_sessions: SessionLookup


class RecurringFinding(NamedTuple):
    """Describes one kind of finding across the sessions that have it."""

    kind: str
    sessions: int
    share: float
    """This is a percentage of the graded sessions."""
    cost_usd: float | None
    """This is the whole cost of those sessions, as far as it is priced."""
    is_partly_priced: bool
    find_sessions: SessionLookup
    estimated_usd: float


class RequestTotals(NamedTuple):
    """Holds the first-try rate and the rework cost of many sessions."""

    first_tries: int
    worked_first_time: int
    interval: tuple[float, float] | None
    """This is the rate's 95% Wilson interval, which takes the requests to be independent."""
    rework_cost: Cost
    reworked: SessionCount
    """These are the sessions in which a request needed a fix."""


class QualityReport(NamedTuple):
    sessions: SessionCount
    graded: SessionCount
    mean_score: float | None
    mean_score_before: float | None
    verified: SessionCount
    ended_badly: SessionCount
    need_attention: SessionCount
    grades: Timeline
    outcomes: Timeline
    recurring: list[RecurringFinding]
    requests: RequestTotals


def quality_report(data: SelectedData) -> QualityReport:
    snapshot = data.snapshot
    period = data.selection.period
    rows = data.of(snapshot.grades)
    rows["shortfall"] = np.where(rows["score"] == UNKNOWN, 0, 101 - rows["score"])  # This ranks the worst first.
    graded = where(rows, rows["score"] != UNKNOWN)
    ended = where(rows, rows["status"] != 0)
    earlier = SelectedData(snapshot, structs.replace(data.selection, period=period.previous)) if period else None

    def count(table: Table) -> SessionCount:
        return SessionCount(table["session"].size, data.lookup(table, "shortfall"))

    def has_status(*statuses: Status) -> Array:
        return np.isin(rows["status"], [snapshot.name_codes[status] for status in statuses])

    # The verdict of the user or a judge overrules the rules' status.
    has_failed = rows["verdict"] == snapshot.name_codes[Verdict.FAILED]
    ended_badly = has_failed | ((rows["verdict"] == 0) & has_status(*BAD_ENDINGS))
    summaries = [snapshot.summaries[position] for position in rows["session"]]
    reworked = where(rows, np.array([summary.needed_fix > 0 for summary in summaries], bool))

    floors = -np.array(list(GRADE_FLOORS.values()))
    statuses = snapshot.name_codes.encode(Status)
    outcome = np.argsort(statuses)[np.searchsorted(np.sort(statuses), ended["status"])]
    return QualityReport(
        count(rows),
        count(graded),
        _mean(graded["score"]),
        _mean(earlier.of(snapshot.grades)["score"]) if earlier else None,
        count(where(rows, has_status(Status.VERIFIED) & ~has_failed)),
        count(where(rows, ended_badly)),
        count(where(rows, rows["attention"])),
        data.timeline(graded, list(GRADE_FLOORS), np.searchsorted(floors, -graded["score"]), rank="shortfall"),
        data.timeline(ended, list(Status), outcome, rank="shortfall"),
        _recurring(data, graded["session"]),
        _request_totals(summaries, count(reworked)),
    )


def _request_totals(summaries: list[Summary], reworked: SessionCount) -> RequestTotals:
    tries = sum(summary.first_tries for summary in summaries)
    worked = sum(round(summary.first_tries * (summary.first_try_rate or 0)) for summary in summaries)
    costs = (Cost(summary.rework_usd, summary.cost_is_estimate) for summary in summaries if summary.needed_fix)
    return RequestTotals(tries, worked, wilson(worked / tries, tries) if tries else None, Cost.sum(costs), reworked)


def _mean(scores: Array) -> float | None:
    known = scores[scores != UNKNOWN]
    return float(known.mean()) if known.size else None


def _recurring(data: SelectedData, graded: Array) -> list[RecurringFinding]:
    spend = data.snapshot.spend
    findings = data.snapshot.findings
    size = len(data.snapshot.rows)
    hits = where(findings, (np.bincount(graded, minlength=size) > 0)[findings["session"]])
    summed = {name: spend[name] for name in ("cost", "estimated_cost", "priced")} | {"unpriced": ~spend["priced"]}
    for name, weights in summed.items():
        hits[name] = np.bincount(spend["session"], weights, size)[hits["session"]]
    found = [
        RecurringFinding(
            kind,
            rows["session"].size,
            100 * rows["session"].size / graded.size,
            priced_cost(rows),
            bool(rows["unpriced"].any()),
            data.lookup(rows, "cost"),
            round(float(rows["estimated_cost"].sum()), 10),
        )
        for kind, rows in data.groups(hits, "kind")
    ]
    return sorted(found, key=lambda finding: (-finding.sessions, -(finding.cost_usd or 0), finding.kind))
