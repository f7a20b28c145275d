"""Lists the sessions of a Code Agent database without reading them."""

import zlib
from collections import defaultdict
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.sources import values
from codeagent_eval.sources.code_agent import tables
from codeagent_eval.sources.code_agent.locations import AGENT
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.sqlite import HostDatabase, file_stamp, snapshot

_COUNTED_TABLES = (
    "messages",
    "tool_uses",
    "telemetry_turns",
    "usage_ledger",
    "evaluations",
    "session_rewinds",
)
_BYTES_PER_MESSAGE = 2000
# The host edits rows in place, which no count reveals, in the sessions that are in use.
_SESSIONS_IN_USE = 20


def list_sessions(path: Path) -> list[SourceEntry]:
    written = file_stamp(path)
    with snapshot(path) as database:
        if not is_ours(database):
            raise InputError(
                phrase(
                    mark("{path} is not a Code Agent database: it has no messages table. Choose another file."),
                    path=path,
                )
            )
        row_counts = _row_counts(database)
        if "id" in database.columns("sessions"):
            headers = database.rows("sessions", tables.SESSION_COLUMNS)
        else:
            query = "SELECT session_id, max(timestamp) FROM messages GROUP BY session_id"
            headers = [{"id": key, "updated_at": at} for key, at in database.connection.execute(query)]
    headers.sort(key=lambda header: values.moment(header["updated_at"]) or 0, reverse=True)
    entries = []
    for rank, header in enumerate(headers):
        counts = row_counts[str(header["id"])]
        state = (header, counts, written if rank < _SESSIONS_IN_USE else None)
        entries.append(
            SourceEntry(
                agent=AGENT,
                path=str(path),
                key=str(header["id"]),
                stamp=str(zlib.crc32(repr(state).encode())),
                modified=values.moment(header["updated_at"]) or 0,
                size=counts.get("messages", (1, 0))[0] * _BYTES_PER_MESSAGE,
            )
        )
    return entries


def is_ours(database: HostDatabase) -> bool:
    return database.columns("messages") >= {"id", "session_id", "role", "content", "timestamp"}


def _row_counts(database: HostDatabase) -> dict[str, dict[str, tuple[int, int]]]:
    """Returns each table's number of rows and last row id, by session."""
    row_counts: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for table in _COUNTED_TABLES:
        if "session_id" in database.columns(table):
            query = f"SELECT session_id, count(*), max(rowid) FROM {table} GROUP BY session_id"
            for key, rows, last in database.connection.execute(query):
                row_counts[str(key)][table] = (rows, last)
    return row_counts
