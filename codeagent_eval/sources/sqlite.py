"""Opens an agent's database safely, and reads whichever columns its layout has."""

import os
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, phrase

BUSY_TIMEOUT_SECONDS = 3
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
Row = dict[str, Any]
_LOCK_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_SHARE_CODES = (*_LOCK_CODES, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL)


class HostDatabase:
    """Reads an agent's database.

    Upgrades add columns in place and set no schema version, so the columns are detected.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._columns: dict[str, set[str]] = {}

    def columns(self, table: str) -> set[str]:
        """Returns a table's column names, or none if there is no such table."""
        if table not in self._columns:
            found = self.connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
            self._columns[table] = {name.lower() for (name,) in found}
        return self._columns[table]

    def rows(self, table: str, wanted: str, clauses: str = "", parameters: Sequence[object] = ()) -> list[Row]:
        """Returns rows with the columns that `wanted` lists between spaces.

        A column that the layout lacks is `None`.
        """
        present = self.columns(table)
        names = wanted.split()
        if not present:
            return []
        selection = ", ".join(f'"{name}"' if name in present else "NULL" for name in names)
        found = self.connection.execute(f"SELECT {selection} FROM {table} {clauses}", parameters)
        return [dict(zip(names, row, strict=True)) for row in found]

    def by_session(
        self, table: str, wanted: str, sessions: Sequence[str], *, order: str, only: str = "1"
    ) -> dict[str, list[Row]]:
        """Returns the sessions' rows that meet the SQL condition `only`, by session id."""
        grouped: dict[str, list[Row]] = defaultdict(list)
        if "session_id" in self.columns(table):
            ordering = f"{order}, rowid" if order in self.columns(table) else "rowid"
            clauses = f"WHERE session_id IN ({placeholders(sessions)}) AND ({only}) ORDER BY {ordering}"
            for row in self.rows(table, f"session_id {wanted}", clauses, sessions):
                grouped[str(row["session_id"])].append(row)
        return grouped


def has_sqlite_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\x00"


def file_stamp(path: Path) -> list[tuple[int, int]]:
    """Returns a value that changes with any write.

    Reading leaves an empty write-ahead log behind, which is no change.
    """
    stats = [file.stat() for file in (path, Path(f"{path}-wal")) if file.exists()]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size]


def placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


@contextmanager
def snapshot(path: Path) -> Iterator[HostDatabase]:
    """Opens one read transaction, so that tables agree while the agent writes. Raises `InputError`."""
    path.stat()  # a missing file is an OSError, as for any other source
    try:
        with _open(path) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            connection.execute("BEGIN")
            yield HostDatabase(connection)
    except sqlite3.Error as error:
        kind = LockedError if _primary_code(error) in _LOCK_CODES else InputError
        raise kind(describe(path, error)) from None


def file_uri(path: PurePath) -> str:
    """Returns a URI for SQLite.

    It refuses a host, so a network share's host goes in the path: `file:////host/share`.
    """
    text = path.as_posix()
    if text.startswith("//?/"):  # Windows' prefix for long paths
        text = "//" + text[len("//?/UNC/") :] if text.upper().startswith("//?/UNC/") else text[len("//?/") :]
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}"


def connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{file_uri(path.absolute())}?{options}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None)


def describe(path: Path, error: sqlite3.Error) -> Phrase:
    code = _primary_code(error)
    if code in _LOCK_CODES:
        return phrase(mark("{path} is locked by another program. Try again when it has finished."), path=path)
    if code == sqlite3.SQLITE_NOTADB:
        return phrase(
            mark("{path} is not a SQLite database, or is corrupt. Choose another file, or restore it."), path=path
        )
    if code == sqlite3.SQLITE_CORRUPT:
        return phrase(mark("{path} is corrupt ({reason}). Restore it from a backup."), path=path, reason=error)
    return phrase(mark("Cannot use {path}: {reason}. Check the file and its permissions."), path=path, reason=error)


@contextmanager
def _open(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the database, or a private copy of it if it is on a network share that cannot lock files, such as WSL's."""
    with ExitStack() as stack:
        try:
            connection = _connect_read_only(path)
        except sqlite3.Error as error:
            if not path.absolute().as_posix().startswith("//") or _primary_code(error) not in _SHARE_CODES:
                raise
            copy = Path(stack.enter_context(TemporaryDirectory()), "copy.db")
            if not _copy_unchanged(path, copy):
                raise
            connection = connect(copy, "mode=rw")  # it may have a log to recover
        yield stack.enter_context(closing(connection))


def _copy_unchanged(path: Path, copy: Path) -> bool:
    """Copies a database with its logs, and tells whether nothing wrote to it meanwhile."""
    before = file_stamp(path)
    for suffix in ("", "-wal", "-journal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
    return file_stamp(path) == before


def _connect_read_only(path: Path) -> sqlite3.Connection:
    connection = connect(path, "mode=ro")
    try:
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        connection.close()
        # WAL mode needs side files, which a read-only folder refuses. With no log there, nothing is missed.
        refused = _primary_code(error) in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
        if not refused or Path(f"{path}-wal").exists():
            raise
        return connect(path, "mode=ro&immutable=1")
    return connection


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
