"""Finds the sessions of databases and JSON trees, and stamps them, without reading any message."""

import heapq
import os
import time
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.sources.opencode.locations import names_in, storage_of
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.sqlite import HostDatabase, Row, placeholders, snapshot
from codeagent_eval.sources.values import count, text

_SESSION_COLUMNS = "id parent_id directory title version revert time_created time_updated time_archived"
_CONTENT_TABLES = ("session_message", "session_part", "message", "part")
_BYTES_PER_ROW = 2000
_BYTES_PER_TREE_SESSION = 200_000
# Rows and files change in place, which is slow to look for, and happens only where the agent is at work.
_SESSIONS_IN_USE = 20
_MESSAGES_IN_USE = 5
_SECONDS_IN_USE = 24 * 3600


def is_ours(database: HostDatabase) -> bool:
    layouts = (("session_v2", "session_message"), ("session", "message"))
    return any(
        database.columns(sessions) >= {"id", "directory", "time_created"}
        and database.columns(messages) >= {"id", "session_id", "data"}
        for sessions, messages in layouts
    )


def latest_version(database: HostDatabase) -> str:
    """Returns the version of the program that started the latest session."""
    rows = (database.rows(table, "version", "ORDER BY rowid DESC LIMIT 1") for table in ("session_v2", "session"))
    return next((text(found[0]["version"]) for found in rows if found), "")


def headers(database: HostDatabase, ids: list[str] | None = None) -> dict[str, Row]:
    """Returns the sessions' rows by id. A 2.x row replaces the 1.x one."""
    clauses = "" if ids is None else f"WHERE id IN ({placeholders(ids)})"
    tables = (database.rows(table, _SESSION_COLUMNS, clauses, ids or ()) for table in ("session", "session_v2"))
    return {str(row["id"]): row for rows in tables for row in rows}


def database_entries(agent: str, path: Path) -> list[SourceEntry]:
    with snapshot(path) as database:
        if not is_ours(database):
            message = phrase(
                mark("{path} is not an OpenCode database: it has no sessions. Choose another file."), path=path
            )
            raise InputError(message)
        sessions = headers(database)
        recent = heapq.nlargest(_SESSIONS_IN_USE, sessions, key=lambda key: count(sessions[key]["time_updated"]))
        row_counts: dict[str, list[Row]] = defaultdict(list)
        for table in _CONTENT_TABLES:
            for key, counts in _row_counts(database, table, recent).items():
                row_counts[key].append(counts)
    storage = str(path.parent / "storage")
    in_tree = set(names_in(f"{storage}/message"))
    return [
        SourceEntry(
            agent=agent,
            path=str(path),
            key=key,
            stamp=_stamp(header, row_counts[key], _messages_state(storage, key) if key in in_tree else None),
            modified=max(
                [count(header["time_updated"]), *(count(counts.get("updated")) for counts in row_counts[key])]
            ),
            size=sum(counts["rows"] for counts in row_counts[key]) * _BYTES_PER_ROW,
        )
        for key, header in sessions.items()
    ]


def _row_counts(database: HostDatabase, table: str, recent: list[str]) -> dict[str, Row]:
    """Returns each session's row count, from an index.

    Times need the rows, which can be gigabytes, so only sessions in use get them.
    """
    if not database.columns(table) >= {"session_id", "time_updated"}:
        return {}
    query = f"SELECT session_id, count(*), max(rowid) FROM {table} GROUP BY session_id"
    found = {str(key): {"rows": rows, "last": last} for key, rows, last in database.connection.execute(query)}
    in_use = [*recent, *heapq.nlargest(_SESSIONS_IN_USE, found, key=lambda key: found[key]["last"])]
    query = (
        f"SELECT session_id, max(time_updated), total(time_updated) FROM {table} "
        f"WHERE session_id IN ({placeholders(in_use)}) GROUP BY session_id"
    )
    for key, latest, total in database.connection.execute(query, in_use):
        found[str(key)] |= {"updated": latest, "times": total}
    return found


def tree_entry(agent: str, path: Path) -> SourceEntry:
    """Returns the entry for a session file of a JSON tree. Raises `OSError`."""
    own = path.stat()
    state = [(own.st_mtime_ns, own.st_size), *_messages_state(storage_of(path) or "", path.stem)]
    modified = max(written for written, _ in state) // 10**6
    return SourceEntry(
        agent=agent, path=str(path), stamp=_stamp(state), modified=modified, size=_BYTES_PER_TREE_SESSION
    )


def _messages_state(storage: str, session: str) -> list[tuple[int, int]]:
    """Returns times and sizes that change when a session's messages do.

    A folder's time changes when a file is added, so that is enough for a session that is long over.
    """
    folder = f"{storage}/message/{session}"
    state = _stats([folder])
    if state and time.time() - state[0][0] / 10**9 < _SECONDS_IN_USE:
        for name in names_in(folder)[-_MESSAGES_IN_USE:]:
            parts = f"{storage}/part/{name.removesuffix('.json')}"
            state += _stats([f"{folder}/{name}", *(f"{parts}/{part}" for part in names_in(parts))])
    return state


def _stats(paths: list[str]) -> list[tuple[int, int]]:
    found = []
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)
            found.append((stat.st_mtime_ns, stat.st_size))
    return found


def _stamp(*state: object) -> str:
    return str(zlib.crc32(repr(state).encode()))
