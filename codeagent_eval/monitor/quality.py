"""Grades and outcomes over time, and the findings that recur. A session counts on the day that it was last active."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.findings import BAD_ENDINGS, Status
from codeagent_eval.core.text.grades import GRADE_FLOORS
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, Timeline, where
from codeagent_eval.monitor.snapshot import Array, Table
from codeagent_eval.monitor.spend import priced_cost
from codeagent_eval.store.activity import UNKNOWN


class SessionCount(NamedTuple):
    sessions: int
    find_sessions: SessionLookup


class Recurring(NamedTuple):
    kind: str
    sessions: int
    share: float
    """A percentage of the graded sessions."""
    cost_usd: float | None
    """All that those sessions cost, as far as it is priced."""
    is_partly_priced: bool
    find_sessions: SessionLookup
    estimated_usd: float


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
    recurring: list[Recurring]


def quality_report(cut: SelectedData) -> QualityReport:
    snapshot, period = cut.snapshot, cut.selection.period
    rows = cut.of(snapshot.grades)
    rows["shortfall"] = np.where(rows["score"] == UNKNOWN, 0, 101 - rows["score"])  # so that the worst lead
    graded, ended = where(rows, rows["score"] != UNKNOWN), where(rows, rows["status"] != 0)
    earlier = SelectedData(snapshot, structs.replace(cut.selection, period=period.previous)) if period else None

    def count(table: Table) -> SessionCount:
        return SessionCount(table["session"].size, cut.find_sessions(table, "shortfall"))

    def having(*statuses: Status) -> Table:
        return where(rows, np.isin(rows["status"], [snapshot.words[each] for each in statuses]))

    floors, statuses = -np.array(list(GRADE_FLOORS.values())), snapshot.words.encode(Status)
    outcome = np.argsort(statuses)[np.searchsorted(np.sort(statuses), ended["status"])]
    return QualityReport(
        count(rows),
        count(graded),
        _mean(graded["score"]),
        _mean(earlier.of(snapshot.grades)["score"]) if earlier else None,
        count(having(Status.VERIFIED)),
        count(having(*BAD_ENDINGS)),
        count(where(rows, rows["attention"])),
        cut.timeline(graded, list(GRADE_FLOORS), np.searchsorted(floors, -graded["score"]), rank="shortfall"),
        cut.timeline(ended, list(Status), outcome, rank="shortfall"),
        _recurring(cut, graded["session"]),
    )


def _mean(scores: Array) -> float | None:
    known = scores[scores != UNKNOWN]
    return float(known.mean()) if known.size else None


def _recurring(cut: SelectedData, graded: Array) -> list[Recurring]:
    spend, findings, size = cut.snapshot.spend, cut.snapshot.findings, len(cut.snapshot.rows)
    hits = where(findings, (np.bincount(graded, minlength=size) > 0)[findings["session"]])
    summed = {name: spend[name] for name in ("cost", "estimated_cost", "priced")} | {"unpriced": ~spend["priced"]}
    for name, weights in summed.items():
        hits[name] = np.bincount(spend["session"], weights, size)[hits["session"]]
    found = [
        Recurring(
            kind,
            rows["session"].size,
            100 * rows["session"].size / graded.size,
            priced_cost(rows),
            bool(rows["unpriced"].any()),
            cut.find_sessions(rows, "cost"),
            round(float(rows["estimated_cost"].sum()), 10),
        )
        for kind, rows in cut.groups(hits, "kind")
    ]
    return sorted(found, key=lambda each: (-each.sessions, -(each.cost_usd or 0), each.kind))
