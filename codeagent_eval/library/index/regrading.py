"""Grades rows again whose files have not changed: after silence, a dismissal, or a bulk import's unchecked syntax."""

import msgspec
from msgspec import structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.findings import Finding, Severity, Status
from codeagent_eval.core.model.request_records import RequestRecord
from codeagent_eval.core.model.requests import VerdictKind
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS, Summary
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.grading.caps import capped
from codeagent_eval.library.index.row_grade import RowGrade, grade_row, set_mark, set_reviewed
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shared_reading import SharedReading
from codeagent_eval.library.shares import priced_share, restore_usage
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, grades, labels, request_records, transcripts, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.grades import GradedRow, GradeState
from codeagent_eval.store.labels import Labels
from codeagent_eval.store.models import Presence

_RETRY_MS = 60_000
_Result = tuple[Summary, RowGrade]


def bring_up_to_date(library_ref: LibraryRef, session_id: str) -> bool:
    """Does now what the passes would do for one session. Returns whether there was anything."""
    with database.reading(library_ref.path) as store:
        rows = grades.outstanding(store, collections.find(store, library_ref.collection), session_id, now_ms())
    if rows:
        regrade(SharedReading(library_ref), rows)
    return bool(rows)


def regrade(reading: SharedReading, rows: list[GradedRow]) -> None:
    """Grades a batch of rows again. It can run in a child process."""
    library_ref = reading.library_ref
    ids = {row.session_id for row in rows}
    with database.reading(library_ref.path) as store:
        user_labels = labels.of_sessions(store, ids)
    results = [
        (row, _graded(row, session, user_labels[row.session_id], reading)) for row, session in _sessions(reading, rows)
    ]
    with database.writing(library_ref.path, durable=False) as store:
        # A scan or the user may have got there first. Their row stands, or is due again.
        rows_now = grades.at(store, [row.row for row in rows])
        labels_now = labels.of_sessions(store, ids)
        records = {}
        for row, (summary, grade) in results:
            if rows_now.get(row.row) == row and labels_now[row.session_id] == user_labels[row.session_id]:
                grades.replace(store, row.row, summary, grade.state, grade.preview)
                records[row.row] = _kept_records(store, row.row, summary) if grade.requests is None else grade.requests
        request_records.replace(store, records)


def _kept_records(store: Store, row: int, summary: Summary) -> list[RequestRecord]:
    """Returns the stored records of a session that cannot be read. If it was cut off, its last request failed."""
    records = request_records.load(store, [row]).get(row, [])
    if records and records[-1].verdict is VerdictKind.IN_PROGRESS and summary.status is Status.CUT_OFF:
        records[-1].verdict = VerdictKind.FAILED
    return records


def _entry(row: GradedRow) -> SourceEntry:
    return msgspec.json.decode(row.entry, type=SourceEntry)


def _sessions(reading: SharedReading, rows: list[GradedRow]) -> list[tuple[GradedRow, Session | None]]:
    """Returns each row's session, from its log or else from the copy that was kept."""
    present = {_entry(row): row for row in rows if row.presence == Presence.PRESENT}
    unread = {row.row: row for row in rows}
    logs = reading.logs(present, detail=False)
    found: list[tuple[GradedRow, Session | None]] = []
    with database.reading(reading.library_ref.path) as store:
        for entry, session in logs.items():
            row = present[entry]
            if session.id == row.session_id:
                restore_usage(session, entry.companions, usage.of_companions(store, row.row))
                found.append((unread.pop(row.row), session))
        found += [(row, transcripts.load(store, row.session_id)) for row in unread.values()]
    return found


def _graded(row: GradedRow, session: Session | None, user_labels: Labels, reading: SharedReading) -> _Result:
    summary = msgspec.json.decode(row.summary, type=Summary)
    if session is None:
        return _without_log(summary, row, user_labels)
    try:
        own, spend = priced_share(session, msgspec.json.decode(row.inherited), reading.prices)
        grade = grade_row(summary, own, spend, user_labels, check_syntax=True)
        reading.add_findings(own, grade.detected)
        return summary, grade
    except Exception:  # one unforeseen session must not stop the pass. Opening it reports the error.
        return _without_log(summary, row, user_labels)


def _without_log(summary: Summary, row: GradedRow, user_labels: Labels) -> _Result:
    """Keeps the last grade of a session that cannot be read, but does not leave it in progress for ever."""
    # A log that is still there may only be locked.
    due_at = now_ms() + _RETRY_MS if row.presence == Presence.PRESENT else None
    is_reviewed = summary.reviewed and user_labels.review is not None
    if summary.outcome and summary.status is Status.IN_PROGRESS:
        if (silent_at := (summary.updated_at or 0) + IDLE_TIMEOUT_MS) > now_ms():
            due_at = due_at or silent_at
        else:
            cut_off = Finding(kind="cut_off", severity=Severity.MAJOR, steps=[], params={"final": 1})
            summary.score, _ = capped(summary.score, [cut_off])
            summary.grade = grade_of(summary.score)
            summary.current_action = None
            is_reviewed = False
            summary.outcome = structs.replace(summary.outcome, status=Status.CUT_OFF)
    if user_labels.judged is None:
        summary.judge_verdict = None
    set_mark(summary, user_labels.mark)
    set_reviewed(summary, is_reviewed or user_labels.review == labels.ReviewPoint(row.last_step_id, summary.status))
    return summary, RowGrade(GradeState(row.last_step_id, due_at), None, None)
