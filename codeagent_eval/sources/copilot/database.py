"""Reads `session-store.db`, in which Copilot CLI keeps a row for each model request of every session."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import sqlite
from codeagent_eval.sources.copilot.files import DATABASE_FILE, LOG_FILE, SESSIONS_FOLDER

_TABLE = "assistant_usage_events"
_COLUMNS = (
    "id parent_tool_call_id model input_tokens output_tokens cache_read_tokens cache_write_tokens "
    "duration_ms initiator created_at"
)
_LATEST_ROWS = 10


def beside(log: Path) -> Path | None:
    """Returns where the database is for a log in its usual place, whether or not there is one."""
    sessions = log.parent.parent if log.name == LOG_FILE else log.parent
    return sessions.with_name(DATABASE_FILE) if sessions.name == SESSIONS_FOLDER else None


def request_rows(path: Path, session_id: str) -> list[sqlite.Row]:
    """Returns a session's rows, oldest first. Raises `InputError` or `OSError`."""
    if not path.is_file():
        return []
    with sqlite.snapshot(path) as database:
        return database.by_session(_TABLE, _COLUMNS, [session_id], order="id")[session_id]


def latest_sessions(path: Path) -> set[str]:
    """Returns the ids of the sessions that made the latest requests."""
    with suppress(OSError, InputError), sqlite.snapshot(path) as database:
        rows = database.rows(_TABLE, "session_id", "ORDER BY rowid DESC LIMIT ?", (_LATEST_ROWS,))
        return {str(row["session_id"]) for row in rows}
    return set()


def row_counts(path: Path) -> dict[str, int]:
    """Returns how many rows each session has. If the database is unreadable, reading a session reports that."""
    with suppress(OSError, InputError):
        if path.is_file():
            return _row_counts(path, tuple(sqlite.file_stamp(path)))
    return {}


@lru_cache(maxsize=8)
def _row_counts(path: Path, stamp: tuple[tuple[int, int], ...]) -> dict[str, int]:
    with sqlite.snapshot(path) as database:
        if "session_id" not in database.columns(_TABLE):
            return {}
        return dict(database.connection.execute(f"SELECT session_id, count(*) FROM {_TABLE} GROUP BY session_id"))
