"""Loads the library into NumPy arrays, so that each of the Monitor's views takes only a few passes over them."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from codeagent_eval.core.model.session import Listing, PlanLimit
from codeagent_eval.core.model.summary import StoredSummaries, Summary, redundant_copies
from codeagent_eval.store import activity, database, usage
from codeagent_eval.store.activity import LAYOUTS, UNKNOWN, CallOrigin
from codeagent_eval.store.usage import SpendLine

Array = NDArray[Any]
Table = dict[str, Array]
"""It holds columns of one length. `session` is a position in `Snapshot.summaries`, and `at` a time or `UNKNOWN`."""
SPEND = "spend"
_SESSIONS_AT_ONCE = 1000


class NameCodes(dict[str, int]):
    """Gives each name a number when it is first seen. 0 is the empty name, which stands for unknown."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]

    def encode(self, names: Iterable[str]) -> Array:
        return np.fromiter(map(self.__getitem__, names), np.intp)


class Snapshot:
    """Holds the sessions of `sessions --all` as tables, each of which loads when it is first needed.

    Use it on one thread at a time.
    """

    def __init__(self, library: Path, stored: StoredSummaries, earlier: "Snapshot | None" = None) -> None:
        """Reuses the tables that `earlier` has loaded, and loads only the changed sessions again."""
        self.library = library
        self.stored = stored
        copies = redundant_copies(summary for _, summary in stored.values())
        self.rows = [
            row
            for row, (_, summary) in stored.items()
            if summary.listing is not Listing.DELETED and summary.id not in copies
        ]
        self.summaries = [stored[row][1] for row in self.rows]
        self._positions = {row: position for position, row in enumerate(self.rows)}
        self._tables: dict[str, Table] = {}
        self.name_codes = NameCodes()
        """Every column that holds names uses these codes."""
        if earlier:
            self._carry_over(earlier)
        self.sessions: Table = {
            "session": np.arange(len(self.rows)),
            "at": np.array([summary.ended_at or UNKNOWN for summary in self.summaries], np.int64),
            "agent": self.name_codes.encode(summary.agent for summary in self.summaries),
            "project": self.name_codes.encode(summary.project_path or "" for summary in self.summaries),
        }

    @property
    def spend(self) -> Table:
        """Returns the spend lines. `cost` is 0 where `priced` is false."""
        return self.table(SPEND)

    @cached_property
    def lacks_tokens(self) -> Array:
        """Returns, for each session, whether its log leaves out the tokens of some requests."""
        return np.array([summary.lacks_tokens for summary in self.summaries], bool)

    @cached_property
    def errors(self) -> Table:
        """Returns the failures. One that an earlier session holds too is marked as copied."""
        table = self.table("errors")
        identity = table["identity"]
        holder = np.array(self.rows, np.int64)[table["session"]]
        known = np.flatnonzero(identity)
        order = known[np.lexsort((holder[known], identity[known]))]
        _, firsts, groups = np.unique(identity[order], return_index=True, return_inverse=True)
        origin = table["origin"].copy()
        first_holder = holder[order[firsts]][groups]
        origin[order[holder[order] != first_holder]] = CallOrigin.COPIED
        return table | {"origin": origin}

    @cached_property
    def grades(self) -> Table:
        """Returns a row for each session. `score` is `UNKNOWN` for a trivial chat, or one with no grade."""
        scores = [UNKNOWN if row.score is None or row.is_trivial else row.score for row in self.summaries]
        return {
            **self.sessions,
            "score": np.array(scores, np.intp),
            "verdict": self.name_codes.encode(summary.verdict or "" for summary in self.summaries),
            "status": self.name_codes.encode(
                summary.outcome.status if summary.outcome else "" for summary in self.summaries
            ),
            "attention": np.array([summary.needs_attention for summary in self.summaries], bool),
        }

    @cached_property
    def findings(self) -> Table:
        """Returns a row for each kind of finding that counts against each session."""
        kinds = [summary.finding_kinds for summary in self.summaries]
        holders = np.repeat(self.sessions["session"], np.fromiter(map(len, kinds), np.intp))
        return {"session": holders, "kind": self.name_codes.encode(chain.from_iterable(kinds))}

    @cached_property
    def plan_limits(self) -> list[tuple[Summary, PlanLimit]]:
        with database.reading(self.library) as store:
            found = activity.plan_limits(store)
        held = ((self._positions[row], limits) for row, limits in found.items() if row in self._positions)
        return [(self.summaries[position], limit) for position, limits in held for limit in limits]

    def table(self, name: str) -> Table:
        """Returns the table `SPEND`, or one of `LAYOUTS`. Each session's records are adjacent and in order."""
        if name not in self._tables:
            self._tables[name] = self._load(name, self.rows)
        return self._tables[name]

    def _carry_over(self, earlier: "Snapshot") -> None:
        tables = earlier._tables.copy()  # This is copied before the names, to which another thread may be adding.
        self.name_codes.update(earlier.name_codes.copy())
        changed = {row for row in self.rows if row not in earlier._positions or self.stored[row] != earlier.stored[row]}
        moved = np.array([-1 if row in changed else self._positions.get(row, -1) for row in earlier.rows], np.intp)
        for name, old in tables.items():
            renumbered = old | {"session": moved[old["session"]]}
            is_kept = renumbered["session"] >= 0
            kept = {column: values[is_kept] for column, values in renumbered.items()}
            self._tables[name] = _joined([kept, self._load(name, changed)])

    def _load(self, name: str, rows: Collection[int]) -> Table:
        """Loads a few sessions at a time, because the window must wait for each call into NumPy or msgspec."""
        ordered = sorted(rows)
        parts = []
        with database.reading(self.library) as store:
            for start in range(0, max(len(ordered), 1), _SESSIONS_AT_ONCE):
                batch = ordered[start : start + _SESSIONS_AT_ONCE]
                if name == SPEND:
                    parts.append(self._as_spend(usage.spend_values(store, batch)))
                else:
                    parts.append(self._unpack(activity.packed(store, name, batch), LAYOUTS[name]))
        return _joined(parts)

    def _as_spend(self, found: list[tuple[Any, ...]]) -> Table:
        names = ("row", *SpendLine._fields)
        values_by_column = zip(*found, strict=True) if found else [()] * len(names)
        columns = dict(zip(names, values_by_column, strict=True))
        table = {
            "session": self._positions_of(columns.pop("row")),
            "at": np.array([start or UNKNOWN for start in columns.pop("start")], np.int64),
            "model": self.name_codes.encode(model or "" for model in columns.pop("model")),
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
        codes = self.name_codes.encode(chain.from_iterable(names))
        lengths = np.fromiter(map(len, names), np.intp)
        offsets = np.repeat(np.cumsum(lengths) - lengths, sizes)
        for name in table.keys() & {"model", "tool"}:
            table[name] = codes[offsets + table[name]]
        return table

    def _positions_of(self, rows: Iterable[int]) -> Array:
        return np.fromiter(map(self._positions.__getitem__, rows), np.intp)


def _joined(tables: list[Table]) -> Table:
    return {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}
