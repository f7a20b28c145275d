"""Decides which sessions must be read for their sightings."""

import zlib
from typing import TYPE_CHECKING

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.events import LessonProgress
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS
from codeagent_eval.lessons.version import SIGHTINGS_VERSION
from codeagent_eval.library.passes import Pass
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, labels, sessions, sightings

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading


class LessonPass(Pass[str]):
    """Finds the sightings of sessions. A job is a stamp, which says what they are to be made from."""

    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> dict[str, str]:
        return _outstanding(library_ref, only)

    def run(self, reading: "SharedReading", jobs: dict[str, str]) -> None:
        from codeagent_eval.library.lessons.saving import observe_batch  # Only the process that reads needs it.

        observe_batch(reading, jobs)

    def progress(self, done: int, total: int) -> LessonProgress:
        return LessonProgress(done, total)


def _outstanding(library_ref: LibraryRef, session_ids: list[str] | None) -> dict[str, str]:
    """Returns the sessions whose log, rules, dismissals or corrections have changed, each with its new stamp."""
    with database.reading(library_ref.path) as store:
        rows = sessions.whereabouts(store, collections.find(store, library_ref.collection), session_ids)
        stored = sightings.stamps(store)
        overruled = labels.overrulings(store)
    now = now_ms()
    due = {}
    for row in rows:
        labels_hash = zlib.crc32(repr(overruled.get(row.session_id)).encode())
        # How a session ended is known only once it has gone silent, which changes no file.
        may_be_running = 0 <= now - (row.ended_at or 0) < IDLE_TIMEOUT_MS
        stamp = f"{SIGHTINGS_VERSION}:{labels_hash:x}:{may_be_running:d}:{row.stamp}"
        if stored.get(row.session_id) != stamp:
            due[row.session_id] = stamp
    return due
