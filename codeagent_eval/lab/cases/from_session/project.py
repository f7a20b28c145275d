"""Finds the folder that a session worked in, and converts its paths to those of a workspace."""

import posixpath
import re
from collections.abc import Sequence

from codeagent_eval.lab.cases.case import PLACEHOLDER, mentions_of

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_TEMPORARY = ("/tmp/", "/var/folders/", "/private/", "/dev/")


class Project:
    def __init__(self, named: str | None, changed: Sequence[str], read: Sequence[str], *, is_top: bool = False) -> None:
        """Takes the folder that the log names or, if that holds no changed file, the one that holds them all.

        With `is_top`, the named folder is known to be the top of the repository.
        """
        self._named = named or ""
        root = _slashed(named or "").rstrip("/")
        changed = _absolute_paths(changed)
        read = _absolute_paths(read)
        permanent = [path for path in changed if not path.startswith(_TEMPORARY)]
        if not root or (permanent and not is_top and not any(path.startswith(f"{root}/") for path in changed)):
            wide = _common([*(permanent or changed), *read])
            narrow = _common(permanent or changed)
            root = self._named = wide if wide.count("/") > 2 or not narrow else narrow
        self.root = root
        self._mention = mentions_of(root, self._named.rstrip("/\\"))

    def local(self, path: str, folder: str = ".") -> str | None:
        """Returns the path relative to the root, or `None` if it is outside or only a shell could work it out."""
        path = _slashed(path)
        if self.root and f"{path}/".startswith(f"{self.root}/"):
            folder = "."
            path = path[len(self.root) :].lstrip("/")
        plain = posixpath.normpath(posixpath.join(folder, path))
        is_unknown = path.startswith(("~", "$")) or not plain.isprintable()
        return None if is_unknown or _ABSOLUTE.match(plain) or f"{plain}/".startswith("../") else plain

    def in_command(self, text: str) -> str:
        return self._mention.sub(PLACEHOLDER, text)

    def in_file(self, text: str) -> str:
        """Replaces the root in a file's text, unless the root is as short as `/app`, which is more likely a route."""
        return self.in_command(text) if self.root.count("/") > 1 else text


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _absolute_paths(paths: Sequence[str]) -> list[str]:
    return [path for path in map(_slashed, paths) if _ABSOLUTE.match(path)]


def _common(paths: Sequence[str]) -> str:
    return "/".join(posixpath.commonprefix([path.split("/")[:-1] for path in paths])) if paths else ""
