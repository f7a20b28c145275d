"""Narrows a snapshot by the Monitor's filters, and finds the sessions behind a figure."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.monitor.periods import Buckets, Period, buckets
from codeagent_eval.monitor.snapshot import Array, Snapshot, Table
from codeagent_eval.store.activity import UNKNOWN

_BEFORE_ANY_AGENT = 1_577_836_800_000  # This is the start of 2020.
SessionLookup = Callable[[], list[str]]
"""It returns the ids of the sessions behind a figure, largest contributor first. It runs only on a click."""


class Selection(Struct, frozen=True, kw_only=True):
    """Holds the Monitor's filters. A filter that is `None` lets everything through."""

    period: Period | None = None
    agent: str | None = None
    project: str | None = None
    model: str | None = None


class Timeline(NamedTuple):
    """Holds the data of a stacked bar chart."""

    buckets: Buckets
    keys: list[str]
    values: Array
    """They are indexed by key, and then by bucket."""
    find_sessions: Callable[[int, int | None], SessionLookup]
    """It takes a bucket, and the position of a key or `None` for the whole bar."""
    undated: float
    """This amount has no time, and so is in no bar."""


class Choices(NamedTuple):
    """Holds the values that the filters can be set to, the most recently used first."""

    agents: list[str]
    projects: list[str]
    models: list[str]
    last_active: int | None


class SelectedData:
    """Applies a `Selection` to the tables of a `Snapshot`. Each of the Monitor's reports is a function of one."""

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        self.snapshot = snapshot
        self.selection = selection

    def of(self, table: Table, wanted: Array | None = None) -> Table:
        """Returns the rows that pass the filters and, if it is given, the `wanted` mask."""
        return where(table, self.passing(table) if wanted is None else self.passing(table) & wanted)

    def passing(self, table: Table) -> Array:
        """Returns a mask of the rows that pass. Without a model column, the session's models decide."""
        chosen = self.selection
        name_codes = self.snapshot.name_codes
        keep: Array = self._passing_sessions[table["session"]]
        if chosen.period:
            keep &= (table["at"] >= chosen.period.since) & (table["at"] < chosen.period.until)
        if chosen.model is not None:
            if "model" in table:
                keep &= table["model"] == name_codes[chosen.model]
            else:
                keep &= self._uses_model[table["session"]]
        return keep

    def names(self, codes: Array) -> list[str]:
        names = list(self.snapshot.name_codes)
        return [names[code] for code in codes.tolist()]

    def groups(self, table: Table, column: str) -> Iterator[tuple[str, Table]]:
        """Yields each name in a column, with its rows."""
        names = list(self.snapshot.name_codes)
        return ((names[code], rows) for code, rows in groups(table, column))

    def lookup(self, table: Table, weight: str | None = None, only: Callable[[], Array] | None = None) -> SessionLookup:
        """Returns a lookup of these rows' sessions, ranked by the sum of `weight`, the number of rows, and recency."""
        snapshot = self.snapshot

        def ranked() -> list[str]:
            rows = where(table, only()) if only else table
            size = len(snapshot.rows)
            counts = np.bincount(rows["session"], minlength=size)
            sums = np.bincount(rows["session"], rows[weight], size) if weight else counts
            present = np.flatnonzero(counts)
            order = np.lexsort((-snapshot.sessions["at"][present], -counts[present], -sums[present]))
            return [snapshot.summaries[position].id for position in present[order].tolist()]

        return ranked

    def lookup_by_peak(self, table: Table, column: str) -> SessionLookup:
        """Returns a lookup of the sessions that have anything in `column`, ranked by their highest value."""

        def ranked() -> list[str]:
            peaks = np.zeros(len(self.snapshot.rows))
            np.maximum.at(peaks, table["session"], table[column])
            order = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
            return [self.snapshot.summaries[position].id for position in order.tolist()]

        return ranked

    def timeline(
        self, table: Table, keys: list[str], series: Array, amount: str | None = None, rank: str | None = None
    ) -> Timeline:
        """Sums `amount`, or counts rows. `series` holds each row's position in `keys`. Undated rows are left out."""
        is_dated = table["at"] != UNKNOWN
        undated = float(table[amount][~is_dated].sum() if amount else (~is_dated).sum())
        table = where(table, is_dated)
        series = series[is_dated]
        times = table["at"]
        period = self.selection.period or _covering(times)
        bars = buckets(period)
        bar = np.searchsorted(bars.edges[1:-1], times, "right")
        values = np.bincount(series * bars.size + bar, table[amount] if amount else None, len(keys) * bars.size)

        def lookup_for_bar(bucket: int, key: int | None) -> SessionLookup:
            return self.lookup(table, rank or amount, lambda: (bar == bucket) & (key is None or series == key))

        return Timeline(bars, keys, values.reshape(len(keys), bars.size), lookup_for_bar, undated)

    @cached_property
    def _passing_sessions(self) -> Array:
        sessions = self.snapshot.sessions
        keep = np.ones(len(self.snapshot.rows), bool)
        for column, name in (("agent", self.selection.agent), ("project", self.selection.project)):
            if name is not None:
                keep &= sessions[column] == self.snapshot.name_codes[name]
        return keep

    @cached_property
    def _uses_model(self) -> Array:
        spend = self.snapshot.spend
        using = spend["session"][spend["model"] == self.snapshot.name_codes[self.selection.model or ""]]
        return np.bincount(using, minlength=len(self.snapshot.rows)) > 0


def _covering(times: Array) -> Period:
    """Returns the period of these times. Implausible ones are ignored, so that they do not stretch the chart."""
    likely = times[(times >= _BEFORE_ANY_AGENT) & (times < day_start(date.today(), 2))]
    return Period.covering(likely.min(), likely.max()) if likely.size else Period.ending(date.today(), 1)


def where(table: Table, keep: Array) -> Table:
    """Returns the rows for which `keep` is true."""
    if keep.all():
        return dict(table)
    positions = np.flatnonzero(keep)
    return {name: values[positions] for name, values in table.items()}


def groups(table: Table, column: str) -> Iterator[tuple[int, Table]]:
    """Yields each code in a column, with its rows."""
    codes = table[column]
    order = np.argsort(
        codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable"
    )  # On small integers, this is a radix sort.
    ordered = {name: values[order] for name, values in table.items()}
    sizes = np.bincount(codes)
    ends = np.cumsum(sizes)
    for code in np.flatnonzero(sizes).tolist():
        yield code, {name: values[ends[code] - sizes[code] : ends[code]] for name, values in ordered.items()}


def session_count(table: Table) -> int:
    return int(np.count_nonzero(np.bincount(table["session"])))


def choices(snapshot: Snapshot) -> Choices:
    def latest_first(table: Table, column: str) -> list[str]:
        latest = np.full(len(snapshot.name_codes), UNKNOWN - 1)
        np.maximum.at(latest, table[column], table["at"])
        used = np.flatnonzero(latest[1:] >= UNKNOWN) + 1
        return SelectedData(snapshot, Selection()).names(used[np.argsort(-latest[used], kind="stable")])

    sessions = snapshot.sessions
    spend = snapshot.spend
    last = int(sessions["at"].max(initial=UNKNOWN))
    named = (latest_first(sessions, "agent"), latest_first(sessions, "project"), latest_first(spend, "model"))
    return Choices(*named, None if last == UNKNOWN else last)
