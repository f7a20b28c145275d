"""Finds the ids of sessions without decoding their summaries. An id may be of a session that is no longer listed."""

from peewee import fn

from codeagent_eval.store.database import Store
from codeagent_eval.store.models import SessionRow


def every(store: Store, collection: int) -> list[str]:
    """Returns the ids from the index alone, which is far quicker than reading the rows."""
    is_here = SessionRow.collection + 0 == collection  # `+ 0` keeps SQLite off the index by path.
    query = SessionRow.select(SessionRow.session_id).where(SessionRow.session_id.is_null(False), is_here)
    return [session_id for (session_id,) in store.rows(query.distinct())]


def with_a_parent(store: Store, collection: int) -> list[str]:
    """Returns the sessions of which any copy names a parent. Looking for the key is quicker than parsing JSON."""
    has_parent = fn.instr(SessionRow.summary, '"parentId":"') > 0
    query = SessionRow.select(SessionRow.session_id).where(SessionRow.collection + 0 == collection, has_parent)
    return list({session_id for (session_id,) in store.rows(query)})
