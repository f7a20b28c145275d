"""Reads the small files that tie working trees to their repository, and stays off other machines' disks."""

import os
import re
import stat
import sys
from itertools import islice
from pathlib import Path

from codeagent_eval.core.text.folders import with_slashes
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_MOST_BYTES = 65_536
# Looking at such a path contacts the host that it names, which can hang and may be sent the user's credentials.
_NETWORK_PATH = lazy_pattern(r"//|/(?:net|afs|smb|cifs|Network)/|/run/user/\d+/gvfs/", re.IGNORECASE)
_MACOS_AUTOMOUNT = "/home/"
_NETWORK_DRIVE = 4


def local_path(written: str, base: Path | None = None) -> Path | None:
    """Returns a path with its links resolved, or `None` if it cannot be on this computer's own disks."""
    path = unresolved_local_path(written, base)
    try:
        return path and Path(os.path.realpath(path))
    except (OSError, ValueError):
        return None


def unresolved_local_path(written: str, base: Path | None = None) -> Path | None:
    text = with_slashes(written)
    if not text or "\0" in text:
        return None
    path = base / text if base else Path(text)
    return path if path.is_absolute() and not _is_on_network(path) else None


def _is_on_network(path: Path) -> bool:
    text = with_slashes(str(path))
    if _NETWORK_PATH.match(text):
        return True
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.kernel32.GetDriveTypeW(path.anchor) == _NETWORK_DRIVE)
    return sys.platform == "darwin" and text.startswith(_MACOS_AUTOMOUNT)


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except (OSError, ValueError):
        return 0


def small_text(path: Path) -> str:
    """Returns the start of a regular file, or "" if there is none. Opening a pipe would wait for ever."""
    if not is_file(path):
        return ""
    try:
        with path.open("rb") as file:
            return file.read(_MOST_BYTES).decode(errors="replace").strip()
    except OSError:
        return ""


def subfolders(folder: Path, most: int) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(entry.path) for entry in islice(entries, most) if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
