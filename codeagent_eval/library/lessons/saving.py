"""Finds the sightings of batches of sessions, and saves them. It can run in a child process."""

import logging

from codeagent_eval.core.model.lessons import SessionSightings
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import PriceBook, Spend
from codeagent_eval.grading.evidence import weighed_analysis
from codeagent_eval.lessons.observing import observe
from codeagent_eval.lessons.seen import SeenSession
from codeagent_eval.library.shared_reading import SharedReading
from codeagent_eval.library.views import inspection
from codeagent_eval.store import database, labels, sessions, sightings


def observe_batch(reading: SharedReading, stamps: dict[str, str]) -> None:
    """Finds and saves the sightings of a batch of sessions. Where that cannot be done, what was last found stands."""
    library = reading.library_ref.path
    with database.reading(library) as store:
        user_labels = labels.of_sessions(store, stamps)
    found: dict[str, SessionSightings | None] = {}
    for session_id, priced in reading.priced_sessions(stamps):
        try:
            found[session_id] = _sightings_of(*priced, user_labels[session_id], reading.prices) if priced else None
        except Exception:  # One unforeseen session must not stop the pass.
            logging.getLogger(__name__).exception("Cannot find the sightings of %s", session_id)
            found[session_id] = None
    with database.writing(library, durable=False) as store:
        known = sessions.still_known(store, found)  # A session may have been forgotten meanwhile.
        sightings.save(store, stamps, {key: value for key, value in found.items() if key in known})


def _sightings_of(session: Session, spend: Spend, user_labels: labels.Labels, prices: PriceBook) -> SessionSightings:
    if not session.has_agent_activity:
        return SessionSightings()
    return observe(SeenSession(weighed_analysis(session, inspection.conditions_from(user_labels)), spend, prices))
