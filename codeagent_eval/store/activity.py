"""Each session's turns, model calls, tool calls and errors, packed so that millions load as a few arrays.

The layouts are part of the library's format: a session whose log is gone cannot be packed again.
"""

import struct
from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import msgspec

from codeagent_eval.core.session import CallStatus, PlanLimit
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import ActivityRow

UNKNOWN = -1
"""In place of a time or a duration."""
NO_NAME = 0
STATUS_CODES = {CallStatus.UNKNOWN: 0, CallStatus.OK: 1, CallStatus.FAILED: 2, CallStatus.REFUSED: 3}
# By column, the fields of a record with their `struct` codes. `model` and `tool` are positions in `names`.
# A failed request's `identity`, unless 0, is the same in every copy of it.
LAYOUTS = {
    "turns": {"at": "q", "duration": "q", "model": "I", "iterations": "I"},
    "replies": {"at": "q", "duration": "q", "model": "I"},
    "calls": {"at": "q", "duration": "q", "model": "I", "tool": "I", "status": "B", "origin": "B", "follows": "?"},
    "errors": {"at": "q", "model": "I", "tool": "I", "class": "B", "origin": "B", "retries": "I", "identity": "q"},
}
PACKERS = {column: struct.Struct("<" + "".join(fields.values())).pack for column, fields in LAYOUTS.items()}


class Origin(IntEnum):
    MAIN = 0
    COPIED = 1
    """It counts in another session, such as a fork's parent."""
    SUBAGENT = 2
    REWOUND = 3


class Note(NamedTuple):
    """What is said of one record in `errors`."""

    at: int
    step: int | None
    step_id: str | None
    text: str
    retries: int
    recovered: bool


class Activity(NamedTuple):
    names: str
    """A JSON list, which starts with `NO_NAME`."""
    turns: bytes
    replies: bytes
    calls: bytes
    errors: bytes
    notes: str
    plan_limits: str | None


def replace(store: Store, by_row: Mapping[int, Activity]) -> None:
    fields = [getattr(ActivityRow, name) for name in ("session", *Activity._fields)]
    store.insert_rows(fields, [(row, *each) for row, each in by_row.items()])


def packed(store: Store, column: str, rows: Collection[int]) -> list[tuple[Any, ...]]:
    """The row, its `names` and its records, for those that have any."""
    field = getattr(ActivityRow, column)
    query = ActivityRow.select(ActivityRow.session, ActivityRow.names, field)
    return store.rows(query.where(ActivityRow.session << listed(rows), field != b""))


def notes(store: Store, rows: Collection[int]) -> dict[int, list[Note]]:
    query = ActivityRow.select(ActivityRow.session, ActivityRow.notes).where(ActivityRow.session << listed(rows))
    return {row: msgspec.json.decode(data, type=list[Note]) for row, data in store.rows(query)}


def plan_limits(store: Store) -> dict[int, list[PlanLimit]]:
    query = ActivityRow.select(ActivityRow.session, ActivityRow.plan_limits)
    found = store.rows(query.where(ActivityRow.plan_limits.is_null(False)))
    return {row: msgspec.json.decode(data, type=list[PlanLimit]) for row, data in found}
