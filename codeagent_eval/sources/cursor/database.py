"""Opens the editor's `state.vscdb` without access to its sign-in tokens, and lists its chats without reading them.

The table `cursorDiskKV` holds a chat under the key `composerData:CHAT`, and each of its messages, which Cursor calls
bubbles, under `bubbleId:CHAT:BUBBLE`. The file can be gigabytes.
"""

import heapq
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.sqlite import HostDatabase, Row, file_stamp, has_sqlite_header, snapshot

_VALUES = "cursorDiskKV"
_HEADERS = "composerHeaders"
_READABLE_TABLES = (_VALUES, _HEADERS, "sqlite_master", "pragma_table_info")
_UNDER_PREFIX = f"FROM {_VALUES} WHERE key > ?1 || ':' AND key < ?1 || ';'"  # A range uses the index; LIKE does not.
_CHATS_IN_USE = 10
_BUBBLES_IN_USE = 10
_BYTES_PER_BUBBLE = 8000


class ChatStore:
    """Reads the rows of chats. SQLite itself refuses it every other table, such as `ItemTable` with its tokens."""

    def __init__(self, database: HostDatabase) -> None:
        self._database = database
        self.connection = database.connection
        self.connection.set_authorizer(_authorise)

    @property
    def is_cursors(self) -> bool:
        return self._database.columns(_VALUES) >= {"key", "value"}

    def value(self, key: str) -> bytes | None:
        found = self.connection.execute(f"SELECT CAST(value AS BLOB) FROM {_VALUES} WHERE key = ?", (key,)).fetchone()
        return found[0] if found else None

    def values_under(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        """Yields each value whose key is the prefix, a colon and a name, after that name."""
        query = f"SELECT key, CAST(value AS BLOB) {_UNDER_PREFIX} AND value IS NOT NULL"
        return ((key[len(prefix) + 1 :], value) for key, value in self.connection.execute(query, (prefix,)))

    def header(self, chat: str) -> Row:
        """Returns what newer versions keep of a chat for their sidebar."""
        found = self._database.rows(_HEADERS, "isarchived value", "WHERE composerId = ?", (chat,))
        return found[0] if found else {}

    def archived(self) -> set[str]:
        return {
            row["composerid"] for row in self._database.rows(_HEADERS, "composerid isarchived") if row["isarchived"]
        }


@contextmanager
def opened(path: Path) -> Iterator[ChatStore]:
    """Opens one read transaction. Raises `InputError` or `OSError`."""
    with snapshot(path) as database:
        yield ChatStore(database)


def is_ours(path: Path) -> bool:
    """Tells Cursor's database from that of VS Code and its other forks, which has the same name."""
    is_in_place = path.parts[-4:-1] == ("Cursor", "User", "globalStorage")  # Listing it then says what is wrong.
    if not has_sqlite_header(path):
        return is_in_place
    try:
        with opened(path) as store:
            return is_in_place or store.is_cursors
    except InputError:
        return is_in_place


def entries(agent: str, path: Path, problems: dict[str, str]) -> list[SourceEntry]:
    try:
        written = max((time for _, time in file_stamp(path)), default=0) // 10**6
        with opened(path) as store:
            return _entries(store, agent, str(path), written) if store.is_cursors else []
    except InputError as error:
        problems[str(path)] = str(error)
    except OSError:
        pass  # It was removed since it was listed.
    return []


def _entries(store: ChatStore, agent: str, path: str, written: int) -> list[SourceEntry]:
    """Stamps each chat from the index alone, since a row that is replaced gets a higher row id.

    In case a row is updated in place, the chats that were written last also get a checksum of their latest rows.
    """
    run = store.connection.execute
    archived = store.archived()
    states: dict[str, tuple[int, int, int]] = {}
    # Cursor deletes a chat by setting its value to NULL. `typeof` does not load a value.
    for key, row in run(f"SELECT key, rowid {_UNDER_PREFIX} AND typeof(value) != 'null'", ("composerData",)).fetchall():
        chat = key.partition(":")[2]
        bubbles, last = run(f"SELECT count(*), max(rowid) {_UNDER_PREFIX}", (f"bubbleId:{chat}",)).fetchone()
        states[chat] = (last or 0, row, bubbles)
    newest_first = sorted(states, key=states.__getitem__, reverse=True)
    found = []
    for rank, chat in enumerate(newest_first):
        _, row, bubbles = states[chat]
        with store.connection.blobopen(_VALUES, "value", row, readonly=True) as value:
            size = len(value)
        checksum = _checksum(store, chat) if rank < _CHATS_IN_USE else 0
        stamp = ":".join(map(str, (*states[chat], size, int(chat in archived), checksum)))
        size += bubbles * _BYTES_PER_BUBBLE
        # The time only orders the reading. A chat's own time is inside its value.
        found.append(SourceEntry(agent=agent, path=path, key=chat, stamp=stamp, modified=written - rank, size=size))
    return found


def _checksum(store: ChatStore, chat: str) -> int:
    rows = store.connection.execute(f"SELECT rowid, key {_UNDER_PREFIX}", (f"bubbleId:{chat}",))
    checksum = 0
    for key in (f"composerData:{chat}", *(key for _, key in heapq.nlargest(_BUBBLES_IN_USE, rows))):
        checksum = zlib.crc32(store.value(key) or b"", checksum)
    return checksum


def _authorise(action: int, table: str | None, *_: str | None) -> int:
    is_forbidden = action == sqlite3.SQLITE_READ and table not in _READABLE_TABLES
    return sqlite3.SQLITE_DENY if is_forbidden else sqlite3.SQLITE_OK
