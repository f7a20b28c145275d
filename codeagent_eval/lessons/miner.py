"""Defines the interface that each kind of lesson implements."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct

from codeagent_eval.core.model.lessons import SessionSightings, Sighting
from codeagent_eval.lessons.seen import SeenSession

SightingsBySession = Mapping[str, Sequence[Sighting]]
_USUAL_MINIMUM = 3
_SESSIONS_PER_COINCIDENCE = 100


class Draft(Struct, kw_only=True):
    """Describes a mistake that may be a lesson. It becomes one if enough separate sessions made it."""

    key: str
    """The lesson's id is made from this, so it should stay the same as sessions are added."""
    problem: Callable[[int], str]
    """This words the problem in the interface's language, given the number of separate sessions that had it."""
    rule: str
    sightings: SightingsBySession
    chance: str | None = None
    """The mistake could have happened in the sessions with this among their `chances`. `None` means in any."""
    min_sessions: int = 2


class Miner(Struct, frozen=True):
    """Finds one kind of lesson."""

    observe: Callable[[SeenSession], SessionSightings]
    """This finds the mistakes in one session. The caller redacts them, and fills in `step_id` and `at`."""
    mine: Callable[[SightingsBySession], Iterable[Draft]]
    """This is given the sightings of its kind in one repository, with the oldest session first."""


def all_of(sightings: SightingsBySession) -> Iterator[Sighting]:
    return (sighting for found in sightings.values() for sighting in found)


def by_key(
    sightings: SightingsBySession, key: Callable[[Sighting], str] = attrgetter("key")
) -> dict[str, dict[str, list[Sighting]]]:
    """Splits the sightings by their key, and keeps the sessions in their order."""
    groups: dict[str, dict[str, list[Sighting]]] = {}
    for session_id, found in sightings.items():
        for sighting in found:
            groups.setdefault(key(sighting), {}).setdefault(session_id, []).append(sighting)
    return groups


def usual_minimum(sightings: SightingsBySession) -> int:
    """Returns how many sessions make a habit. Among thousands, a few have anything in common by chance."""
    return max(_USUAL_MINIMUM, len(sightings) // _SESSIONS_PER_COINCIDENCE)
