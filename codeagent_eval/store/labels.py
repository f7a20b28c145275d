"""Stores the user's dismissals, marks and reviews. They are kept by session id, apart from the index."""

from collections.abc import Collection

from msgspec import Struct

from codeagent_eval.core.model.findings import Mark, Verdict
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import DismissalRow, MarkRow, ReviewRow


class ReviewPoint(Struct, frozen=True):
    """Records how far a session had got when the user reviewed it."""

    step_id: str | None
    status: str | None


class Labels(Struct):
    """Holds the user's labels that a session's grade depends on."""

    dismissed: frozenset[str] = frozenset()
    review: ReviewPoint | None = None


def of_sessions(store: Store, session_ids: Collection[str]) -> dict[str, Labels]:
    ids = listed(session_ids)
    found = {session_id: Labels() for session_id in session_ids}
    dismissals = DismissalRow.select(DismissalRow.session_id, DismissalRow.finding_id)
    for session_id, finding_id in store.rows(dismissals.where(DismissalRow.session_id.in_(ids))):
        found[session_id].dismissed |= {finding_id}
    reviews = ReviewRow.select(ReviewRow.session_id, ReviewRow.step_id, ReviewRow.status)
    for session_id, step_id, status in store.rows(reviews.where(ReviewRow.session_id.in_(ids))):
        found[session_id].review = ReviewPoint(step_id, status)
    return found


def set_dismissed(store: Store, session_id: str, finding_id: str, dismissed: bool) -> None:
    if dismissed:
        store.insert_rows([DismissalRow.session_id, DismissalRow.finding_id], [(session_id, finding_id)])
    else:
        store.run(
            DismissalRow.delete().where(DismissalRow.session_id == session_id, DismissalRow.finding_id == finding_id)
        )


def set_review(store: Store, session_id: str, seen: ReviewPoint | None) -> None:
    if seen:
        store.run(
            ReviewRow.insert(session_id=session_id, step_id=seen.step_id, status=seen.status).on_conflict_replace()
        )
    else:
        store.run(ReviewRow.delete().where(ReviewRow.session_id == session_id))


def set_mark(store: Store, session_id: str, mark: Mark | None) -> None:
    if mark:
        store.run(
            MarkRow.insert(session_id=session_id, verdict=mark.verdict.value, note=mark.note).on_conflict_replace()
        )
    else:
        store.run(MarkRow.delete().where(MarkRow.session_id == session_id))


def marks(store: Store) -> dict[str, Mark]:
    rows = store.rows(MarkRow.select(MarkRow.session_id, MarkRow.verdict, MarkRow.note))
    return {session_id: Mark(verdict=Verdict(verdict), note=note) for session_id, verdict, note in rows}
