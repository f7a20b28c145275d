"""Lets processes take turns at one piece of work. A turn ends with its process, however that ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from codeagent_eval.core.base.private_files import make_private_folder

_TRY_SECONDS = 0.2  # Ctrl+C is noticed only between tries.


@contextmanager
def turn(lock: Path) -> Iterator[None]:
    """Waits until no other process has the lock, and holds it. SQLite's locks work on every platform."""
    with suppress(OSError):
        make_private_folder(lock.parent)
        lock.touch(0o600)
    while True:
        with _attempt(lock, _TRY_SECONDS) as is_busy:
            if not is_busy:
                yield
                return


def is_taken(lock: Path) -> bool:
    if not lock.exists():
        return False
    with _attempt(lock, 0) as is_busy:
        return is_busy


@contextmanager
def _attempt(lock: Path, patience: float) -> Iterator[bool]:
    """Holds the lock if it can, and tells whether another process has it. One that is unusable counts as free."""
    try:
        connection = sqlite3.connect(lock, timeout=patience)
    except sqlite3.Error:
        yield False
        return
    with closing(connection):
        try:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            is_busy = False
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        yield is_busy
