"""Appends to a rotating file of JSON lines, which any number of processes can write at once."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.files_in_use import when_not_in_use
from codeagent_eval.core.base.private_files import make_private_folder

FILE_BYTES = 1_000_000
OLD_BYTES = 4_500_000
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def append(path: Path, line: dict[str, object]) -> None:
    """Appends one line. One that cannot be written is dropped, since logging must never fail an operation."""
    with suppress(OSError), _own_turn(path):
        if _write(path, msgspec.json.encode(line) + b"\n") >= FILE_BYTES:
            _rotate(path)


def _write(path: Path, data: bytes) -> int:
    """Appends the data and returns the file's size.

    It opens the file each time, as another process may have rotated it.
    """
    try:
        file = os.open(path, _FLAGS, 0o600)
    except FileNotFoundError:
        make_private_folder(path.parent)
        file = os.open(path, _FLAGS, 0o600)
    try:
        size = os.fstat(file).st_size
        if size >= 2 * FILE_BYTES:  # it could not be rotated
            return size
        written = os.write(file, data)  # in one call, so that lines never interleave
        if written < len(data):  # the disk is full, and half a line would spoil the next
            os.ftruncate(file, os.lseek(file, 0, os.SEEK_CUR) - written)
        return size + written
    finally:
        os.close(file)


@contextmanager
def _own_turn(path: Path) -> Iterator[None]:
    """Holds a lock on Windows, where appending is not atomic, and a file that is open cannot be renamed."""
    if sys.platform == "win32":
        import msvcrt

        make_private_folder(path.parent)
        with path.with_suffix(".lock").open("ab") as lock:
            when_not_in_use(lambda: msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1))
            try:
                yield
            finally:
                msvcrt.locking(lock.fileno(), msvcrt.LK_UNLCK, 1)
    else:
        yield


def _rotate(path: Path) -> None:
    """Renames the file and deletes the oldest ones.

    Each gets a unique name, so two processes that rotate at once overwrite nothing.
    """
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds))
    path.rename(path.with_stem(f"{path.stem}-{moment}-{nanoseconds:09}-{os.getpid()}"))
    kept = 0
    for old in sorted(path.parent.glob(f"{path.stem}-*T*{path.suffix}"), reverse=True):
        with suppress(OSError):
            kept += old.stat().st_size
            if kept > OLD_BYTES:
                old.unlink()
