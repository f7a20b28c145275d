"""Redacts what the library still holds in clear of sessions whose logs may be gone."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import structs
from peewee import SQL, fn

from codeagent_eval.core.model.changes import Shipping
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.request_records import RequestRecord
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.phrases import Wording
from codeagent_eval.store.activity import Note
from codeagent_eval.store.database import Store
from codeagent_eval.store.model_calls import drop_answers_about
from codeagent_eval.store.models import (
    ActivityRow,
    AlertRow,
    ChangedFileRow,
    EvaluationRow,
    HostEvaluationRow,
    RequestRecordsRow,
    SessionRow,
    ShippingRow,
    TitleLinkRow,
    TranscriptRow,
)
from codeagent_eval.store.sessions import DAMAGE, as_bytes
from codeagent_eval.store.transcripts import Packed

if TYPE_CHECKING:
    from codeagent_eval.core.redaction.scrubbing import Scrubber

T = TypeVar("T")


def state(store: Store, session_id: str) -> object:
    """Returns a value that changes whenever the session is read again, copied, found, lost or forgotten."""
    rows = SessionRow.select(SessionRow.id, SessionRow.stamp, SessionRow.presence)
    copy = TranscriptRow.select(TranscriptRow.weight, fn.length(TranscriptRow.data))
    return (
        sorted(store.rows(rows.where(SessionRow.session_id == session_id))),
        store.rows(copy.where(TranscriptRow.session_id == session_id)),
    )


def replace_copy(store: Store, redacted: Packed) -> None:
    update = TranscriptRow.update(data=redacted.data, unredacted=False)
    store.run(update.where(TranscriptRow.session_id == redacted.session_id))


def delete_copy(store: Store, session_id: str) -> None:
    store.run(TranscriptRow.delete().where(TranscriptRow.session_id == session_id))


def redact_rows(store: Store, session_id: str, scrubber: "Scrubber") -> None:
    """Redacts the session's titles, error lines and results. What is only a cache or a notification is dropped."""

    def summary(stored: Summary) -> Summary:
        return structs.replace(stored, title=scrubber.text(stored.title))

    def notes(stored: list[Note]) -> list[Note]:
        return [note._replace(text=scrubber.text(note.text)) for note in stored]

    def requests(stored: list[RequestRecord]) -> list[RequestRecord]:
        return [
            structs.replace(record, prompt=scrubber.text(record.prompt), complaint=scrubber.text(record.complaint))
            for record in stored
        ]

    def wordings(stored: list[Wording]) -> list[Wording]:
        return [Wording(scrubber.text(old.text), old.phrase.changed(scrubber.text)) for old in stored]

    def result(stored: Evaluation) -> Evaluation:
        return scrubber.result(stored).public()

    def shipping(stored: Shipping) -> Shipping:
        commits = [structs.replace(commit, subject=scrubber.text(commit.subject)) for commit in stored.commits]
        return structs.replace(stored, commits=commits)

    def title(stored: bytes) -> str:
        return scrubber.verbatim(stored.decode(errors="replace"))

    def alert(stored: bytes) -> bytes | None:
        text = stored.decode(errors="replace")
        return stored if scrubber.verbatim(text) == text else None

    is_its_row = SessionRow.session_id == session_id
    rows = SessionRow.select(SessionRow.id).where(is_its_row)
    anchors = TitleLinkRow.alias()
    its_anchors = anchors.select(anchors.anchor).where(anchors.session.in_(rows))
    is_its_result = EvaluationRow.session_id == session_id
    _rewrite(store, SessionRow.summary, is_its_row, _as_json(Summary, summary))
    _rewrite(store, SessionRow.offered_title, is_its_row, title)
    _rewrite(store, TitleLinkRow.title, TitleLinkRow.anchor.in_(its_anchors), title)
    _rewrite(store, ActivityRow.notes, ActivityRow.session.in_(rows), _as_json(list[Note], notes))
    _rewrite(
        store, RequestRecordsRow.data, RequestRecordsRow.session.in_(rows), _as_json(list[RequestRecord], requests)
    )
    _rewrite(store, EvaluationRow.data, is_its_result, _as_json(Evaluation, result))
    _rewrite(store, EvaluationRow.wordings, is_its_result, _as_json(list[Wording], wordings))
    _rewrite(store, HostEvaluationRow.data, HostEvaluationRow.session.in_(rows), _as_json(Evaluation, result))
    _rewrite(store, AlertRow.data, AlertRow.session_id == session_id, alert)
    _rewrite(store, ShippingRow.data, ShippingRow.session_id == session_id, _as_json(Shipping, shipping))
    for column in (ChangedFileRow.path, ChangedFileRow.in_repository):
        _rewrite(store, column, ChangedFileRow.session_id == session_id, title)
    drop_answers_about(store, [session_id])
    store.run(SessionRow.update(preview=None, unredacted=False).where(is_its_row))


def _rewrite(store: Store, column: Any, condition: Any, change: Callable[[bytes], str | bytes | None]) -> None:
    """Rewrites a column. `change` returns the new text or, to leave a value as it is, the bytes that it was given."""
    table = column.model
    rowid = SQL("rowid")
    for number, stored in store.rows(table.select(rowid, as_bytes(column)).where(condition, column.is_null(False))):
        if (changed := change(stored)) is not stored:
            store.run(table.update({column: changed}).where(rowid == number))


def _as_json(kind: type[T], change: Callable[[T], T]) -> Callable[[bytes], str | bytes]:
    def change_json(stored: bytes) -> str | bytes:
        try:
            value = msgspec.json.decode(stored, type=kind)
        except DAMAGE:
            return redact(stored.decode(errors="replace"))
        changed = change(value)
        return stored if changed == value else msgspec.json.encode(changed).decode()

    return change_json
