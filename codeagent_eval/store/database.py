"""Opens the library, which several threads and processes may use at once."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import peewee

from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.private_files import make_private, make_private_folder
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.store.migrations import APPLICATION_ID, MIGRATIONS

_BUSY_TIMEOUT_SECONDS = 30
_SETTLING_INDEXES = {"usage_by_request": "usage (request)", "title_links_by_anchor": "title_links (anchor)"}
_DIALECT = peewee.SqliteDatabase(None)
_PRAGMAS = {"foreign_keys": 1, "secure_delete": 1, "cache_size": -8000}


class _HeldConnections(threading.local):
    """Holds the connections that this thread has open through `held_open`, by path."""

    def __init__(self) -> None:
        self.by_path: dict[Path, peewee.SqliteDatabase] = {}


_held = _HeldConnections()


class Store:
    """Wraps one connection to the library. Use it on one thread, through `reading`, `writing` or `held_open`."""

    def __init__(self, database: peewee.SqliteDatabase) -> None:
        self.database = database

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Opens a write transaction. Work that can be done again need not be `durable` through a power cut."""
        self.database.pragma("synchronous", "full" if durable else "normal")
        with self.database.atomic("IMMEDIATE"):  # a reader that upgrades could not wait for the lock
            yield

    def rows(self, query: Any) -> list[tuple[Any, ...]]:
        return self._fetch(*_sql_of(query))

    def _fetch(self, sql: str, values: Any) -> list[tuple[Any, ...]]:
        """Returns the query's rows. A damaged text that is not UTF-8 costs only the characters that are wrong."""
        try:
            return list(self.database.execute_sql(sql, values))
        except (peewee.OperationalError, sqlite3.OperationalError) as error:
            if "Could not decode to UTF-8" not in str(error):
                raise
        # Decoding in Python is slower, so only a connection that has met damage does it.
        self.database.connection().text_factory = lambda data: data.decode(errors="replace")
        return list(self.database.execute_sql(sql, values))

    def run(self, query: Any) -> int:
        """Returns how many rows changed."""
        return int(self.database.execute(query).rowcount)

    def repeat(self, build: Callable[[], Any], **values: object) -> list[tuple[Any, ...]]:
        """Runs a frequent query. Its SQL is built only once, so `build` must refer to every value through `named`."""
        return self._fetch(_repeated_sql(build), values)

    def set_settling_indexes(self, present: bool) -> None:
        """Adds or drops two indexes whose keys are random. After a bulk import, building them anew is far quicker."""
        for name, columns in _SETTLING_INDEXES.items():
            if present:
                self.database.execute_sql(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")
            else:
                self.database.execute_sql(f"DROP INDEX IF EXISTS {name}")

    def insert_rows(self, fields: list[Any], rows: list[tuple[Any, ...]]) -> None:
        """Inserts or replaces rows."""
        self.upsert_rows([], fields, rows)

    def upsert_rows(self, identity: list[Any], fields: list[Any], rows: list[tuple[Any, ...]]) -> None:
        """Inserts or updates rows, each of which holds its `identity` and then the `fields` to set."""
        if rows:
            self.database.cursor().executemany(_insert_sql(fields[0].model, _names(identity), _names(fields)), rows)


def _sql_of(query: Any) -> tuple[str, list[Any]]:
    """Returns a query's SQL and values. Peewee takes longer over this than SQLite takes to run most queries."""
    sql, values = _DIALECT.get_sql_context().sql(query).query()
    return sql, values


@cache
def _repeated_sql(build: Callable[[], Any]) -> str:
    sql, constants = _sql_of(build())
    assert not constants, "every value must be named"
    return sql


@cache
def _insert_sql(model: Any, identity: tuple[str, ...], names: tuple[str, ...]) -> str:
    """Returns the statement that inserts one row. With an `identity` it updates an old row, and else replaces it."""
    keys = [getattr(model, name) for name in identity]
    fields = [getattr(model, name) for name in names]
    query = model.insert_many([[peewee.SQL("?")] * len(keys + fields)], keys + fields)
    return _sql_of(query.on_conflict(conflict_target=keys, preserve=fields) if keys else query.on_conflict_replace())[0]


def _names(fields: list[Any]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)


def named(name: str) -> peewee.SQL:
    """Returns a placeholder for a value that `Store.repeat` is given."""
    return peewee.SQL(f":{name}")


def listed(values: Iterable[str | int]) -> peewee.SQL:
    """Passes a list to `in_` as one parameter, since peewee is slower over a long list than SQLite over the query."""
    return peewee.SQL("(SELECT value FROM json_each(?))", [as_list(values)])


def named_list(name: str) -> peewee.SQL:
    """Returns a placeholder for `in_`. `Store.repeat` is given its value through `as_list`."""
    return peewee.SQL(f"(SELECT value FROM json_each(:{name}))")


def as_list(values: Iterable[str | int]) -> str:
    return msgspec.json.encode(list(values)).decode()


@contextmanager
def reading(path: Path) -> Iterator[Store]:
    with held_open(path) as store, store.database.atomic():
        yield store


@contextmanager
def writing(path: Path, *, durable: bool = True) -> Iterator[Store]:
    with held_open(path) as store, store.transaction(durable=durable):
        yield store


@contextmanager
def held_open(path: Path) -> Iterator[Store]:
    """Opens a connection with no transaction. While it is open, other connections skip their closing checkpoint.

    This thread's reads and writes use it too while it is idle, since each new connection parses the whole schema.
    """
    held = _held.by_path.get(path)
    if held and not held.in_transaction():
        with _explaining_errors(path):
            yield Store(held)
        return
    with _opened(path) as database:
        by_path = _held.by_path
        by_path.setdefault(path, database)
        try:
            yield Store(database)
        finally:
            if by_path.get(path) is database:
                del by_path[path]


def empty_log(path: Path, patience: float) -> bool:
    """Returns whether the write-ahead log could be emptied within `patience` seconds."""
    with _opened(path) as database:
        return checkpoint(database, patience)


def checkpoint(database: peewee.SqliteDatabase, patience: float) -> bool:
    """Empties the write-ahead log, and with it any deleted text. Returns `False` if an open read prevents that."""
    database.pragma("busy_timeout", round(patience * 1000))
    is_busy, _, _ = database.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


def shrink(path: Path) -> None:
    """Gives the space of deleted rows back to the disk."""
    with _opened(path) as database:
        database.execute_sql("VACUUM")


@contextmanager
def _opened(path: Path) -> Iterator[peewee.SqliteDatabase]:
    database = peewee.SqliteDatabase(str(path), timeout=_BUSY_TIMEOUT_SECONDS, pragmas=_PRAGMAS)
    try:
        make_private_folder(path.parent)
    except OSError as error:
        raise _unusable(path, error.strerror) from None
    with closing(database), _explaining_errors(path):
        if _format(database) != (APPLICATION_ID, len(MIGRATIONS)):
            _migrate(database, path)
        yield database


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (peewee.PeeweeException, sqlite3.Error) as error:
        # After a full disk the rollback fails too, and its complaint would hide the cause.
        raise _unusable(path, _first_cause(error)) from None


def _format(database: peewee.SqliteDatabase) -> tuple[int, int]:
    """Returns the file's application id and version, from one statement, since another process may be setting them."""
    owner, version = database.execute_sql("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    return owner, version


def _migrate(database: peewee.SqliteDatabase, path: Path) -> None:
    with database.atomic():  # one view of the file, which another process may be setting up
        _steps_due(database, path)  # so that a file that is refused is not touched
    make_private(path)  # before the log files are made, since they take its mode
    use_wal(database)
    database.pragma("synchronous", "normal")  # After a power cut, the steps are simply taken again.
    with database.atomic("IMMEDIATE"):
        for statement in chain.from_iterable(_steps_due(database, path)):
            database.execute_sql(statement)
        database.pragma("application_id", APPLICATION_ID)
        database.pragma("user_version", len(MIGRATIONS))


def _steps_due(database: peewee.SqliteDatabase, path: Path) -> list[tuple[str, ...]]:
    owner, version = _format(database)
    if owner == APPLICATION_ID and version > len(MIGRATIONS):
        raise InputError(tr("{path} was written by a newer CodeAgent Eval. Upgrade the app to open it.", path=path))
    if owner == APPLICATION_ID or ((owner, version) == (0, 0) and not database.get_tables()):
        return MIGRATIONS[version:]
    raise InputError(
        tr(
            "{path} was written before the first release of CodeAgent Eval, or by another program. "
            "It has not been changed. Move it aside, and a new library is made.",
            path=path,
        )
    )


def use_wal(database: peewee.SqliteDatabase) -> None:
    """Turns on write-ahead logging. It retries, since that ignores the busy timeout and two launches can race."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
    while True:
        try:
            database.pragma("journal_mode", "wal")
        except peewee.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error.__context__, peewee.PeeweeException | sqlite3.Error):
        error = error.__context__
    return error


def _unusable(path: Path, reason: object) -> AppError:
    return AppError(
        tr(
            "Cannot use the library {path}: {reason}. Check its permissions and the free disk space; "
            "if it is damaged, move it aside and a new one is made.",
            path=path,
            reason=reason,
        )
    )
