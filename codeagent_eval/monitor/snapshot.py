"""The library as arrays, so that a view is a few passes over them. Each table loads when it is first needed."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from codeagent_eval.core.session import Listing, PlanLimit
from codeagent_eval.core.summary import Summary
from codeagent_eval.store import activity, collections, database, sessions, usage
from codeagent_eval.store.activity import LAYOUTS, UNKNOWN
from codeagent_eval.store.usage import SpendLine

Array = NDArray[Any]
Table = dict[str, Array]
"""Columns of one length. `session` is a position in `Snapshot.summaries`, and `at` a time or `UNKNOWN`."""


class Vocabulary(dict[str, int]):
    """Numbers names as they are met. 0 is the empty one, which stands for unknown."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]

    def encode(self, names: Iterable[str]) -> Array:
        return np.fromiter(map(self.__getitem__, names), np.intp)


class Snapshot:
    """Covers the sessions of `sessions --all`. Use it on one thread at a time."""

    def __init__(self, library: Path, collection: str) -> None:
        self.library = library
        with database.reading(library) as store:
            every = sessions.summaries(store, collections.find(store, collection))
        self._positions = {
            row: n for n, row in enumerate(row for row, each in every.items() if each.listing is not Listing.DELETED)
        }
        self.rows = list(self._positions)
        self.summaries: list[Summary] = [every[row] for row in self.rows]
        self.words = Vocabulary()
        """Of every column that holds names."""
        self.sessions: Table = {
            "session": np.arange(len(self.rows)),
            "at": np.array([each.ended_at or UNKNOWN for each in self.summaries], np.int64),
            "agent": self.words.encode(each.agent for each in self.summaries),
            "project": self.words.encode(each.project or "" for each in self.summaries),
        }
        self._activity: dict[str, Table] = {}

    @cached_property
    def spend(self) -> Table:
        """`cost` is 0 where `priced` is false."""
        with database.reading(self.library) as store:
            found = usage.spend_values(store, self._positions)
        names = ("row", *SpendLine._fields)
        columns = dict(zip(names, zip(*found, strict=True) if found else [()] * len(names), strict=True))
        table = {
            "session": self._positions_of(columns.pop("row")),
            "at": np.array([each or UNKNOWN for each in columns.pop("start")], np.int64),
            "model": self.words.encode(each or "" for each in columns.pop("model")),
            **{name: np.array(values, float) for name, values in columns.items()},
        }
        table["priced"] = ~np.isnan(table["cost"])
        table["cost"] = np.nan_to_num(table["cost"])
        table["tokens"] = table["input"] + table["output"] + table["cache_read"] + table["cache_write"]
        return table

    @cached_property
    def grades(self) -> Table:
        """A row for each session. `score` is `UNKNOWN` for one with none."""
        return {
            **self.sessions,
            "score": np.array([UNKNOWN if each.score is None else each.score for each in self.summaries], np.intp),
            "status": self.words.encode(each.outcome.status if each.outcome else "" for each in self.summaries),
            "attention": np.array([each.needs_attention for each in self.summaries], bool),
        }

    @cached_property
    def findings(self) -> Table:
        """A row for each kind that counts against each session."""
        kinds = [each.finding_kinds for each in self.summaries]
        holders = np.repeat(self.sessions["session"], np.fromiter(map(len, kinds), np.intp))
        return {"session": holders, "kind": self.words.encode(chain.from_iterable(kinds))}

    @cached_property
    def plan_limits(self) -> list[tuple[Summary, PlanLimit]]:
        with database.reading(self.library) as store:
            found = activity.plan_limits(store)
        held = ((self._positions[row], limits) for row, limits in found.items() if row in self._positions)
        return [(self.summaries[position], each) for position, limits in held for each in limits]

    def activity(self, column: str) -> Table:
        """One of `LAYOUTS`. Each session's records are together, and in their order."""
        if column not in self._activity:
            self._activity[column] = self._unpack(column)
        return self._activity[column]

    def _unpack(self, column: str) -> Table:
        with database.reading(self.library) as store:
            found = activity.packed(store, column, self.rows)
        rows, name_lists, blobs = zip(*found, strict=True) if found else ((), (), ())
        layout = np.dtype([(name, f"<{code}") for name, code in LAYOUTS[column].items()])
        records = np.frombuffer(b"".join(blobs), layout)
        sizes = np.fromiter(map(len, blobs), np.intp) // layout.itemsize
        table = {name: np.ascontiguousarray(records[name]) for name in LAYOUTS[column]}
        table["session"] = np.repeat(self._positions_of(rows), sizes)
        names = msgspec.json.decode(f"[{','.join(name_lists)}]", type=list[list[str]])
        codes, lengths = self.words.encode(chain.from_iterable(names)), np.fromiter(map(len, names), np.intp)
        offsets = np.repeat(np.cumsum(lengths) - lengths, sizes)
        for name in table.keys() & {"model", "tool"}:
            table[name] = codes[offsets + table[name]]
        return table

    def _positions_of(self, rows: Iterable[int]) -> Array:
        return np.fromiter(map(self._positions.__getitem__, rows), np.intp)
