"""Stores the mistakes that were found in each session, from which lessons are mined."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from codeagent_eval.core.model.lessons import SessionSightings
from codeagent_eval.store.database import Store, listed, named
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


def save(store: Store, stamps: Mapping[str, str], found: Mapping[str, SessionSightings | None]) -> None:
    """Replaces the sightings of sessions, by id. `None` keeps those that are stored, and only notes the stamp."""
    row = SightingsRow
    stored = dict(store.rows(row.select(row.session_id, as_bytes(row.data)).where(row.session_id.in_(listed(found)))))
    changed = []
    for session_id, sightings in found.items():
        data = msgspec.json.encode(sightings or SessionSightings())
        if session_id in stored and (sightings is None or stored[session_id] == data):
            store.repeat(_restamping, session_id=session_id, stamp=stamps[session_id])
        else:
            changed.append((session_id, stamps[session_id], data.decode()))
    store.insert_rows([row.session_id, row.stamp, row.data], changed)


def _restamping() -> Any:
    return SightingsRow.update(stamp=named("stamp")).where(SightingsRow.session_id == named("session_id"))
