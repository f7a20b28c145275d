"""Finds the files of a session by a part of their path, without going through all of them."""

import re
from fnmatch import fnmatchcase

from codeagent_eval.analysis.changes.change import TrackedFile
from codeagent_eval.analysis.substrings import Texts
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_LONGEST_PATTERN = 300
_WILDCARD = lazy_pattern(r"[*?]|\[.*", re.DOTALL)


class _Ending:
    """Is a node in a trie of paths, read from their ends. Each file has its position, so the earliest can be chosen."""

    __slots__ = ("exact", "longer", "within_longer")

    def __init__(self) -> None:
        self.exact: tuple[int, TrackedFile] | None = None
        self.within_longer: tuple[int, TrackedFile] | None = None
        self.longer: dict[str, _Ending] = {}


class FileIndex:
    """Looks up tracked files by the end of their path.

    With a known root, a relative path is complete, and only an absolute one may stand for a shorter one.
    """

    def __init__(self, *, has_root: bool) -> None:
        self._has_root = has_root
        self._endings = _Ending()
        self._count = 0
        self._own: list[TrackedFile] = []
        self._own_paths = Texts()
        self._removals: dict[str, tuple[int, bool]] = {}
        """It maps each removed path to the number of own files at that time, and whether it removed any."""

    def add(self, file: TrackedFile) -> None:
        self._count += 1
        entry = (self._count, file)
        ending = self._endings
        may_extend = self._may_extend(file.path)
        for part in reversed(file.path.split("/")):
            if may_extend:
                ending.within_longer = ending.within_longer or entry
            if part not in ending.longer:
                ending.longer[part] = _Ending()
            ending = ending.longer[part]
        ending.exact = ending.exact or entry
        if file.is_own:
            self._own.append(file)
            self._own_paths.append(f"/{file.path}")

    def find(self, path: str) -> TrackedFile | None:
        """Returns the earliest file whose path is this one, ends in it, or is its end."""
        ending = self._endings
        found = []
        for part in reversed(path.split("/")):
            if ending.exact and self._may_extend(path):
                found.append(ending.exact)
            if part not in ending.longer:
                break
            ending = ending.longer[part]
        else:
            found += filter(None, (ending.exact, ending.within_longer))
        return min(found)[1] if found else None

    def remove_own(self, path: str) -> tuple[list[TrackedFile], bool]:
        """Returns the agent's own files that are new under this folder or pattern, and whether it ever held any."""
        known, held_any = self._removals.get(path, (0, False))
        literals = _WILDCARD.split(path) if len(path) <= _LONGEST_PATTERN else [path]
        is_pattern = len(literals) > 1
        folder = f"/{path}/"
        gone = []
        for position in self._own_paths.holding(max(literals, key=len) if is_pattern else folder, since=known):
            file = self._own[position]
            if folder in f"/{file.path}" or (is_pattern and fnmatchcase(file.path, path)):
                gone.append(file)
        self._removals[path] = len(self._own), held_any or bool(gone)
        return gone, held_any or bool(gone)

    def _may_extend(self, path: str) -> bool:
        return not self._has_root or path.startswith("/")
