"""Opens a log as a stream of UTF-8, and refuses one that would cost far more to read than any real session."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, cast

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.core.text.phrases import phrase

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MB = 2**20
MAX_LINES = 20_000_000
MAX_UTF16_BYTES = 1024 * MB
# A compressed log may expand by MAX_RATIO, but always to ALWAYS_EXPANDED_BYTES and never past MAX_EXPANDED_BYTES.
MAX_RATIO = 1000
ALWAYS_EXPANDED_BYTES = 256 * MB
MAX_EXPANDED_BYTES = 2048 * MB
MAX_WINDOW_BYTES = 128 * MB
_MEASURED_AFTER_BYTES = 32 * MB
_CHUNK_BYTES = 2**16
_ZSTANDARD_MAGIC = lazy_pattern(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # an ordinary or a skippable frame


class OverLimitError(InputError):
    """The file is over one of our limits, so there is no use in reading it again until it changes."""


@contextmanager
def open_log(path: Path, *, measure: bool = True, buffer_bytes: int = _CHUNK_BYTES) -> Iterator[io.BufferedReader]:
    """Opens the file as UTF-8, even if it is Zstandard or UTF-16. Opening or reading it may raise `InputError`."""
    with cast(io.BufferedReader, path.open("rb", buffering=buffer_bytes)) as file:
        start = file.read(4)
        file.seek(0)
        if _ZSTANDARD_MAGIC.match(start):
            yield io.BufferedReader(_ChunkStream(_decompressed(path, file, measure)), _CHUNK_BYTES)
        elif start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # what a PowerShell redirection leaves
            yield io.BufferedReader(_ChunkStream(_from_utf16(path, file)), _CHUNK_BYTES)
        else:
            yield file


def check_limits(path: Path) -> None:
    """Passes over the whole file, keeping none of it, and raise `OverLimitError` if it is too large."""
    lines = 0
    with open_log(path, measure=False) as file:
        while chunk := file.read(_CHUNK_BYTES):
            lines += chunk.count(b"\n")
            if lines > MAX_LINES:
                message = mark("{path} has over {n:,} lines, which is the limit. Split it, if it is a real log.")
                raise OverLimitError(phrase(message, path=path, n=MAX_LINES))


def _decompressed(path: Path, file: io.BufferedReader, measure: bool) -> Iterator[bytes]:
    import zstandard

    limit = min(max(os.fstat(file.fileno()).st_size * MAX_RATIO, ALWAYS_EXPANDED_BYTES), MAX_EXPANDED_BYTES)
    stream = zstandard.ZstdDecompressor(max_window_size=MAX_WINDOW_BYTES).stream_reader(file, read_across_frames=True)
    size = 0
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            if size > limit:
                message = mark(
                    "{path} expands to over {n} MB, which is the limit for a compressed log of its size. "
                    "Decompress it, if it is a real log."
                )
                raise OverLimitError(phrase(message, path=path, n=limit // MB))
            if measure and size > _MEASURED_AFTER_BYTES:
                measure = False
                check_limits(path)  # now, before the caller has filled memory with what it read
            yield chunk
    except zstandard.ZstdError as error:
        if "too much memory" in str(error):
            message = mark("{path} was compressed with a window of over {n} MB, which is the limit. Decompress it.")
            raise OverLimitError(phrase(message, path=path, n=MAX_WINDOW_BYTES // MB)) from None
        message = mark("{path} is damaged ({reason}). Restore it from a backup.")
        raise InputError(phrase(message, path=path, reason=error)) from None


def _from_utf16(path: Path, file: io.BufferedReader) -> Iterator[bytes]:
    if os.fstat(file.fileno()).st_size > MAX_UTF16_BYTES:
        message = mark("{path} is over {n} MB, which is the limit for a log in UTF-16. Save it as UTF-8.")
        raise OverLimitError(phrase(message, path=path, n=MAX_UTF16_BYTES // MB))
    for text in codecs.iterdecode(iter(lambda: file.read(_CHUNK_BYTES), b""), "utf-16", errors="replace"):
        yield text.encode()


class _ChunkStream(io.RawIOBase):
    """Reads as a stream from an iterator of chunks, none of which is empty."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)
