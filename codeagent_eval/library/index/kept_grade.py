"""Joins a large live session's newest state with its latest grade, which takes seconds longer to work out."""

import msgspec
from msgspec import structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS, Summary
from codeagent_eval.store import activity, grades, request_records, sessions
from codeagent_eval.store.batches import IndexedContent
from codeagent_eval.store.database import Store
from codeagent_eval.store.grades import GradeState

# The title is among these because only the whole session tells which of its words are secret.
_FROM_GRADING = (
    *("title", "score", "grade", "outcome", "finding_kinds", "severity", "fate", "judge_verdict"),
    *("requests", "needed_fix", "first_tries", "first_try_rate", "rework_usd", "needs_attention", "reviewed", "mark"),
)


def with_grade(newest: Summary, graded: Summary) -> Summary:
    """Returns the newest row with the grade of an earlier one. If the agent is at work again, it is in progress."""
    row = structs.replace(newest, **{name: getattr(graded, name) for name in _FROM_GRADING})
    if row.outcome and row.mid_turn and now_ms() - (row.updated_at or 0) < IDLE_TIMEOUT_MS:
        row.outcome = structs.replace(row.outcome, status=Status.IN_PROGRESS, step=None)
        row.needs_attention = False
    return row


def save_grade_alone(store: Store, row: int, content: IndexedContent) -> None:
    """Stores a grade in a row that has moved on meanwhile. Its stamp still says that a newer grade is owed."""
    newest = sessions.summary_at(store, row)
    if newest is None or newest.id != content.session_id or content.activity is None:
        return
    summary = with_grade(newest, msgspec.json.decode(content.summary, type=Summary))
    grades.replace(store, row, summary, GradeState(content.grade_state.last_step_id), content.preview)
    request_records.replace(store, {row: content.requests})
    activity.replace(store, {row: content.activity})
