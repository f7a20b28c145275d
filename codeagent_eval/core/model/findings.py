"""What the `evidence` rubric finds in a session, and how the session ended. Their JSON is a public contract."""

from enum import StrEnum

from msgspec import Struct


class Severity(StrEnum):
    INFO = "info"
    MINOR = "minor"
    MAJOR = "major"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


class Finding(Struct, kw_only=True, rename="camel", gc=False):
    """A detector gives the kind, severity, steps and parameters. The rubric fills in the rest."""

    id: str = ""
    """Stays the same as the session grows or is renumbered, so that a dismissal holds."""
    kind: str
    dimension: str = ""
    severity: Severity
    steps: list[int]
    """Numbered from 1 over the whole session. The first is the one to show."""
    step_ids: list[str] = []
    params: dict[str, str | int] = {}
    """What the wording names. `subject` tells apart two findings of one kind at one step."""
    message: str = ""
    suggestion: str = ""
    points: float = 0
    """What it took from its dimension's score."""
    dismissed: bool = False


class Status(StrEnum):
    VERIFIED = "verified"
    UNVERIFIED = "unverified"
    FAILING = "failing"
    GAVE_UP = "gave_up"
    CUT_OFF = "cut_off"
    IN_PROGRESS = "in_progress"
    NO_CHANGES = "no_changes"


BAD_ENDINGS = frozenset({Status.FAILING, Status.GAVE_UP, Status.CUT_OFF})


class Band(StrEnum):
    LOW = "low"
    MIDDLE = "middle"
    HIGH = "high"


class Outcome(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    status: Status
    likelihood: float
    """That the last request was achieved, among sessions of which half were. It ranks; it is no real-world rate."""
    band: Band
    step: int | None = None
    """The step that shows the status best."""


class Verdict(StrEnum):
    WORKED = "worked"
    FAILED = "failed"


class Mark(Struct, frozen=True, kw_only=True, gc=False):
    """What the user says of a session."""

    verdict: Verdict
    note: str = ""
