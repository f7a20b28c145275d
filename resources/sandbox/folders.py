"""The folders that programs may write to: filling, listing, measuring and emptying them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Folders:
    def __init__(self, root: str) -> None:
        """`root` is made here, unless bubblewrap has put it there to say that the mounts are the sandbox's own."""
        self._root = root
        self.are_mounts = os.getpid() == 1 and os.path.isdir(root)
        if self.are_mounts:
            self._all = ["/workspace", "/tmp", "/dev/shm"]
        else:
            self._all = [f"{root}/workspace", f"{root}/tmp"]
            for folder in (root, *self._all):
                os.mkdir(folder, 0o700)
        self.workspace, self.temporary = self._all[:2]
        self.home = f"{self.temporary}/home"
        self._began_empty = not any(map(os.listdir, self._all))

    def prepare(self) -> None:
        """Undoes what would keep the next program from starting."""
        for folder in self._all:
            os.chmod(folder, 0o700)
        with suppress(OSError):
            os.mkdir(self.home)

    def write(self, path: str, text: str) -> None:
        """Writes into the workspace, following no link on the way."""
        *parents, name = path.split("/")
        folder = os.open(self.workspace, _FOLDER)
        try:
            for parent in parents:
                with suppress(FileExistsError):
                    os.mkdir(parent, dir_fd=folder)
                outer, folder = folder, os.open(parent, _FOLDER, dir_fd=folder)
                os.close(outer)
            _write(name, text, os.O_TRUNC, folder)
        finally:
            os.close(folder)

    def names(self) -> set[str]:
        return {entry.path[len(self.workspace) + 1 :] for entry in _walk(self.workspace) if not _is_folder(entry)}

    def used(self) -> tuple[int, int]:
        """Bytes, and files with folders."""
        if self.are_mounts:
            mounts = [os.statvfs(folder) for folder in self._all]
            return (
                sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in mounts),
                sum(each.f_files - each.f_ffree for each in mounts),
            )
        size = count = 0
        for entry in _walk(self._root):
            with suppress(OSError):
                size += entry.stat(follow_symlinks=False).st_blocks * 512
                count += 1
        return size, count

    def traits(self) -> object:
        """All that tells these folders from new ones."""
        attributes = [os.listxattr(folder) for folder in self._all] if self.are_mounts else None
        return [os.listdir(folder) for folder in self._all], attributes, self.are_mounts and self.used()

    def wipe(self) -> None:
        if not self._began_empty:
            raise OSError("these folders hold files that no program made")
        for folder in self._all:
            _empty(folder)
            os.utime(folder)

    def remove(self) -> None:
        if not self.are_mounts:
            _empty(self._root)
            os.rmdir(self._root)


def write_script(folder: str, suffix: str, source: str) -> str:
    """Saves a program as `main`, or under the next name that is free."""
    path, number = f"{folder}/main{suffix}", 0
    while os.path.lexists(path):
        number += 1
        path = f"{folder}/main_{number}{suffix}"
    _write(path, source, os.O_EXCL)
    return path


def _write(path: str, text: str, flags: int, folder: int | None = None) -> None:
    # O_NONBLOCK, or a named pipe in the file's place would hold the supervisor for ever.
    flags |= os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    with open(os.open(path, flags, 0o644, dir_fd=folder), "wb") as file:
        file.write(text.encode(errors="replace"))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def _walk(top: str) -> Iterator[os.DirEntry[str]]:
    pending = [top]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield entry
                if _is_folder(entry):
                    pending.append(entry.path)


def _empty(top: str) -> None:
    """Moves each inner folder up to `top` before entering it, so that no nesting is too deep."""
    if os.path.islink(top):
        raise OSError("the folder was replaced by a link")
    os.chmod(top, 0o700)
    pending = [top]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if _is_folder(entry):
                os.chmod(entry.path, 0o700)
                pending.append(f"{top}/{os.urandom(12).hex()}")
                os.rename(entry.path, pending[-1])
            else:
                os.unlink(entry.path)
        if folder != top:
            os.rmdir(folder)
