"""Reports grades and outcomes over time, and recurring findings. A session counts on the day it was last active."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from codeagent_eval.core.model.findings import BAD_ENDINGS, Status, Verdict
from codeagent_eval.core.text.grades import GRADE_FLOORS
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, Timeline, where
from codeagent_eval.monitor.snapshot import Array, Table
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
    find_sessions: SessionLookup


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
        _recurring(data, graded),
    )


def _mean(scores: Array) -> float | None:
    known = scores[scores != UNKNOWN]
    return float(known.mean()) if known.size else None


def _recurring(data: SelectedData, graded: Table) -> list[RecurringFinding]:
    findings = data.snapshot.findings
    shortfalls = np.bincount(graded["session"], graded["shortfall"], len(data.snapshot.rows))[findings["session"]]
    hits = where(findings | {"shortfall": shortfalls}, shortfalls > 0)
    found = [
        RecurringFinding(
            kind,
            rows["session"].size,
            100 * rows["session"].size / graded["session"].size,
            data.lookup(rows, "shortfall"),
        )
        for kind, rows in data.groups(hits, "kind")
    ]
    return sorted(found, key=lambda finding: (-finding.sessions, finding.kind))
