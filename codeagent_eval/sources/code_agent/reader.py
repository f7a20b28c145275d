"""Lists and reads the sessions of a Code Agent database."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.sources import values
from codeagent_eval.sources.code_agent import tables
from codeagent_eval.sources.code_agent.locations import AGENT, FILE_NAME, database_paths
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry
from codeagent_eval.sources.sqlite import DATABASE_SUFFIXES, HostDatabase, file_stamp, has_sqlite_header, snapshot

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


class CodeAgentReader(Reader):
    agent = AGENT
    name = "Code Agent"
    suffixes = DATABASE_SUFFIXES
    places_in_a_home = (
        ".code-agent",
        ".config/code-agent",
        "AppData/Roaming/code-agent",
        "Library/Application Support/code-agent",
    )
    traits = AgentTraits(shell_keeps_folder=True)
    is_listed_first = True

    def locations(self) -> list[Path]:
        return database_paths()

    def recognises(self, path: Path, *, named: bool) -> bool:
        is_sqlite = has_sqlite_header(path)
        if path.name.lower() == FILE_NAME or (named and (is_sqlite or self.is_candidate(path.name))):
            return True
        if not is_sqlite:
            return False
        try:
            with snapshot(path) as database:
                return _is_ours(database)
        except InputError:
            return True  # so that listing it reports why it cannot be read

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        found = []
        for path in files:
            try:
                found += _list_sessions(path)
            except InputError as error:
                problems[str(path)] = str(error)
            except OSError:
                continue  # removed since it was listed
        return found

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.code_agent.assembly import assemble
        from codeagent_eval.sources.code_agent.host_results import read_host_results

        by_key = {entry.key: entry for entry in entries}
        with snapshot(Path(entries[0].path)) as database:
            fetched = tables.fetch(database, list(by_key), with_reasoning=detail)
        for rows in fetched:
            session = assemble(rows, entries[0].path, detail=detail)
            host_results = read_host_results(rows, session)
            session.warnings = rows.warnings(Path(session.path))
            yield Reading(entry=by_key[rows.id], session=session, host_results=host_results)


def _list_sessions(path: Path) -> list[SourceEntry]:
    written = file_stamp(path)
    with snapshot(path) as database:
        if not _is_ours(database):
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


def _is_ours(database: HostDatabase) -> bool:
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
