"""Defines what the `evidence` rubric finds in a session, and how the session ended. Their JSON is a public contract."""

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
    """Describes one thing that went wrong in a session, at certain steps.

    A detector gives the kind, severity, steps and parameters. The rubric fills in the rest.
    """

    id: str = ""
    """It stays the same as the session grows or is renumbered, so that a dismissed finding stays dismissed."""
    kind: str
    dimension: str = ""
    severity: Severity
    steps: list[int]
    """They are numbered from 1 over the whole session. The first is the one to show."""
    step_ids: list[str] = []
    params: dict[str, str | int] = {}
    """These fill in the message. `subject` tells apart two findings of one kind at one step."""
    message: str = ""
    suggestion: str = ""
    points: float = 0
    """This is what it took from its dimension's score."""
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


NO_EVIDENCE = "no_evidence"
"""This stands for a finding's kind as the reason for a cap, if nothing shows that the work is right."""


class Band(StrEnum):
    LOW = "low"
    MIDDLE = "middle"
    HIGH = "high"


class Outcome(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    """Says how a session ended, and how likely it is to have done what was asked."""

    status: Status
    likelihood: float
    """This is the probability that the last request was achieved.

    It is calibrated on sessions of which half succeeded, so it ranks sessions and is not a real-world rate.
    """
    band: Band
    step: int | None = None
    """This is the step that shows the status best."""
    trivial: bool = False
    """This is true for a short chat with no tool call. It is left out of every mean."""
    docs_only: bool = False
    """This is true if the session is unverified only because it changed nothing that a check could judge."""
    reported_broken: bool = False
    """This is true if the session is unverified, and the person reported a defect that was not fixed."""


class Verdict(StrEnum):
    WORKED = "worked"
    FAILED = "failed"


class Mark(Struct, frozen=True, kw_only=True, gc=False):
    """Holds the user's own verdict on a session."""

    verdict: Verdict
    note: str = ""
