"""Fetches the rows of some sessions, so that the transaction can end before they are parsed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from codeagent_eval.core.text.i18n import mark_plural
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.sqlite import HostDatabase, Row, placeholders
from codeagent_eval.sources.values import text

T = TypeVar("T")
SESSION_COLUMNS = (
    "id title model_provider model_name working_directory created_at updated_at status is_deleted is_archived "
    "session_type parent_session_id git_branch"
)
_KNOWN_ROLES = ("user", "assistant", "system", "tool")
_ANY = msgspec.json.Decoder(Any)
# table: (columns, order). Layouts differ, so a column here may exist in only one.
_TABLES = {
    "messages": (
        "id role content timestamp tool_calls tool_results visibility is_meta thinking compaction",
        "timestamp",
    ),
    "tool_uses": (
        "id name tool_name args input result output success duration duration_ms timestamp",
        "timestamp",
    ),
    "telemetry_tool_calls": (
        "turn_id tool_call_id name arguments result_summary success error duration_ms timestamp",
        "timestamp",
    ),
    "telemetry_turns": (
        "id start_time end_time total_input_tokens total_output_tokens agent_id agent_mode parent_turn_id",
        "start_time",
    ),
    "telemetry_model_calls": (
        "turn_id provider model input_tokens output_tokens cache_read_tokens cache_creation_tokens timestamp "
        "latency_ms error",
        "timestamp",
    ),
    "usage_ledger": (
        "id model provider input_tokens output_tokens cache_read_tokens cache_creation_tokens recorded_at",
        "recorded_at",
    ),
    "turn_cost_estimates": ("model_id input_tokens output_tokens usd created_at", "created_at"),
    "evaluations": ("id timestamp score grade data", "timestamp"),
}
# Every streamed fragment has a row, so most of this table is left in the file.
_ERRORS = "event_type = 'error'"
_WITH_REASONING = "event_type IN ('error', 'thinking', 'stream_reasoning')"


@dataclass
class SessionRows:
    """Holds one session's rows from every table, and notes the cells that could not be parsed."""

    id: str
    header: Row
    tables: dict[str, list[Row]]
    _bad_cells: list[str] = field(default_factory=list)

    def parse(self, cell: object, expected: type[T], place: str) -> T | None:
        """Returns the JSON in a cell, or `None`. A damaged cell is noted under `place`."""
        if cell is None or cell == "":
            return None
        with suppress(ValueError):
            if (value := parse_json(cell)) is None or isinstance(value, expected):
                return value
        self.note_bad_cell(place)
        return None

    def note_bad_cell(self, place: str) -> None:
        self._bad_cells.append(place)

    def warnings(self, path: Path) -> list[Words]:
        """Returns warnings about the damaged cells, and about messages whose role is unknown."""
        damage = jsonl.Damage(path)
        for row in self.tables["messages"]:
            if (role := text(row["role"]).lower()) not in _KNOWN_ROLES:
                damage.unknown(role)
        return self._cell_warnings() + damage.warnings()

    def _cell_warnings(self) -> list[Words]:
        if not self._bad_cells:
            return []
        return [
            phrase(
                mark_plural(
                    "Skipped a cell with invalid JSON: {place}.",
                    "Skipped {n} cells with invalid JSON, starting with {place}.",
                ),
                n=len(self._bad_cells),
                place=self._bad_cells[0],
            )
        ]


def parse_json(cell: object) -> Any:
    """Returns the JSON in a cell, or raises `ValueError`."""
    value = jsonl.decode(cell if isinstance(cell, bytes) else str(cell), _ANY)
    if isinstance(value, dict | list):
        jsonl.check_nesting(value)
    return value


def fetch(database: HostDatabase, ids: Sequence[str], *, with_reasoning: bool) -> list[SessionRows]:
    found = database.rows("sessions", SESSION_COLUMNS, f"WHERE id IN ({placeholders(ids)})", ids)
    headers = {str(row["id"]): row for row in found}
    tables = {name: database.by_session(name, wanted, ids, order=order) for name, (wanted, order) in _TABLES.items()}
    events: dict[str, list[Row]] = {}
    if "event_type" in database.columns("session_events"):
        wanted = "id event_type event_data timestamp"
        only = _WITH_REASONING if with_reasoning else _ERRORS
        events = database.by_session("session_events", wanted, ids, order="timestamp", only=only)
    tables["session_events"] = events
    return [
        SessionRows(key, headers.get(key, {}), {name: rows.get(key, []) for name, rows in tables.items()})
        for key in ids
        if key in headers or tables["messages"].get(key)
    ]
