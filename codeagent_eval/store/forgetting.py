"""Removes all that the library holds of sessions, but for the ids that keep them from coming back."""

from collections.abc import Sequence

from codeagent_eval.store import erasures, places
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.model_calls import drop_answers_about
from codeagent_eval.store.models import (
    AlertRow,
    ChangedFileRow,
    CollectionRow,
    CorrectionRow,
    DeletedEvaluationRow,
    DismissalRow,
    EvaluationRow,
    ForgottenRow,
    JobRow,
    MarkRow,
    RepositoryStateRow,
    ReviewRow,
    SessionCommitRow,
    SessionEventRow,
    SessionRow,
    ShippingRow,
    SightingsRow,
    TitleLinkRow,
    TranscriptRow,
)


def forget(store: Store, session_ids: Sequence[str]) -> None:
    """Removes the sessions for good. The next scan notes their files again, but stores nothing from them."""
    remove(store, session_ids)
    keep_out(store, session_ids)


def remove(store: Store, session_ids: Sequence[str]) -> None:
    """Removes the sessions from every collection, with all that refers to them."""
    ids = listed(session_ids)
    rows = SessionRow.select(SessionRow.id).where(SessionRow.session_id.in_(ids))
    anchors = TitleLinkRow.alias()
    its_anchors = anchors.select(anchors.anchor).where(anchors.session.in_(rows), anchors.title.is_null())
    store.run(TitleLinkRow.delete().where(TitleLinkRow.anchor.in_(its_anchors)))  # titles that others offer it
    saved = EvaluationRow.select(EvaluationRow.id).where(EvaluationRow.session_id.in_(ids))
    store.insert_rows([DeletedEvaluationRow.id], store.rows(saved))
    labels = (DismissalRow, CorrectionRow, MarkRow, ReviewRow)
    shipping = (ShippingRow, ChangedFileRow, SessionCommitRow)
    for table in (SessionRow, EvaluationRow, TranscriptRow, *labels, *shipping, SightingsRow, SessionEventRow):
        store.run(table.delete().where(table.session_id.in_(ids)))
    store.run(
        RepositoryStateRow.delete().where(RepositoryStateRow.git_dir.not_in(ShippingRow.select(ShippingRow.git_dir)))
    )
    store.run(JobRow.delete().where(JobRow.subject.in_(ids)))
    store.run(AlertRow.update(data=None).where(AlertRow.session_id.in_(ids)))
    drop_answers_about(store, session_ids)
    places.ungroup_all(store)  # Another session may have been listed under the folder of one of these.
    erasures.request(store, session_ids)
    store.run(CollectionRow.update(settled=False))


def keep_out(store: Store, session_ids: Sequence[str]) -> None:
    store.insert_rows([ForgottenRow.session_id], [(session_id,) for session_id in session_ids])


def forgotten_ids(store: Store) -> set[str]:
    return {row[0] for row in store.rows(ForgottenRow.select(ForgottenRow.session_id))}


def remember_all(store: Store) -> int:
    """Lets the next scan read forgotten sessions again. Returns how many there were."""
    store.run(SessionRow.update(stamp="").where(SessionRow.summary.is_null()))
    return store.run(ForgottenRow.delete())
