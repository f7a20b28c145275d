"""Stores each session's turns, model calls, tool calls and errors, packed so that millions load as a few arrays.

The layouts are part of the library's format: a session whose log is gone cannot be packed again.
"""

import struct
from collections.abc import Collection, Mapping
from contextlib import suppress
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

import msgspec
from peewee import Expression, fn

from codeagent_eval.core.model.session import CallStatus, PlanLimit
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import ActivityRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes

T = TypeVar("T")
UNKNOWN = -1
"""This stands for a time or a duration that the log does not record."""
NO_NAME = 0
STATUS_CODES = {
    CallStatus.UNKNOWN: 0,
    CallStatus.OK: 1,
    CallStatus.FAILED: 2,
    CallStatus.REFUSED: 3,
    CallStatus.BLOCKED: 4,
}
# By column, the fields of a record with their `struct` codes. `model` and `tool` are positions in `names`.
# A failed request's `identity`, unless 0, is the same in every copy of it.
LAYOUTS = {
    "turns": {"at": "q", "duration": "q", "model": "I", "iterations": "I"},
    "replies": {"at": "q", "duration": "q", "model": "I"},
    "calls": {"at": "q", "duration": "q", "model": "I", "tool": "I", "status": "B", "origin": "B", "follows": "?"},
    "errors": {"at": "q", "model": "I", "tool": "I", "class": "B", "origin": "B", "retries": "I", "identity": "q"},
}
PACKERS = {column: struct.Struct("<" + "".join(fields.values())).pack for column, fields in LAYOUTS.items()}


class CallOrigin(IntEnum):
    MAIN = 0
    COPIED = 1
    """It counts in another session, such as a fork's parent."""
    SUBAGENT = 2
    REWOUND = 3


class Note(NamedTuple):
    """Describes one record in `errors`, for the Monitor's list of recent errors."""

    at: int
    step: int | None
    step_id: str | None
    text: str
    retries: int
    recovered: bool


class Activity(NamedTuple):
    """Holds one session's packed records, in the form in which they are stored."""

    names: str
    """This is a JSON list of models and tools, with an empty name at position `NO_NAME`."""
    turns: bytes
    replies: bytes
    calls: bytes
    errors: bytes
    notes: str
    plan_limits: str | None


def replace(store: Store, by_row: Mapping[int, Activity]) -> None:
    fields = [getattr(ActivityRow, name) for name in ("session", *Activity._fields)]
    store.insert_rows(fields, [(row, *activity) for row, activity in by_row.items()])


def packed(store: Store, column: str, rows: Collection[int]) -> list[tuple[Any, ...]]:
    """Returns the row, its `names` and its records, for those that have any and are not damaged."""
    field = getattr(ActivityRow, column)
    query = ActivityRow.select(ActivityRow.session, ActivityRow.names, field)
    record_size = struct.calcsize("<" + "".join(LAYOUTS[column].values()))
    has_names = fn.json_valid(ActivityRow.names) & (fn.substr(ActivityRow.names, 1, 3) == '[""')
    has_whole_records = (fn.typeof(field) == "blob") & (Expression(fn.length(field), "%", record_size) == 0)
    return store.rows(query.where(ActivityRow.session << listed(rows), field != b"", has_names, has_whole_records))


def notes(store: Store, rows: Collection[int]) -> dict[int, list[Note]]:
    query = ActivityRow.select(ActivityRow.session, as_bytes(ActivityRow.notes))
    return _decoded(store.rows(query.where(ActivityRow.session << listed(rows))), list[Note])


def plan_limits(store: Store) -> dict[int, list[PlanLimit]]:
    query = ActivityRow.select(ActivityRow.session, as_bytes(ActivityRow.plan_limits))
    return _decoded(store.rows(query.where(ActivityRow.plan_limits.is_null(False))), list[PlanLimit])


def _decoded(rows: list[tuple[Any, ...]], kind: type[T]) -> dict[int, T]:
    """Leaves out the rows that are damaged."""
    decode = msgspec.json.Decoder(kind).decode
    values = {}
    for row, data in rows:
        with suppress(*DAMAGE):
            values[row] = decode(data)
    return values
