"""Narrowing a snapshot by the Monitor's filters, and the ways back from a figure to its sessions."""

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

_BEFORE_ANY_AGENT = 1_577_836_800_000  # 2020
SessionLookup = Callable[[], list[str]]
"""Gives the ids of the sessions behind a figure, those that add most to it first."""


class Selection(Struct, frozen=True, kw_only=True):
    """`None` lets everything through."""

    period: Period | None = None
    agent: str | None = None
    project: str | None = None
    model: str | None = None


class Timeline(NamedTuple):
    buckets: Buckets
    keys: list[str]
    values: Array
    """By key, and then by bucket."""
    find_sessions: Callable[[int, int | None], SessionLookup]
    """Takes a bucket, and the position of a key or `None` for the whole bar."""
    undated: float
    """The amount that is in no bar."""


class Choices(NamedTuple):
    """What the filters can be set to, the latest used first."""

    agents: list[str]
    projects: list[str]
    models: list[str]
    last_active: int | None


class SelectedData:
    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        self.snapshot, self.selection = snapshot, selection

    def of(self, table: Table, wanted: Array | None = None) -> Table:
        return where(table, self.passing(table) if wanted is None else self.passing(table) & wanted)

    def passing(self, table: Table) -> Array:
        """A table without a model's column passes by the models that the session used."""
        chosen, words = self.selection, self.snapshot.words
        keep: Array = self._sessions[table["session"]]
        if chosen.period:
            keep &= (table["at"] >= chosen.period.since) & (table["at"] < chosen.period.until)
        if chosen.model is not None:
            keep &= table["model"] == words[chosen.model] if "model" in table else self._users[table["session"]]
        return keep

    def names(self, codes: Array) -> list[str]:
        words = list(self.snapshot.words)
        return [words[code] for code in codes.tolist()]

    def groups(self, table: Table, column: str) -> Iterator[tuple[str, Table]]:
        """The rows for each name in a column."""
        words = list(self.snapshot.words)
        return ((words[code], rows) for code, rows in groups(table, column))

    def find_sessions(
        self, table: Table, weight: str | None = None, only: Callable[[], Array] | None = None
    ) -> SessionLookup:
        """To the sessions of these rows, by their sum of `weight`, then by their number of rows, then newest first."""
        snapshot = self.snapshot

        def ranked() -> list[str]:
            rows, size = where(table, only()) if only else table, len(snapshot.rows)
            counts = np.bincount(rows["session"], minlength=size)
            sums = np.bincount(rows["session"], rows[weight], size) if weight else counts
            held = np.flatnonzero(counts)
            order = np.lexsort((-snapshot.sessions["at"][held], -counts[held], -sums[held]))
            return [snapshot.summaries[each].id for each in held[order].tolist()]

        return ranked

    def lookup_by_peak(self, table: Table, column: str) -> SessionLookup:
        """To the sessions that have anything in `column`, by their highest."""

        def ranked() -> list[str]:
            peaks = np.zeros(len(self.snapshot.rows))
            np.maximum.at(peaks, table["session"], table[column])
            order = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
            return [self.snapshot.summaries[each].id for each in order.tolist()]

        return ranked

    def timeline(
        self, table: Table, keys: list[str], series: Array, amount: str | None = None, rank: str | None = None
    ) -> Timeline:
        """Sums `amount`, or counts rows. `series` holds each row's position in `keys`. Undated rows are left out."""
        is_dated = table["at"] != UNKNOWN
        undated = float(table[amount][~is_dated].sum() if amount else (~is_dated).sum())
        table, series = where(table, is_dated), series[is_dated]
        times = table["at"]
        period = self.selection.period or _covering(times)
        bars = buckets(period)
        bar = np.searchsorted(bars.edges[1:-1], times, "right")
        values = np.bincount(series * bars.size + bar, table[amount] if amount else None, len(keys) * bars.size)

        def find_sessions(bucket: int, key: int | None) -> SessionLookup:
            return self.find_sessions(table, rank or amount, lambda: (bar == bucket) & (key is None or series == key))

        return Timeline(bars, keys, values.reshape(len(keys), bars.size), find_sessions, undated)

    @cached_property
    def _sessions(self) -> Array:
        sessions = self.snapshot.sessions
        keep = np.ones(len(self.snapshot.rows), bool)
        for column, name in (("agent", self.selection.agent), ("project", self.selection.project)):
            if name is not None:
                keep &= sessions[column] == self.snapshot.words[name]
        return keep

    @cached_property
    def _users(self) -> Array:
        spend = self.snapshot.spend
        using = spend["session"][spend["model"] == self.snapshot.words[self.selection.model or ""]]
        return np.bincount(using, minlength=len(self.snapshot.rows)) > 0


def _covering(times: Array) -> Period:
    """A damaged clock's times go in the first or the last bar, and do not stretch the chart."""
    likely = times[(times >= _BEFORE_ANY_AGENT) & (times < day_start(date.today(), 2))]
    return Period.covering(likely.min(), likely.max()) if likely.size else Period.ending(date.today(), 1)


def where(table: Table, keep: Array) -> Table:
    if keep.all():
        return dict(table)
    positions = np.flatnonzero(keep)
    return {name: values[positions] for name, values in table.items()}


def groups(table: Table, column: str) -> Iterator[tuple[int, Table]]:
    codes = table[column]
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")  # a radix sort
    ordered, sizes = {name: values[order] for name, values in table.items()}, np.bincount(codes)
    ends = np.cumsum(sizes)
    for code in np.flatnonzero(sizes).tolist():
        yield code, {name: values[ends[code] - sizes[code] : ends[code]] for name, values in ordered.items()}


def session_count(table: Table) -> int:
    return len(set(table["session"].tolist()))


def choices(snapshot: Snapshot) -> Choices:
    def latest_first(table: Table, column: str) -> list[str]:
        latest = np.full(len(snapshot.words), UNKNOWN - 1)
        np.maximum.at(latest, table[column], table["at"])
        used = np.flatnonzero(latest[1:] >= UNKNOWN) + 1
        return SelectedData(snapshot, Selection()).names(used[np.argsort(-latest[used], kind="stable")])

    sessions, spend = snapshot.sessions, snapshot.spend
    last = int(sessions["at"].max(initial=UNKNOWN))
    named = (latest_first(sessions, "agent"), latest_first(sessions, "project"), latest_first(spend, "model"))
    return Choices(*named, None if last == UNKNOWN else last)
