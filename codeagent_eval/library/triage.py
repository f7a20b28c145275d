"""Records what the user says of a session. Saved results are never touched."""

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.findings import Mark
from codeagent_eval.core.model.requests import RequestCorrection
from codeagent_eval.core.model.summary import WAITING_TIMEOUT_MS
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.index.row_grade import set_mark, set_reviewed
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, grades, labels, sessions
from codeagent_eval.store.database import Store


def dismiss(library_ref: LibraryRef, session_id: str, finding_ids: list[str], dismissed: bool) -> None:
    """Dismisses or restores findings, and makes the session due for grading."""
    with database.writing(library_ref.path) as store:
        _listed_copy(store, library_ref, session_id)
        for finding_id in finding_ids:
            labels.set_dismissed(store, session_id, finding_id, dismissed)
        grades.expire_sessions(store, [session_id])


def correct_request(
    library_ref: LibraryRef, session_id: str, step_id: str, correction: RequestCorrection | None
) -> None:
    """Stores or removes the correction of a request, and makes the session due for grading."""
    with database.writing(library_ref.path) as store:
        _listed_copy(store, library_ref, session_id)
        labels.set_correction(store, session_id, step_id, correction)
        grades.expire_sessions(store, [session_id])


def mark(library_ref: LibraryRef, session_id: str, value: Mark | None) -> None:
    """Stores or removes the mark, and updates the row. It reads no log, so it works after the log is gone."""
    with database.writing(library_ref.path) as store:
        row = _listed_copy(store, library_ref, session_id).row
        labels.set_mark(store, session_id, value)
        if summary := sessions.summary_at(store, row):
            set_mark(summary, value.verdict if value else None)
            sessions.set_summary(store, row, summary)
        grades.expire_rows(store, [other for other in sessions.rows_of(store, session_id) if other != row])


def review(library_ref: LibraryRef, session_id: str, reviewed: bool) -> None:
    """Marks the session as reviewed as far as it is listed. It reads no log, so it works after the log is gone."""
    with database.writing(library_ref.path) as store:
        row = _listed_copy(store, library_ref, session_id).row
        summary = sessions.summary_at(store, row)
        last_step_id = grades.at(store, [row])[row].last_step_id
        assert summary is not None
        labels.set_review(store, session_id, labels.ReviewPoint(last_step_id, summary.status) if reviewed else None)
        set_reviewed(summary, reviewed)
        if reviewed:
            summary.waiting_for = None
        sessions.set_summary(store, row, summary)
        # Only the log can say whether a recent session, once it is no longer reviewed, is waiting again.
        may_wait = not reviewed and now_ms() - (summary.updated_at or 0) < WAITING_TIMEOUT_MS
        grades.expire_rows(store, [other for other in sessions.rows_of(store, session_id) if other != row or may_wait])


def _listed_copy(store: Store, library_ref: LibraryRef, session_id: str) -> sessions.IndexedSession:
    """Returns the session's row, or raises `InputError` if it is gone, as when it was forgotten a moment ago."""
    copies = sessions.fullest_copies(store, collections.find(store, library_ref.collection), [session_id])
    if session_id not in copies:
        raise InputError(tr("The session {id} is no longer in its source. Refresh the list.", id=session_id))
    return copies[session_id]
