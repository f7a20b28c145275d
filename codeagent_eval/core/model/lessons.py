"""Defines lessons: mistakes that recur in a repository, with the lines that would prevent them. The JSON is public."""

from enum import StrEnum

from msgspec import Struct


class LessonKind(StrEnum):
    COMMAND = "command"
    INSTRUCTION = "instruction"
    FINDING = "finding"
    CONTEXT = "context"


class LessonState(StrEnum):
    OPEN = "open"
    APPLIED = "applied"
    DISMISSED = "dismissed"


class EffectVerdict(StrEnum):
    HELPED = "helped"
    NO_EFFECT = "no_effect"
    TOO_EARLY = "too_early"


class Sighting(Struct, kw_only=True, rename="camel", gc=False):
    """Records one time that a mistake was made. The library stores these, and lessons are mined from them."""

    kind: LessonKind
    key: str
    """Sightings of one kind with the same key are the same mistake."""
    step: int
    step_id: str = ""
    fix_step: int | None = None
    at: int | None = None
    wasted_usd: float | None = None
    """This and `wasted_ms` cover only the steps from the mistake to its mending. They are `None` if not known."""
    wasted_ms: int | None = None
    facts: dict[str, str | int] = {}
    """These are what the lesson is worded from. They are redacted, and never come from a tool's output."""


class SessionSightings(Struct, kw_only=True):
    """Holds all that lessons need of one session."""

    sightings: list[Sighting] = []
    chances: list[str] = []
    """These name what the session did in which a mistake could have happened, such as running `npm`."""
    origin: str = ""
    """This is the id of the first model request, which a fork or a resumed copy shares with its original."""


class LessonExample(Struct, kw_only=True, rename="camel"):
    session_id: str
    step: int
    step_id: str = ""
    fix_step: int | None = None
    at: int | None = None


class Tally(Struct, frozen=True):
    hit: int
    of: int
    """This counts the sessions in which the mistake could have happened."""


class Effect(Struct, kw_only=True, rename="camel"):
    """Compares how often a mistake was made before and since its lesson was applied."""

    applied_at: int
    before: Tally
    after: Tally
    verdict: EffectVerdict


class Lesson(Struct, kw_only=True, rename="camel"):
    """Describes one mistake that recurs across the sessions of a repository."""

    id: str
    """This depends only on the repository, the kind and the key, so it stays the same as sessions are added."""
    project: str
    """This is the project's name."""
    repository: str
    kind: LessonKind
    problem: str
    rule: str
    """This is one line for the agent's instructions file."""
    sessions: list[str]
    examples: list[LessonExample]
    wasted_usd: float | None = None
    wasted_ms: int | None = None
    state: LessonState = LessonState.OPEN
    effect: Effect | None = None
    agents: list[str] = []
    """These are the agents that made the mistake."""
    files: list[str] = []
    """These are the instructions files, within the repository, that the rule would go in or has gone in."""
    missing_from: list[str] = []
    """These are the files that the rule was added to, but that no longer have it."""


class MinedLesson(Struct, frozen=True):
    """Holds a lesson, with what is needed to tell whether it helped. A time is that of the session's start."""

    lesson: Lesson
    hits: dict[str, int | None]
    """These are the times of the sessions that made the mistake, by id."""
    chances: dict[str, int | None]
    """These are the times of the sessions in which it could have happened, by id. They include the hits."""
