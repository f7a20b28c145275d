"""Where a session worked, and its paths as those of a workspace."""

import posixpath
import re
from collections.abc import Sequence

from codeagent_eval.lab.cases.case import PLACEHOLDER, mentions_of

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_TEMPORARY = ("/tmp/", "/var/folders/", "/private/", "/dev/")


class Project:
    def __init__(self, named: str | None, changed: Sequence[str], read: Sequence[str]) -> None:
        """Where the log names no folder that holds a changed file, it is the one that holds them all."""
        self._named, root = named or "", _slashed(named or "").rstrip("/")
        changed, read = ([it for it in map(_slashed, each) if _ABSOLUTE.match(it)] for each in (changed, read))
        lasting = [each for each in changed if not each.startswith(_TEMPORARY)]
        if not root or (lasting and not any(each.startswith(f"{root}/") for each in changed)):
            wide, narrow = _common([*(lasting or changed), *read]), _common(lasting or changed)
            root = self._named = wide if wide.count("/") > 2 or not narrow else narrow
        self.root = root
        self._mention = mentions_of(root, self._named.rstrip("/\\"))

    def local(self, path: str, folder: str = ".") -> str | None:
        """From the root, or `None` for a path outside it, and for one that only a shell could work out."""
        path = _slashed(path)
        if self.root and f"{path}/".startswith(f"{self.root}/"):
            folder, path = ".", path[len(self.root) :].lstrip("/")
        plain = posixpath.normpath(posixpath.join(folder, path))
        is_unknown = path.startswith(("~", "$")) or not plain.isprintable()
        return None if is_unknown or _ABSOLUTE.match(plain) or f"{plain}/".startswith("../") else plain

    def in_command(self, text: str) -> str:
        return self._mention.sub(PLACEHOLDER, text)

    def in_file(self, text: str) -> str:
        """A root such as `/app` is more likely a route there."""
        return self.in_command(text) if self.root.count("/") > 1 else text


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _common(paths: Sequence[str]) -> str:
    return "/".join(posixpath.commonprefix([each.split("/")[:-1] for each in paths])) if paths else ""
