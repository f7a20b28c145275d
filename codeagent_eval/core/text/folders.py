"""Compares the paths of folders as text. A log may come from any platform, so the disk is not asked."""

import posixpath
import re
import unicodedata

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_LONG_PATH_PREFIX = lazy_pattern(r"^//[?.]/(?:(UNC/)|(?=[A-Za-z]:))", re.IGNORECASE)
_WINDOWS_PATH = lazy_pattern(r"[A-Za-z]:(?:[\\/]|$)|\\\\|//")
_ALIAS_PREFIX = lazy_pattern(
    r"^(?:/private(?=/(?:tmp|var|etc)(?:/|$))|/System/Volumes/Data(?=/)|//wsl(?:\$|\.localhost)/[^/]+(?=/))"
)
_WSL_DRIVE = lazy_pattern(r"^/mnt/([a-z])(?=/|$)")
_HOME = lazy_pattern(r"(?:/(?:var/|usr/)?home|(?:[a-z]:)?/users)/[^/]+|/root", re.IGNORECASE)
_ABOVE_HOMES = lazy_pattern(r"(?:[a-z]:)?(?:/|/home|/users)?", re.IGNORECASE)


def is_windows_path(path: str) -> bool:
    return _WINDOWS_PATH.match(path) is not None


def with_slashes(path: str) -> str:
    r"""Returns the path with forward slashes, and without a `\\?\` prefix, dots or a slash at its end."""
    if not is_windows_path(path):
        return path and posixpath.normpath(path)
    path = _LONG_PATH_PREFIX.sub(lambda found: "//" if found[1] else "", path.replace("\\", "/"))
    return posixpath.normpath(path)


def tidy_folder(path: str) -> str:
    """Returns the path as its own platform usually writes it."""
    tidied = with_slashes(path)
    if not is_windows_path(tidied):
        return tidied
    if tidied.endswith(":"):
        tidied += "/"
    return (tidied[0].upper() + tidied[1:]).replace("/", "\\")


def folder_key(path: str) -> str:
    """Returns text that is the same for every spelling of a folder. It is for comparing, and is never shown."""
    key = _WSL_DRIVE.sub(r"\1:", _ALIAS_PREFIX.sub("", with_slashes(path)))
    key = unicodedata.normalize("NFC", key)
    ignores_case = is_windows_path(key) or key.startswith("/Users/")
    return key.lower() if ignores_case else key


def is_within(key: str, outer_key: str) -> bool:
    """Tells whether a folder is the outer one or lies inside it. Both are given as `folder_key` returns them."""
    return key == outer_key or key.startswith(outer_key.rstrip("/") + "/")


def folders_above(key: str) -> list[str]:
    """Returns the keys of the folders that hold this one, with the nearest first, and without the root."""
    return [key[: slash.start()] for slash in re.finditer("(?<=[^/])/", key)][::-1]


def home_of(key: str) -> str | None:
    """Returns the home folder that a folder lies in, if its path shows one."""
    found = _HOME.match(key)
    return found[0] if found and is_within(key, found[0]) else None


def is_home_or_above(key: str) -> bool:
    return home_of(key) == key or _ABOVE_HOMES.fullmatch(key) is not None
