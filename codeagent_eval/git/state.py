"""Tells whether a repository has moved on, from the times of its files alone."""

import os
import zlib
from contextlib import suppress

_FILES = ("HEAD", "packed-refs", "shallow", "index", "reftable/tables.list")


def repository_stamp(git_dir: str) -> str:
    """Returns a text that changes with any commit, fetch, checkout, stash or worktree. It starts no program."""
    folders = [git_dir]
    with suppress(OSError):
        folders += sorted(entry.path for entry in os.scandir(os.path.join(git_dir, "worktrees")))
    # Git replaces a reference by renaming a new file over it, which changes the time of its folder.
    paths = sorted(folder for folder, _, _ in os.walk(os.path.join(git_dir, "refs")))
    paths += [os.path.join(folder, name) for folder in folders for name in _FILES]
    states = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            states.append((path, status.st_mtime_ns, status.st_size))
    return f"{zlib.crc32(ascii(states).encode()):08x}"
