"""Defines the interface that each kind of lesson implements."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from codeagent_eval.core.model.lessons import SessionSightings, Sighting
from codeagent_eval.lessons.seen import SeenSession

SightingsBySession = Mapping[str, Sequence[Sighting]]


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
