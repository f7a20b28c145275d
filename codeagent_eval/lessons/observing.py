"""Finds the mistakes of every kind in one session, ready to be stored."""

from codeagent_eval.core.model.lessons import SessionSightings, Sighting
from codeagent_eval.lessons.registry import MINERS
from codeagent_eval.lessons.seen import SeenSession


def observe(seen: SeenSession) -> SessionSightings:
    """Returns the session's redacted sightings, without those in the steps that a fork copied."""
    session = seen.session
    found = SessionSightings(origin=next((step.request for step in session.steps if step.request), ""))
    if session.is_within_parent:
        return found
    for miner in MINERS.values():
        of_kind = miner.observe(seen)
        own = (sighting for sighting in of_kind.sightings if sighting.step > session.copied_steps)
        found.sightings += [_completed(sighting, seen) for sighting in own]
        found.chances += of_kind.chances
    found.chances = sorted(set(found.chances))
    return found


def _completed(sighting: Sighting, seen: SeenSession) -> Sighting:
    step = seen.session.steps[sighting.step - 1]
    sighting.step_id = step.id
    sighting.at = sighting.at or step.timestamp
    sighting.key = seen.scrub(sighting.key)
    sighting.facts = {
        name: seen.scrub(value) if isinstance(value, str) else value for name, value in sighting.facts.items()
    }
    return sighting
