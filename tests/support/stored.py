"""Everything that the app has stored, as anyone with its files could read it."""

import re
import subprocess
import sys
from contextlib import contextmanager, suppress

import zstandard

from codeagent_eval.store import database
from codeagent_eval.store.models import TranscriptRow

_READER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute(sys.argv[2])
print(connection.execute("SELECT count(*) FROM sqlite_schema").fetchone(), flush=True)
sys.stdin.read()
"""


@contextmanager
def held_by_another_program(path, statement):
    command = [sys.executable, "-c", _READER, path, statement]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline()
        yield


def stored_bytes(folder):
    """In lower case, with the library's copies expanded, and also any deleted copy that is still in a file."""
    files = [each.read_bytes() for each in folder.rglob("*") if each.is_file()]
    with database.reading(folder / "library.db") as store:
        expanded = [zstandard.decompress(data) for (data,) in store.rows(TranscriptRow.select(TranscriptRow.data))]
    for data in files:
        for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
            with suppress(zstandard.ZstdError):
                expanded.append(zstandard.ZstdDecompressor().decompressobj().decompress(data[frame.start() :]))
    return b"".join([*files, *expanded]).lower()


def words_stored(folder, *words):
    data = stored_bytes(folder)
    return [word for word in words if word.lower().encode() in data]
