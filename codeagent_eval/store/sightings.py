"""Stores the mistakes that were found in each session, from which lessons are mined."""

from collections.abc import Collection

import msgspec

from codeagent_eval.core.model.lessons import SessionSightings
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import SightingsRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes

_DECODER = msgspec.json.Decoder(SessionSightings)


def stamps(store: Store) -> dict[str, str]:
    """Returns, by session id, what the stored sightings were made from."""
    return dict(store.rows(SightingsRow.select(SightingsRow.session_id, SightingsRow.stamp)))


def row_ids(store: Store) -> dict[str, int]:
    """Returns, by session id, a number that changes whenever the session's sightings do."""
    return dict(store.rows(SightingsRow.select(SightingsRow.session_id, SightingsRow.id)))


def load(store: Store, session_ids: Collection[str]) -> dict[str, SessionSightings]:
    query = SightingsRow.select(SightingsRow.session_id, as_bytes(SightingsRow.data))
    found = {}
    for session_id, data in store.rows(query.where(SightingsRow.session_id.in_(listed(session_ids)))):
        try:
            found[session_id] = _DECODER.decode(data)
        except DAMAGE:
            continue
    return found


def save(store: Store, session_id: str, stamp: str, found: SessionSightings | None) -> None:
    """Replaces a session's sightings. `None` keeps those that are stored, and only notes the stamp."""
    row = SightingsRow
    data = msgspec.json.encode(found or SessionSightings()).decode()
    is_unchanged = [] if found is None else [row.data == data]
    if not store.run(row.update(stamp=stamp).where(row.session_id == session_id, *is_unchanged)):
        store.insert_rows([row.session_id, row.stamp, row.data], [(session_id, stamp, data)])
