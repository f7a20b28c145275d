"""Keeps the search index, a trigram table in a file of its own. It is a cache, so a damaged one is deleted."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import peewee

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.private_files import make_private, make_private_folder
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.store.database import checkpoint, use_wal

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, session_id TEXT UNIQUE, version TEXT)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (body, tokenize = 'trigram', columnsize = 0)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS trigrams USING fts5vocab (texts, 'row')",
    "INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)",  # fewer, larger segments to merge
    "INSERT INTO texts (texts, rank) VALUES ('automerge', 16)",  # and each rewritten fewer times
    "INSERT INTO texts (texts, rank) VALUES ('crisismerge', 32)",
)
_PRAGMAS = {"synchronous": "normal", "secure_delete": 0, "mmap_size": 2**30}
# What is wrong with the machine, not the file.
_NOT_DAMAGE = ("locked", "disk is full", "disk I/O", "unable to open", "readonly", "no such tokenizer")


class IndexDamaged(Exception):
    """The index has been deleted, and needs building again."""


class SearchDocument(NamedTuple):
    session_id: str
    version: str
    body: str


class SearchIndex:
    """Maps each session to its searchable text. Get one from `opened`."""

    def __init__(self, database: peewee.SqliteDatabase) -> None:
        self._database = database

    def versions(self) -> dict[str, str]:
        return dict(self._database.execute_sql("SELECT session_id, version FROM documents"))

    def put(self, documents: Sequence[SearchDocument]) -> None:
        with self._database.atomic("IMMEDIATE"):
            self._delete([document.session_id for document in documents])
            for session_id, version, body in documents:
                sql = "INSERT INTO documents (session_id, version) VALUES (?, ?)"
                row = self._database.execute_sql(sql, (session_id, version)).lastrowid
                # The padding gives the last two characters a trigram to begin.
                self._database.execute_sql("INSERT INTO texts (rowid, body) VALUES (?, ?)", (row, f"{body}\n\n"))

    def remove(self, session_ids: Sequence[str]) -> None:
        """Removes the sessions from search. Their text stays in the file until `erase`."""
        with self._database.atomic("IMMEDIATE"):
            self._delete(session_ids)

    def erase(self, session_ids: Sequence[str], patience: float) -> bool:
        """Removes the sessions, and rewrites the file without the text of anything that was ever removed.

        Returns `False` if another program kept it from finishing for `patience` seconds.
        """
        self._database.pragma("busy_timeout", round(patience * 1000))
        self.remove(session_ids)
        if not checkpoint(self._database, patience):  # the rewrite would only pile up in the log
            return False
        self._database.execute_sql("INSERT INTO texts (texts) VALUES ('optimize')")
        self._database.execute_sql("VACUUM")
        return checkpoint(self._database, patience)

    def find(self, text: str) -> set[str]:
        """Returns the sessions that hold `text`, in any letter case."""
        if len(text) == 1 and text.isascii():  # thousands of trigrams begin with it, and a scan finds it at once
            condition = "+body LIKE ? ESCAPE '\x01'"
            argument = f"%\x01{text}%"
        elif phrases := [text] if len(text) >= 3 else self._trigrams_starting(text):
            condition = "texts MATCH ?"
            argument = " OR ".join('"{}"'.format(phrase.replace('"', '""')) for phrase in phrases)
        else:
            return set()
        sql = f"SELECT session_id FROM documents WHERE id IN (SELECT rowid FROM texts WHERE {condition})"
        return {session_id for (session_id,) in self._database.execute_sql(sql, (argument,))}

    def body(self, session_id: str) -> str:
        sql = "SELECT body FROM texts WHERE rowid = (SELECT id FROM documents WHERE session_id = ?)"
        return next((str(body) for (body,) in self._database.execute_sql(sql, (session_id,))), "")

    def _trigrams_starting(self, prefix: str) -> list[str]:
        """Returns the indexed trigrams that start with a short text, such as a two-character Chinese word."""
        prefix = "".join(char.casefold() if len(char.casefold()) == 1 else char for char in prefix)  # as SQLite folds
        sql = "SELECT term FROM trigrams WHERE term >= ? AND term <= ?"
        return [term for (term,) in self._database.execute_sql(sql, (prefix, prefix + "\U0010ffff"))]

    def _delete(self, session_ids: Sequence[str]) -> None:
        for session_id in session_ids:
            sql = "SELECT id FROM documents WHERE session_id = ?"
            for row in self._database.execute_sql(sql, (session_id,)).fetchall():
                self._database.execute_sql("DELETE FROM texts WHERE rowid = ?", row)
                self._database.execute_sql("DELETE FROM documents WHERE id = ?", row)


@contextmanager
def opened(path: Path) -> Iterator[SearchIndex]:
    """Opens the index, and makes it if need be. Raises `IndexDamaged`, or `AppError` if the fault is not the file's."""
    database = peewee.SqliteDatabase(str(path), timeout=60, pragmas=_PRAGMAS)
    try:
        make_private_folder(path.parent)
        if not database.pragma("user_version"):
            make_private(path)
            use_wal(database)
            with database.atomic("IMMEDIATE"):
                for statement in _SCHEMA:
                    database.execute_sql(statement)
                database.pragma("user_version", 1)
        yield SearchIndex(database)
    except (peewee.PeeweeException, sqlite3.Error, OSError) as error:
        database.close()
        if isinstance(error, OSError) or any(words in str(error) for words in _NOT_DAMAGE):
            message = tr("Cannot use the search index {path}: {reason}. Check its permissions and the free disk space.")
            raise AppError(message.format(path=path, reason=error)) from None
        delete(path)
        raise IndexDamaged from None
    finally:
        database.close()


def delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
