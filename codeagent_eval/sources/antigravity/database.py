"""Reads what a conversation's database adds to its transcript: tokens, models, interrupts and the workspace.

The rows hold protobuf messages. The field numbers come from the descriptors in Google's `google-antigravity` package.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.empty_pb2 import Empty  # type: ignore[import-untyped]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from google.protobuf.unknown_fields import UnknownFieldSet  # type: ignore[import-untyped]

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.sources import sqlite, values
from codeagent_eval.sources.antigravity.records import ERROR, RESULT, Record
from codeagent_eval.sources.antigravity.stored import Stored, StoredStep

_ERROR_STEP = 17
_USER_CANCELED = 2
_STATUSES = {6: "CANCELED", 7: "ERROR", 9: "WAITING", 12: "INTERRUPTED"}


class _Message:
    """Gives the fields of a protobuf message by number. One that is missing or of another type is empty."""

    def __init__(self, data: object) -> None:
        message = Empty.FromString(data if isinstance(data, bytes) else b"")
        self._fields: dict[int, Any] = {}
        for field in UnknownFieldSet(message):
            self._fields.setdefault(field.field_number, field.data)

    def __contains__(self, number: int) -> bool:
        return number in self._fields

    def child(self, number: int) -> "_Message":
        return _Message(self._fields.get(number))

    def number(self, number: int) -> int:
        return values.count(self._fields.get(number))

    def text(self, number: int) -> str:
        value = self._fields.get(number)
        return values.text(value) if isinstance(value, bytes) else ""

    def time(self, number: int) -> int | None:
        timestamp = self.child(number)
        return values.integer(timestamp.number(1) * 1000 + timestamp.number(2) // 10**6) or None


def read_database(path: Path) -> Stored:
    """Raises `InputError` or `OSError`."""
    with sqlite.snapshot(path) as database:
        try:
            stored = _read_conversation(database)
            stored.path = str(path)
            stored.steps = dict(_read_steps(database))
            stored.models = dict(_read_models(database))
            endings = (_Message(row["data"]) for row in database.rows("executor_metadata", "data"))
            stored.interrupted = {ending.number(3) for ending in endings if ending.number(1) == _USER_CANCELED}
        except DecodeError as error:
            message = mark("{path} is corrupt ({reason}). Restore it from a backup.")
            raise InputError(phrase(message, path=path, reason=error)) from None
    return stored


def _read_conversation(database: sqlite.HostDatabase) -> Stored:
    """Reads the `CortexTrajectoryMetadata`."""
    rows = database.rows("trajectory_metadata_blob", "data")
    metadata = _Message(rows[0]["data"] if rows else None)
    workspace = metadata.child(1)
    has_subagent_spec, nesting_depth = 8 in metadata, metadata.number(17)
    return Stored(
        workspace_uri=workspace.text(1) or metadata.text(7),
        branch=workspace.text(4),
        parent=metadata.text(5) if has_subagent_spec or nesting_depth else "",
    )


def _read_steps(database: sqlite.HostDatabase) -> Iterator[tuple[int, StoredStep]]:
    """Reads each step's `CortexStepMetadata`."""
    errors = database.rows("steps", "idx step_payload", f"WHERE step_type = {_ERROR_STEP}")
    payloads = {row["idx"]: row["step_payload"] for row in errors}
    for row in database.rows("steps", "idx status metadata error_details"):
        index = values.count(row["idx"])
        metadata = _Message(row["metadata"])
        step = StoredStep(created_at=metadata.time(1), ended_at=metadata.time(8))
        if 9 in metadata:
            usage = metadata.child(9)  # The input leaves out the cached tokens, and the output takes in the thinking.
            step.tokens = Tokens(
                input=usage.number(2), output=usage.number(3), cache_write=usage.number(4), cache_read=usage.number(5)
            )
            step.model = usage.number(1) or metadata.number(11)
            step.ended_at = metadata.time(7) or step.ended_at
            step.origin = metadata.child(20).text(4)
        has_tool_call = 4 in metadata
        if has_tool_call and row["status"] in _STATUSES:
            error = _Message(row["error_details"]).text(2)
            step.record = Record(RESULT, index, "MODEL", _STATUSES[row["status"]], step.created_at, error=error)
        elif row["idx"] in payloads:
            details = _Message(payloads[row["idx"]]).child(24).child(3)
            error = details.text(2) or details.text(1)
            step.record = Record(ERROR, index, "SYSTEM", "DONE", step.created_at, error=error)
            step.record.error_code = details.number(7)
        yield index, step


def _read_models(database: sqlite.HostDatabase) -> Iterator[tuple[int, str]]:
    """Reads each request's `ChatModelMetadata`, which names the model that the steps know only by a number."""
    for row in database.rows("gen_metadata", "data"):
        request = _Message(row["data"]).child(1)
        display_name, response_model = request.text(21), request.text(19)
        if name := display_name or response_model:
            yield request.number(3), name
