"""Defines a date that the user has marked, and how the figures differ before and since. The JSON is public."""

from enum import StrEnum

from msgspec import Struct

DAYS_BEFORE = 90


class MarkedDate(Struct, frozen=True, kw_only=True, rename="camel"):
    id: int
    at: int
    """This is the local midnight at which the day began."""
    note: str
    project: str | None = None
    """This is the project's path, or `None` for all projects."""


class ChangeVerdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NO_CHANGE = "no_change"
    TOO_EARLY = "too_early"


class Ratio(Struct, frozen=True):
    """Holds one figure over some sessions. The `value` is `part / whole`, or `None` if no session counts."""

    value: float | None
    part: float
    whole: float
    sessions: int


class FigureChange(Struct, frozen=True):
    before: Ratio
    since: Ratio
    verdict: ChangeVerdict


class DateComparison(Struct, frozen=True, kw_only=True, rename="camel"):
    """Compares the sessions that began in the days before a marked date with those since."""

    date: MarkedDate
    first_try_rate: FigureChange
    rework_share: FigureChange
    cost_per_request: FigureChange
    sessions_before: list[str]
    sessions_since: list[str]
