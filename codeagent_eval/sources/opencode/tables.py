"""Loads sessions from the 2.x and 1.x tables of a database."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from codeagent_eval.sources.opencode.listing import headers
from codeagent_eval.sources.opencode.records import Header, Message, StoredSession, objects
from codeagent_eval.sources.sqlite import HostDatabase, Row, placeholders, snapshot
from codeagent_eval.sources.values import mapping, moment, text

# table: (columns, order). Only these, the sessions and the projects are read: credentials are in the same file.
_TABLES = {
    "session_message": ("id type time_created data", "seq"),
    "session_part": ("message_id type call_id data", "ordinal"),
    "message": ("id time_created data", "id"),
    "part": ("id message_id data", "id"),
}


def load(path: Path, ids: list[str]) -> Iterator[StoredSession]:
    with snapshot(path) as database:  # ended before parsing, so that the agent's log can be checkpointed
        found = headers(database, ids)
        project_folders = _project_folders(database, ids)
        tables = {name: database.by_session(name, wanted, ids, order=by) for name, (wanted, by) in _TABLES.items()}
    for key, header in found.items():
        stored = StoredSession(key)
        stored.header = _header(stored, header)
        stored.header.project_folder = project_folders.get(key, "")
        rows = {name: grouped.pop(key, []) for name, grouped in tables.items()}
        newest = stored.add_generation(_messages(stored, rows["session_message"]))
        _add_parts(stored, newest, rows["session_part"])
        older = sorted(_messages(stored, rows["message"]), key=lambda message: message.created or 0)
        _add_parts(stored, stored.add_generation(older), rows["part"])
        yield stored


def _project_folders(database: HostDatabase, ids: list[str]) -> dict[str, str]:
    """Returns the folder of each session's project, by session id."""
    folders = {row["id"]: text(row["worktree"]) for row in database.rows("project", "id worktree")}
    clauses = f"WHERE id IN ({placeholders(ids)})"
    tables = (database.rows(table, "id project_id", clauses, ids) for table in ("session", "session_v2"))
    return {str(row["id"]): folders.get(row["project_id"], "") for rows in tables for row in rows}


def _header(stored: StoredSession, row: Row) -> Header:
    revert = None if row["revert"] in (None, "", "null") else stored.parse(row["revert"], f"{stored.id}.revert")
    return Header(
        title=text(row["title"]),
        directory=text(row["directory"]),
        parent=text(row["parent_id"]),
        version=text(row["version"]),
        created=moment(row["time_created"]),
        updated=moment(row["time_updated"]),
        archived=bool(row["time_archived"]),
        revert=revert or {},
    )


def _messages(stored: StoredSession, rows: list[Row]) -> list[Message]:
    return [
        Message(
            id=text(row["id"]),
            role=text(row.get("type") or data.get("role")),
            # A fork's copy keeps its time in the data, but not always in the column.
            created=moment(mapping(data.get("time")).get("created")) or moment(row["time_created"]),
            data=data,
            parts=objects(data.get("content")),
        )
        for row in rows
        if (data := stored.parse(row["data"], text(row["id"]))) is not None
    ]


def _add_parts(stored: StoredSession, messages: list[Message], rows: list[Row]) -> None:
    by_message: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_message[text(row["message_id"])].append(row)
    for message in messages:
        if message.parts:
            continue
        for row in by_message[message.id]:
            if (part := stored.parse(row["data"], text(row.get("id")) or message.id)) is not None:
                message.parts.append({"id": row.get("call_id") or row.get("id"), "type": row.get("type")} | part)
