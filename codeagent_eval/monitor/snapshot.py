"""The library as arrays, so that a view is a few passes over them. Each table loads when it is first needed."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from codeagent_eval.core.model.session import Listing, PlanLimit
from codeagent_eval.core.model.summary import Summary, redundant_copies
from codeagent_eval.store import activity, collections, database, sessions, usage
from codeagent_eval.store.activity import LAYOUTS, UNKNOWN, CallOrigin
from codeagent_eval.store.usage import SpendLine

Array = NDArray[Any]
Table = dict[str, Array]
"""Columns of one length. `session` is a position in `Snapshot.summaries`, and `at` a time or `UNKNOWN`."""
SPEND = "spend"


class NameCodes(dict[str, int]):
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

    def __init__(self, library: Path, collection: str, earlier: "Snapshot | None" = None) -> None:
        """Of the tables that `earlier` has loaded, only the sessions that have changed are loaded again."""
        self.library = library
        with database.reading(library) as store:
            every = sessions.stamped_summaries(store, collections.find(store, collection))
        copies = redundant_copies(summary for _, summary in every.values())
        self._versions = {
            row: (stamp, summary)
            for row, (stamp, summary) in every.items()
            if summary.listing is not Listing.DELETED and summary.id not in copies
        }
        self.rows = list(self._versions)
        self.summaries: list[Summary] = [summary for _, summary in self._versions.values()]
        self._positions = {row: position for position, row in enumerate(self.rows)}
        self._tables: dict[str, Table] = {}
        self.words = NameCodes()
        """Of every column that holds names."""
        if earlier:
            self._carry_over(earlier)
        self.sessions: Table = {
            "session": np.arange(len(self.rows)),
            "at": np.array([each.ended_at or UNKNOWN for each in self.summaries], np.int64),
            "agent": self.words.encode(each.agent for each in self.summaries),
            "project": self.words.encode(each.project or "" for each in self.summaries),
        }

    @property
    def spend(self) -> Table:
        """`cost` is 0 where `priced` is false."""
        return self.table(SPEND)

    @cached_property
    def errors(self) -> Table:
        """With a failure that an earlier session holds too marked as copied."""
        table = self.table("errors")
        identity, holder = table["identity"], np.array(self.rows, np.int64)[table["session"]]
        known = np.flatnonzero(identity)
        order = known[np.lexsort((holder[known], identity[known]))]
        _, firsts, groups = np.unique(identity[order], return_index=True, return_inverse=True)
        origin = table["origin"].copy()
        origin[order[holder[order] != holder[order[firsts]][groups]]] = CallOrigin.COPIED
        return table | {"origin": origin}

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

    def table(self, name: str) -> Table:
        """`SPEND`, or one of `LAYOUTS`. Each session's records are together, and in their order."""
        if name not in self._tables:
            self._tables[name] = self._load(name, self.rows)
        return self._tables[name]

    def _carry_over(self, earlier: "Snapshot") -> None:
        tables = earlier._tables.copy()  # before the words, to which another thread may be adding
        self.words.update(earlier.words.copy())
        changed = {row for row, version in self._versions.items() if version != earlier._versions.get(row)}
        moved = np.array([-1 if row in changed else self._positions.get(row, -1) for row in earlier.rows], np.intp)
        for name, old in tables.items():
            kept, new = old | {"session": moved[old["session"]]}, self._load(name, changed)
            is_kept = kept["session"] >= 0
            self._tables[name] = {column: np.concatenate([kept[column][is_kept], new[column]]) for column in new}

    def _load(self, name: str, rows: Collection[int]) -> Table:
        with database.reading(self.library) as store:
            found = usage.spend_values(store, rows) if name == SPEND else activity.packed(store, name, rows)
        return self._as_spend(found) if name == SPEND else self._unpack(found, LAYOUTS[name])

    def _as_spend(self, found: list[tuple[Any, ...]]) -> Table:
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
        table["estimated_cost"] = table["cost"] * table.pop("is_estimate")
        table["tokens"] = table["input"] + table["output"] + table["cache_read"] + table["cache_write"]
        return table

    def _unpack(self, found: list[tuple[Any, ...]], fields: dict[str, str]) -> Table:
        rows, name_lists, blobs = zip(*found, strict=True) if found else ((), (), ())
        layout = np.dtype([(name, f"<{code}") for name, code in fields.items()])
        records = np.frombuffer(b"".join(blobs), layout)
        sizes = np.fromiter(map(len, blobs), np.intp) // layout.itemsize
        table = {name: np.ascontiguousarray(records[name]) for name in fields}
        table["session"] = np.repeat(self._positions_of(rows), sizes)
        names = msgspec.json.decode(f"[{','.join(name_lists)}]", type=list[list[str]])
        codes, lengths = self.words.encode(chain.from_iterable(names)), np.fromiter(map(len, names), np.intp)
        offsets = np.repeat(np.cumsum(lengths) - lengths, sizes)
        for name in table.keys() & {"model", "tool"}:
            table[name] = codes[offsets + table[name]]
        return table

    def _positions_of(self, rows: Iterable[int]) -> Array:
        return np.fromiter(map(self._positions.__getitem__, rows), np.intp)
