"""Decides which sessions must be read for their sightings."""

import zlib

from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS
from codeagent_eval.lessons.version import SIGHTINGS_VERSION
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, labels, sessions, sightings

_BATCH_SESSIONS = 20


class SightingBatch(Struct):
    library_ref: LibraryRef
    stamps: dict[str, str]
    """These say, by session id, what the sightings are to be made from."""


def outstanding(library_ref: LibraryRef, session_ids: list[str] | None = None) -> list[SightingBatch]:
    """Returns the sessions whose log, rules, dismissals or corrections have changed, with the newest first."""
    with database.reading(library_ref.path) as store:
        rows = sessions.whereabouts(store, collections.find(store, library_ref.collection), session_ids)
        stored = sightings.stamps(store)
        overruled = labels.overrulings(store)
    now = now_ms()
    due = []
    for row in sorted(rows, key=lambda row: -(row.ended_at or 0)):
        labels_hash = zlib.crc32(repr(overruled.get(row.session_id)).encode())
        # How a session ended is known only once it has gone silent, which changes no file.
        may_be_running = 0 <= now - (row.ended_at or 0) < IDLE_TIMEOUT_MS
        stamp = f"{SIGHTINGS_VERSION}:{labels_hash:x}:{may_be_running:d}:{row.stamp}"
        if stored.get(row.session_id) != stamp:
            due.append((row.session_id, stamp))
    return [
        SightingBatch(library_ref, dict(due[at : at + _BATCH_SESSIONS])) for at in range(0, len(due), _BATCH_SESSIONS)
    ]
