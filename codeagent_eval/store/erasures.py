"""Remembers that deleted text may still be in the files, until it has been wiped from them."""

from collections.abc import Sequence
from typing import NamedTuple

from codeagent_eval.store.database import Store
from codeagent_eval.store.models import ErasureRow


class Pending(NamedTuple):
    last_id: int
    session_ids: list[str]
    """These sessions must also leave the search index."""


def request(store: Store, session_ids: Sequence[str] = ()) -> None:
    """Asks for an erasure. Call it in the transaction that deletes the text, so that no crash can come between."""
    store.insert_rows([ErasureRow.session_id], [(session_id,) for session_id in session_ids] or [(None,)])


def pending(store: Store) -> Pending | None:
    rows = store.rows(ErasureRow.select(ErasureRow.id, ErasureRow.session_id).order_by(ErasureRow.id))
    return Pending(rows[-1][0], [session_id for _, session_id in rows if session_id]) if rows else None


def finish(store: Store, done: Pending) -> None:
    store.run(ErasureRow.delete().where(ErasureRow.id <= done.last_id))
