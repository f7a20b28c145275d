"""Finds the sightings of batches of sessions, and saves them. It can run in a child process."""

import logging

from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.model.lessons import SessionSightings
from codeagent_eval.grading.evidence import weighed_analysis
from codeagent_eval.lessons.observing import observe
from codeagent_eval.lessons.seen import SeenSession
from codeagent_eval.library.lessons.planning import SightingBatch
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.store import database, sessions, sightings


def observe_batch(batch: SightingBatch) -> int:
    """Reads a batch of sessions, saves their sightings, and returns its size."""
    found: dict[str, SessionSightings | None] = {}
    for session_id in batch.stamps:
        try:
            found[session_id] = _sightings_of(batch.library_ref, session_id)
        except LockedError:
            continue
        except InputError:  # Its log is gone and has no copy, so what was last found stands.
            found[session_id] = None
        except Exception:  # One unforeseen session must not stop the pass.
            logging.getLogger(__name__).exception("Cannot find the sightings of %s", session_id)
            found[session_id] = None
    with database.writing(batch.library_ref.path, durable=False) as store:
        for session_id, its_sightings in found.items():
            if sessions.rows_of(store, session_id):  # It may have been forgotten meanwhile.
                sightings.save(store, session_id, batch.stamps[session_id], its_sightings)
    return len(batch.stamps)


def _sightings_of(library_ref: LibraryRef, session_id: str) -> SessionSightings:
    session, spend = inspection.load(library_ref, session_id)
    if not session.has_agent_activity:
        return SessionSightings()
    analysis = weighed_analysis(session, inspection.conditions_of(library_ref, session_id))
    return observe(SeenSession(analysis, spend, library_ref.price_book()))
