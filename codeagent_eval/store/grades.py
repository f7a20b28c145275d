"""Finds and updates the rows that must be graded again though their files have not changed."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec
from peewee import SQL, chunked, fn

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.store.database import Store, named
from codeagent_eval.store.models import Presence, SessionRow
from codeagent_eval.store.sessions import as_bytes


class GradeState(NamedTuple):
    """Says how far a row's grade reaches, and when it must be worked out again."""

    last_step_id: str | None = None
    due_at: int | None = None
    unchecked: bool = False


class GradedRow(NamedTuple):
    row: int
    session_id: str
    stamp: str
    entry: bytes
    summary: bytes
    inherited: bytes
    presence: int
    last_step_id: str | None


STATE_COLUMNS = [getattr(SessionRow, name) for name in GradeState._fields]
_UNCHECKED = SQL("unchecked")  # as in its index: with a bound value SQLite would read every row


def due(store: Store, collection: int, now: int) -> list[GradedRow]:
    return _rows(store, collection, SessionRow.due_at <= now)


def next_due(store: Store, collection: int) -> int | None:
    query = SessionRow.select(fn.min(SessionRow.due_at)).where(*_in_use(collection), SessionRow.due_at >= 0)
    moment: int | None = store.rows(query)[0][0]
    return moment


def unchecked(store: Store, collection: int) -> list[GradedRow]:
    return _rows(store, collection, _UNCHECKED)


def has_unchecked(store: Store, collection: int) -> bool:
    return bool(store.rows(SessionRow.select(SessionRow.id).where(*_in_use(collection), _UNCHECKED).limit(1)))


def outstanding(store: Store, collection: int, session_id: str, now: int) -> list[GradedRow]:
    """Returns those rows of one session that are due for grading or still lack the syntax check."""
    return _rows(store, collection, SessionRow.session_id == session_id, (SessionRow.due_at <= now) | _UNCHECKED)


def at(store: Store, rows: Sequence[int]) -> dict[int, GradedRow]:
    query = _selection().where(SessionRow.id.in_(rows), SessionRow.summary.is_null(False))
    return {found[0]: GradedRow._make(found) for found in store.rows(query)}


def expire_sessions(store: Store, session_ids: Collection[str]) -> None:
    """Makes the sessions due for grading, in every collection."""
    if session_ids:
        store.run(SessionRow.update(due_at=0).where(SessionRow.session_id.in_(list(session_ids))))


def expire_rows(store: Store, rows: Sequence[int]) -> None:
    for some in chunked(rows, 500):
        store.run(SessionRow.update(due_at=0).where(SessionRow.id.in_(some), SessionRow.summary.is_null(False)))


def replace(store: Store, row: int, summary: Summary, state: GradeState, preview: str | None) -> None:
    data = msgspec.json.encode(summary).decode()
    store.repeat(_replacement, row=row, summary=data, preview=preview, **state._asdict())


def _replacement() -> Any:
    values = {name: named(name) for name in ("summary", "preview", *GradeState._fields)}
    return SessionRow.update(**values).where(SessionRow.id == named("row"))


def _rows(store: Store, collection: int, *conditions: Any) -> list[GradedRow]:
    return list(map(GradedRow._make, store.rows(_selection().where(*_in_use(collection), *conditions))))


def _selection() -> Any:
    row = SessionRow
    stored = map(as_bytes, (row.entry, row.summary, row.inherited))
    return row.select(row.id, row.session_id, row.stamp, *stored, row.presence, row.last_step_id)


def _in_use(collection: int) -> tuple[Any, ...]:
    # `+ 0` keeps SQLite on the small indexes of due and unchecked rows.
    return SessionRow.collection + 0 == collection, SessionRow.presence != Presence.EXCLUDED
