"""Defines ranges of days in local time, and the buckets that a chart divides them into."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from enum import StrEnum
from itertools import count, takewhile
from typing import NamedTuple

from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.core.text.i18n import mark

_HOUR_MS = 3_600_000


class Period(NamedTuple):
    """Holds a range of local days, with both ends included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Period":
        return cls(date.fromordinal(max(1, last.toordinal() - days + 1)), last)

    @classmethod
    def covering(cls, earliest: int, latest: int) -> "Period":
        return cls(date.fromtimestamp(earliest / 1000), date.fromtimestamp(latest / 1000))

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def since(self) -> int:
        return day_start(self.first)

    @property
    def until(self) -> int:
        return day_start(self.last, 1)

    @property
    def previous(self) -> "Period":
        return Period.ending(max(self.first, date.min + timedelta(1)) - timedelta(1), self.days)


def _month_up_to(day: date) -> Period:
    return Period(day.replace(day=1), day)


DEFAULT_PERIOD = mark("Last 30 days")
NAMED_PERIODS: dict[str, Callable[[date], Period]] = {
    mark("Today"): lambda today: Period.ending(today, 1),
    mark("Yesterday"): lambda today: Period.ending(today - timedelta(1), 1),
    mark("Last 7 days"): lambda today: Period.ending(today, 7),
    DEFAULT_PERIOD: lambda today: Period.ending(today, 30),
    mark("Last 90 days"): lambda today: Period.ending(today, 90),
    mark("This month"): _month_up_to,
    mark("Last month"): lambda today: _month_up_to(today - timedelta(today.day)),
    mark("Last 365 days"): lambda today: Period.ending(today, 365),
}
"""It maps the English name of each period to a function that takes today's date."""
WIDENING_PERIODS = (DEFAULT_PERIOD, "Last 90 days", "Last 365 days")
"""These are tried in turn until one holds enough sessions."""


def named_period(name: str | None) -> Period | None:
    """Returns one of `NAMED_PERIODS` as of today. `None` stands for all time."""
    return NAMED_PERIODS[name](date.today()) if name else None


class Unit(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


class Buckets(NamedTuple):
    unit: Unit
    edges: list[int]
    """They give the time at which each bucket starts, and then the time at which the last ends."""

    @property
    def size(self) -> int:
        return len(self.edges) - 1


# Each unit has the longest period that it is used for, in days, and a function. That takes a day and a number n, and
# returns the start of the nth bucket after the one that holds the day.
_UNITS: dict[Unit, tuple[float, Callable[[date, int], date]]] = {
    Unit.DAY: (100, lambda day, n: day + timedelta(n)),
    Unit.WEEK: (560, lambda day, n: day + timedelta(7 * n - day.weekday())),
    Unit.MONTH: (2500, lambda day, n: date(day.year + (day.month + n - 1) // 12, (day.month + n - 1) % 12 + 1, 1)),
    Unit.YEAR: (float("inf"), lambda day, n: date(day.year + n, 1, 1)),
}


def buckets(period: Period) -> Buckets:
    """Divides a period for a chart. The first and the last bucket may be only part of a week, month or year."""
    if period.days == 1:
        return Buckets(Unit.HOUR, [*range(period.since, period.until, _HOUR_MS), period.until])
    unit = next(candidate for candidate, (most, _) in _UNITS.items() if period.days <= most)
    starts: Iterator[date] = (_UNITS[unit][1](period.first, n) for n in count(1))
    inner = map(day_start, takewhile(lambda day: day <= period.last, starts))
    return Buckets(unit, [period.since, *inner, period.until])
