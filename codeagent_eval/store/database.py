"""Opens the library, which several threads and processes may use at once."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import peewee

from codeagent_eval.core.errors import AppError, InputError
from codeagent_eval.core.i18n import tr
from codeagent_eval.store.migrations import MIGRATIONS

_BUSY_TIMEOUT_SECONDS = 30


class Store:
    """One connection to the library. Use it on one thread, through `reading` or `writing`."""

    def __init__(self, database: peewee.SqliteDatabase) -> None:
        self.database = database

    def rows(self, query: Any) -> list[tuple[Any, ...]]:
        return list(self.database.execute(query))

    def run(self, query: Any) -> int:
        """Returns how many rows changed."""
        return int(self.database.execute(query).rowcount)

    def insert_rows(self, fields: list[Any], rows: list[tuple[Any, ...]]) -> None:
        """One prepared statement for all rows: peewee would spend longer building SQL than SQLite running it."""
        if rows:
            query = fields[0].model.insert_many(rows[:1], fields).on_conflict_replace()
            sql, _ = self.database.get_sql_context().sql(query).query()
            self.database.cursor().executemany(sql, rows)


@contextmanager
def reading(path: Path) -> Iterator[Store]:
    with _opened(path) as database, database.atomic():
        yield Store(database)


@contextmanager
def writing(path: Path) -> Iterator[Store]:
    """All or nothing. The lock is taken first, since a reader that upgrades cannot wait for it."""
    with _opened(path) as database, database.atomic("IMMEDIATE"):
        yield Store(database)


@contextmanager
def _opened(path: Path) -> Iterator[peewee.SqliteDatabase]:
    database = peewee.SqliteDatabase(str(path), timeout=_BUSY_TIMEOUT_SECONDS, pragmas={"foreign_keys": 1})
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(path, error.strerror) from None
    try:
        if database.pragma("user_version") != len(MIGRATIONS):
            _migrate(database, path)
        yield database
    except (peewee.PeeweeException, sqlite3.Error) as error:
        raise _unusable(path, error) from None
    finally:
        database.close()


def _migrate(database: peewee.SqliteDatabase, path: Path) -> None:
    if database.pragma("user_version") > len(MIGRATIONS):
        raise InputError(tr("{path} was written by a newer CodeAgent Eval. Upgrade the app to open it.", path=path))
    _use_wal(database)
    with database.atomic("IMMEDIATE"):
        for statements in MIGRATIONS[database.pragma("user_version") :]:
            for statement in statements:
                database.execute_sql(statement)
        database.pragma("user_version", len(MIGRATIONS))


def _use_wal(database: peewee.SqliteDatabase) -> None:
    """Changing the journal mode ignores the busy timeout, and two first launches can race for it."""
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


def _unusable(path: Path, reason: object) -> AppError:
    return AppError(
        tr(
            "Cannot use the library {path}: {reason}. Check its permissions and the free disk space; "
            "if it is damaged, move it aside and a new one is made.",
            path=path,
            reason=reason,
        )
    )
