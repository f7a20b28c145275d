"""Keeps the search index in a file of its own. It is a cache, so a damaged one is deleted.

Each session's text is stored compressed. Two full-text tables, which hold no text themselves, find it: `triples` has
every three characters with their places, and `pairs` has every one or two, which a trigram cannot find.
"""

import sqlite3
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import add
from pathlib import Path
from typing import NamedTuple

import peewee

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.private_files import make_private, make_private_folder
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.store.database import checkpoint, use_wal

_LAYOUT = 2
_SCHEMA = (
    # A version of NULL marks a text that is only stored, and is in neither full-text table.
    "CREATE TABLE sessions (id INTEGER PRIMARY KEY, session_id TEXT UNIQUE, version TEXT)",
    "CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB)",
    "CREATE VIRTUAL TABLE triples USING fts5 (text, tokenize='trigram case_sensitive 1', content='', columnsize=0)",
    "CREATE VIRTUAL TABLE pairs USING fts5 (text, tokenize='ascii', content='', columnsize=0, detail=none)",
    "INSERT INTO triples (triples, rank) VALUES ('hashsize', 16000000)",  # fewer, larger segments to merge
    "INSERT INTO triples (triples, rank) VALUES ('automerge', 16)",  # and each rewritten fewer times
    "INSERT INTO triples (triples, rank) VALUES ('crisismerge', 32)",
)
_PRAGMAS = {"synchronous": "normal", "secure_delete": 0, "mmap_size": 2**30}
# What is wrong with the machine, not the file.
_NOT_DAMAGE = ("locked", "disk is full", "disk I/O", "unable to open", "readonly", "no such tokenizer")
_IN_USE = mark("{path} is locked by another program. Try again when it has finished.")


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

    def versions(self, session_ids: Sequence[str] | None = None) -> dict[str, str | None]:
        sql = "SELECT session_id, version FROM sessions"
        if session_ids is None:
            return dict(self._database.execute_sql(sql))
        rows = (self._database.execute_sql(f"{sql} WHERE session_id = ?", (key,)) for key in session_ids)
        return dict(chain.from_iterable(rows))

    def put(self, documents: Sequence[SearchDocument]) -> None:
        # This is done first, so that other processes can write meanwhile.
        prepared = [(_compressed(document.body), _indexed_forms(document.body)) for document in documents]
        with self._database.atomic("IMMEDIATE"):
            self._delete([document.session_id for document in documents])
            for document, (body, forms) in zip(documents, prepared, strict=True):
                row = _store(self._database, document.session_id, document.version, body)
                for table, text in forms.items():
                    self._database.execute_sql(f"INSERT INTO {table} (rowid, text) VALUES (?, ?)", (row, text))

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
        for table in ("triples", "pairs"):
            self._database.execute_sql(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        self._database.execute_sql("VACUUM")
        return checkpoint(self._database, patience)

    def find(self, terms: Sequence[str]) -> set[str]:
        """Returns the sessions that hold every one of the terms, in any letter case. There must be at least one."""
        folded = [term.casefold() for term in terms]
        queries = {
            "triples": " ".join('"{}"'.format(term.replace('"', '""')) for term in folded if len(term) >= 3),
            "pairs": " ".join(_token(term) for term in folded if len(term) < 3),
        }
        asked = {table: query for table, query in queries.items() if query}
        rows = " INTERSECT ".join(f"SELECT rowid FROM {table} WHERE {table} MATCH ?" for table in asked)
        sql = f"SELECT session_id FROM sessions WHERE id IN ({rows})"
        return {session_id for (session_id,) in self._database.execute_sql(sql, list(asked.values()))}

    def body(self, session_id: str) -> str:
        sql = "SELECT body FROM sessions JOIN bodies USING (id) WHERE session_id = ?"
        return next((_expanded(body) for (body,) in self._database.execute_sql(sql, (session_id,))), "")

    def _delete(self, session_ids: Sequence[str]) -> None:
        sql = "SELECT id, version FROM sessions WHERE session_id = ?"
        found = [(*row, key) for key in set(session_ids) for row in self._database.execute_sql(sql, (key,))]
        for row, version, session_id in sorted(found):  # in any other order, each would write a segment of its own
            # A table that holds no text must be told what the row had.
            for table, text in ({} if version is None else _indexed_forms(self.body(session_id))).items():
                command = f"INSERT INTO {table} ({table}, rowid, text) VALUES ('delete', ?, ?)"
                self._database.execute_sql(command, (row, text))
            for table in ("sessions", "bodies"):
                self._database.execute_sql(f"DELETE FROM {table} WHERE id = ?", (row,))


def _indexed_forms(body: str) -> dict[str, str]:
    """Returns what each full-text table is given for a session's text."""
    folded = body.casefold()
    words = " ".join(set(folded.split()))
    short_texts = {*words, *map(add, words, words[1:])}
    return {"triples": folded, "pairs": " ".join(_token(text) for text in short_texts if " " not in text)}


def _token(short_text: str) -> str:
    """Spells one or two characters as a word, since SQLite's tokenizer would drop punctuation."""
    return short_text.encode().hex()


def _store(database: peewee.SqliteDatabase, session_id: str, version: str | None, body: bytes) -> int:
    sql = "INSERT INTO sessions (session_id, version) VALUES (?, ?)"
    row: int = database.execute_sql(sql, (session_id, version)).lastrowid
    database.execute_sql("INSERT INTO bodies (id, body) VALUES (?, ?)", (row, body))
    return row


def _compressed(text: str) -> bytes:
    import zstandard  # not at start-up

    return zstandard.compress(text.encode())


def _expanded(body: bytes) -> str:
    import zstandard

    try:
        return zstandard.decompress(body).decode()
    except (zstandard.ZstdError, UnicodeDecodeError, TypeError) as error:
        raise sqlite3.DatabaseError(str(error)) from None


def _lay_out(database: peewee.SqliteDatabase) -> None:
    """Makes the tables. The texts of the first layout are carried over, since a session's log may be gone."""
    with database.atomic("IMMEDIATE"):
        layout = database.pragma("user_version")
        if layout == _LAYOUT:  # another process has just done it
            return
        for statement in _SCHEMA:
            database.execute_sql(statement)
        if layout:
            sql = "SELECT session_id, body FROM documents JOIN texts ON texts.rowid = documents.id"
            for session_id, body in database.execute_sql(sql):
                _store(database, session_id, None, _compressed(body))
            for table in ("trigrams", "texts", "documents"):
                database.execute_sql(f"DROP TABLE {table}")
        database.pragma("user_version", _LAYOUT)


@contextmanager
def opened(path: Path) -> Iterator[SearchIndex]:
    """Opens the index, and makes it if need be. Raises `IndexDamaged`, or `AppError` if the fault is not the file's."""
    database = peewee.SqliteDatabase(str(path), timeout=60, pragmas=_PRAGMAS)
    try:
        make_private_folder(path.parent)
        if database.pragma("user_version") != _LAYOUT:
            make_private(path)
            use_wal(database)
            _lay_out(database)
        yield SearchIndex(database)
    except (peewee.PeeweeException, sqlite3.Error, OSError) as error:
        # A cursor in the traceback would keep the file open, and Windows could then not delete it.
        traceback.clear_frames(error.__traceback__)
        database.close()
        if isinstance(error, OSError) or any(words in str(error) for words in _NOT_DAMAGE):
            message = tr("Cannot use the search index {path}: {reason}. Check its permissions and the free disk space.")
            raise AppError(message.format(path=path, reason=error)) from None
        if not delete(path):
            raise AppError(tr(_IN_USE, path=path)) from None
        raise IndexDamaged from None
    finally:
        database.close()


def delete(path: Path) -> bool:
    """Deletes the index, and returns whether it could. Windows refuses while another connection has it open."""
    try:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    except PermissionError:
        return False
    return True
