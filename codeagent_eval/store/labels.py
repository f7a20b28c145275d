"""Stores the user's dismissals, corrections, marks and reviews. They are kept by session id, apart from the index."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from codeagent_eval.core.model.changes import GitEvidence
from codeagent_eval.core.model.findings import Mark, Verdict
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestCorrection, RequestReading, VerdictKind
from codeagent_eval.core.model.session import Session
from codeagent_eval.store import evaluations, shipping
from codeagent_eval.store.database import Store, as_list, named_list
from codeagent_eval.store.models import CorrectionRow, DismissalRow, MarkRow, ReviewRow


class ReviewPoint(Struct, frozen=True):
    """Records how far a session had got when the user reviewed it."""

    step_id: str | None
    status: str | None


class JudgedPoint(Struct, frozen=True):
    """Records a judge's verdict, and the last message that the judge saw."""

    verdict: Verdict
    step_id: str | None


class Labels(Struct):
    """Holds what the user, the judges and the repository have said of a session, on which its row depends."""

    dismissed: frozenset[str] = frozenset()
    review: ReviewPoint | None = None
    corrections: dict[str, RequestCorrection] = {}
    """The keys are the ids of the requests' steps."""
    mark: Verdict | None = None
    judged: JudgedPoint | None = None
    readings: list[RequestReading] = []
    """These are from the latest result that a judge gave."""
    git: GitEvidence = GitEvidence()

    def judge_verdict(self, session: Session) -> Verdict | None:
        """Returns the judge's verdict, unless the session has gone on since."""
        if self.judged and session.messages and session.messages[-1].id == self.judged.step_id:
            return self.judged.verdict
        return None


def of_sessions(store: Store, session_ids: Collection[str]) -> dict[str, Labels]:
    ids = as_list(session_ids)
    found = {session_id: Labels() for session_id in session_ids}
    for session_id, finding_id in store.repeat(_dismissals, ids=ids):
        found[session_id].dismissed |= {finding_id}
    for session_id, step_id, status in store.repeat(_reviews, ids=ids):
        found[session_id].review = ReviewPoint(step_id, status)
    for session_id, step_id, reaction, verdict in store.repeat(_corrections, ids=ids):
        found[session_id].corrections[step_id] = RequestCorrection(
            reaction=reaction and Reaction(reaction), verdict=verdict and VerdictKind(verdict)
        )
    for session_id, verdict in store.repeat(_marks, ids=ids):
        found[session_id].mark = Verdict(verdict)
    for session_id, result in evaluations.latest_judged_results(store, session_ids).items():
        found[session_id].readings = result.readings
        if result.judge_verdict and result.coverage:
            found[session_id].judged = JudgedPoint(result.judge_verdict, result.coverage.last_step_id)
    for session_id, evidence in shipping.evidence(store, session_ids).items():
        found[session_id].git = evidence
    return found


def _dismissals() -> Any:
    return _by_session(DismissalRow, DismissalRow.finding_id)


def _reviews() -> Any:
    return _by_session(ReviewRow, ReviewRow.step_id, ReviewRow.status)


def _corrections() -> Any:
    return _by_session(CorrectionRow, CorrectionRow.step_id, CorrectionRow.reaction, CorrectionRow.verdict)


def _marks() -> Any:
    return _by_session(MarkRow, MarkRow.verdict)


def _by_session(table: Any, *columns: Any) -> Any:
    """Selects the session's id and the columns, for the sessions that are named `ids`."""
    return table.select(table.session_id, *columns).where(table.session_id.in_(named_list("ids")))


def overrulings(store: Store) -> dict[str, list[tuple[str | None, ...]]]:
    """Returns each session's dismissals and corrections in a fixed order, so that a change to them can be noticed."""
    dismissals = DismissalRow.select().order_by(DismissalRow.finding_id)
    corrections = CorrectionRow.select().order_by(CorrectionRow.step_id)
    found: dict[str, list[tuple[str | None, ...]]] = {}
    for row in store.rows(dismissals) + store.rows(corrections):
        found.setdefault(row[0], []).append(row)
    return found


def set_dismissed(store: Store, session_id: str, finding_id: str, dismissed: bool) -> None:
    if dismissed:
        store.insert_rows([DismissalRow.session_id, DismissalRow.finding_id], [(session_id, finding_id)])
    else:
        store.run(
            DismissalRow.delete().where(DismissalRow.session_id == session_id, DismissalRow.finding_id == finding_id)
        )


def set_correction(store: Store, session_id: str, step_id: str, correction: RequestCorrection | None) -> None:
    """Replaces the request's correction. `None`, or a correction that says nothing, removes it."""
    if correction and (correction.reaction or correction.verdict):
        row = CorrectionRow.insert(
            session_id=session_id, step_id=step_id, reaction=correction.reaction, verdict=correction.verdict
        )
        store.run(row.on_conflict_replace())
    else:
        store.run(
            CorrectionRow.delete().where(CorrectionRow.session_id == session_id, CorrectionRow.step_id == step_id)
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
