"""Everything that the app has stored, as anyone with its files could read it."""

import re
from contextlib import suppress

import zstandard

from codeagent_eval.store import database
from codeagent_eval.store.models import TranscriptRow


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
