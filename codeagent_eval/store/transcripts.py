"""Stores compressed copies of sessions, which outlive the agents' own files."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec import Struct
from peewee import EXCLUDED, SQL, fn

from codeagent_eval.core.model.session import Session
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.redaction.own_keys import own_keys
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import EvaluationRow, Presence, SessionRow, TranscriptRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes

_STEPS_AT_ONCE = 50
# These are spelt as in their indexes: with a bound value SQLite would read every row.
_UNCOPIED = SQL("uncopied")
_UNREDACTED = SQL("unredacted")


class Packed(Struct, frozen=True):
    """Holds a session as Zstandard-compressed JSON, ready to be stored."""

    session_id: str
    weight: int
    """It grows with the session, so that a shorter copy from another source never replaces a fuller one."""
    data: bytes


class Uncopied(NamedTuple):
    """Names a row of the index whose log has changed since it was copied."""

    row: int
    session_id: str
    stamp: str
    entry: bytes


class Space(Struct, frozen=True):
    copies: int
    bytes: int


def pack(session: Session) -> Packed:
    import zstandard

    weight = len(session.usage) * 2**32 + len(session.steps)
    keys = list(own_keys())  # the agent may have shown the same key that our judge uses
    compressor = zstandard.ZstdCompressor().compressobj(size=sum(map(len, _json_pieces(session, keys))))
    data = b"".join([*map(compressor.compress, _json_pieces(session, keys)), compressor.flush()])
    return Packed(session.id, weight, data)


def _json_pieces(session: Session, masked_keys: list[str]) -> Iterator[bytes]:
    """Yields the session's JSON a few steps at a time, since all of it may be as large as the log."""
    # No other JSON can hold this byte unescaped, so it marks where the steps go.
    marked = msgspec.structs.replace(session, steps=[msgspec.Raw(b"\0")])
    start, _, end = msgspec.json.encode(marked).partition(b"\0")
    groups = (
        b"," * bool(at) + msgspec.json.encode(session.steps[at : at + _STEPS_AT_ONCE])[1:-1]
        for at in range(0, len(session.steps), _STEPS_AT_ONCE)
    )
    for piece in chain([start], groups, [end]):
        for key in masked_keys:
            piece = piece.replace(key.encode(errors="replace"), MASK.encode())
        yield piece


def keep(store: Store, copies: Sequence[Packed]) -> list[str]:
    """Returns the ids of the sessions for which a fuller copy was already there, and stays."""
    outweighed = []
    for copy in copies:
        query = TranscriptRow.insert(session_id=copy.session_id, weight=copy.weight, data=copy.data, unredacted=True)
        query = query.on_conflict(
            conflict_target=[TranscriptRow.session_id],
            preserve=[TranscriptRow.weight, TranscriptRow.data, TranscriptRow.unredacted],
            where=EXCLUDED.weight >= TranscriptRow.weight,
        )
        if not store.run(query):
            outweighed.append(copy.session_id)
    return outweighed


def load(store: Store, session_id: str) -> Session | None:
    """Returns `None` if no copy was kept, or it is damaged."""
    import zstandard

    query = TranscriptRow.select(as_bytes(TranscriptRow.data)).where(TranscriptRow.session_id == session_id)
    rows = store.rows(query)
    try:
        return msgspec.json.decode(zstandard.decompress(rows[0][0]), type=Session) if rows else None
    except (zstandard.ZstdError, MemoryError, *DAMAGE):
        return None


def uncopied(store: Store, collection: int, *, only_evaluated: bool) -> list[Uncopied]:
    row = SessionRow
    query = row.select(row.id, row.session_id, row.stamp, as_bytes(row.entry))
    query = query.where(_UNCOPIED, row.collection == collection, row.presence == Presence.PRESENT)
    query = query.where(row.session_id.is_null(False))
    if only_evaluated:
        query = query.where(row.session_id.in_(EvaluationRow.select(EvaluationRow.session_id)))
    return list(map(Uncopied._make, store.rows(query)))


def unseen_logs(store: Store, collection: int) -> dict[str, list[str]]:
    """Returns the unredacted sessions that `collection` has no readable log of, with where else one may be."""
    row = SessionRow
    is_seen = (row.collection == collection) & (row.presence == Presence.PRESENT) & row.problem.is_null()
    unredacted = row.select(row.session_id).where(_UNREDACTED, row.session_id.is_null(False))
    suspects = unredacted.group_by(row.session_id).having(fn.max(is_seen) == 0)
    unlisted_copies = TranscriptRow.select(TranscriptRow.session_id).where(_UNREDACTED) - unredacted
    logs: dict[str, list[str]] = {
        session_id: [] for (session_id,) in store.rows(suspects) + store.rows(unlisted_copies)
    }
    may_exist = row.presence.in_([Presence.PRESENT, Presence.EXCLUDED]) & row.problem.is_null()
    for session_id, path in store.rows(
        row.select(row.session_id, row.path).where(row.session_id.in_(listed(logs)), may_exist)
    ):
        logs[session_id].append(path)
    return logs


def unredacted_copies(store: Store, session_ids: Collection[str]) -> list[str]:
    query = TranscriptRow.select(TranscriptRow.session_id).where(TranscriptRow.session_id.in_(listed(session_ids)))
    return [session_id for (session_id,) in store.rows(query.where(_UNREDACTED))]


def still_uncopied(store: Store, rows: Collection[Uncopied]) -> list[Uncopied]:
    """Leaves out the rows that another process has since copied, read again or forgotten."""
    query = SessionRow.select(SessionRow.id, SessionRow.session_id, SessionRow.stamp)
    unchanged = set(store.rows(query.where(SessionRow.id.in_(listed(row.row for row in rows)), _UNCOPIED)))
    return [row for row in rows if (row.row, row.session_id, row.stamp) in unchanged]


def set_copied(store: Store, rows: Collection[int]) -> None:
    store.run(SessionRow.update(uncopied=False).where(SessionRow.id.in_(listed(rows))))


def copied_logs(store: Store, collection: int) -> list[str]:
    """Returns the paths of the collection's logs that have a copy."""
    has_copy = SessionRow.session_id.in_(TranscriptRow.select(TranscriptRow.session_id))
    query = SessionRow.select(SessionRow.path).where(SessionRow.collection == collection, has_copy).distinct()
    return [path for (path,) in store.rows(query)]


def space(store: Store) -> Space:
    ((copies, size),) = store.rows(TranscriptRow.select(fn.count(1), fn.total(fn.length(TranscriptRow.data))))
    return Space(copies, int(size))


def delete_unevaluated(store: Store, *, only_unlisted: bool = False) -> int:
    """Deletes the copies that no saved result quotes, and returns how many.

    `only_unlisted` spares those whose session is still in the index.
    """
    query = TranscriptRow.delete().where(
        TranscriptRow.session_id.not_in(EvaluationRow.select(EvaluationRow.session_id))
    )
    if only_unlisted:
        indexed = SessionRow.select(SessionRow.session_id).where(SessionRow.session_id.is_null(False))
        return store.run(query.where(TranscriptRow.session_id.not_in(indexed)))
    store.run(SessionRow.update(uncopied=True))
    return store.run(query)
