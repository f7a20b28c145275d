"""Looks for a session's lines in working trees, the index and stashes, where they may yet be committed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from codeagent_eval.git.branches import Branches, ignored, stashes
from codeagent_eval.git.disk import is_file, is_folder, local_path
from codeagent_eval.git.objects import LARGEST_FILE
from codeagent_eval.matching.footprint import FileWork, Line
from codeagent_eval.matching.lines import Lines, as_utf8
from codeagent_eval.matching.versions import Versions

_MOST_STASHED = 100
_MOST_NEIGHBOURS = 100
_INDEX = ":0"
"""Git reads the staged version of a file at `:0:PATH`."""


class WorkingCopies:
    """Reads the files of a repository's working trees and stashes. The sessions of one repository share it."""

    def __init__(self, git_dir: str, branches: Branches, versions: Versions) -> None:
        self._git_dir = git_dir
        self._branches = branches
        self._versions = versions
        self.trees = [folder for tree in branches.working_trees if (folder := local_path(tree)) and is_folder(folder)]

    def waiting(self, file: FileWork, lines: list[Line], logged_path: str) -> list[Line]:
        """Returns those of the lines that a working copy of the file has, and that the default branch lacks."""
        tips = (self._versions.at(tip, file.path) for tip in self._branches.default_tips)
        committed = [tip for tip in tips if tip]
        new = [line for line in lines if not any(line.key in tip for tip in committed)]
        # A line that was cut from a longer one is new only where it stands alone.
        cut = [line for line in lines if not any(line.key in tip.counts for tip in committed)]
        copies = self._copies(file, logged_path)
        if staged := self._versions.at(_INDEX, file.path):
            copies.append(staged)
        if not copies and file.is_new:
            copies = self._renamed_copies(file, lines)
        for copy in copies:
            if any(line.key in copy for line in new) or any(line.key in copy.counts for line in cut):
                return [line for line in lines if line.key in copy]
        return []

    def has_removal(self, file: FileWork, logged_path: str) -> bool:
        """Tells whether a working copy lacks what the session took out of the file."""
        if file.edits[-1].deletes_file:
            return any(not is_file(tree / file.path) for tree in self.trees)
        removed = {key for edit in file.edits for key in edit.removed}
        return any(any(key not in copy for key in removed) for copy in self._copies(file, logged_path))

    def ignored(self, files: list[FileWork]) -> list[FileWork]:
        """Returns the files that the repository never means to commit."""
        tips = self._branches.default_tips
        untracked = [file for file in files if not any(self._versions.exists(tip, file.path) for tip in tips)]
        paths = ignored(str(self.trees[0]), [file.path for file in untracked]) if untracked and self.trees else set()
        return [file for file in untracked if file.path in paths]

    @cached_property
    def _stashes(self) -> list[str]:
        return stashes(self._git_dir)[:_MOST_STASHED] if self._branches.has_stash else []

    def _copies(self, file: FileWork, logged_path: str) -> list[Lines]:
        stashed = [lines for stash in self._stashes if (lines := self._versions.at(stash, file.path))]
        return stashed + _read({local_path(logged_path), *(tree / file.path for tree in self.trees)})

    def _renamed_copies(self, file: FileWork, lines: list[Line]) -> list[Lines]:
        """Returns the uncommitted files beside a new one that have most of its lines."""
        own = PurePosixPath(file.path)
        tips = self._branches.default_tips
        paths = [
            path
            for tree in self.trees
            for path in islice(_same_type_beside(tree / own), _MOST_NEIGHBOURS)
            if not any(self._versions.exists(tip, str(own.with_name(path.name))) for tip in tips)
        ]
        return [copy for copy in _read(paths) if 2 * sum(line.key in copy for line in lines) > len(lines)]


def _same_type_beside(path: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        yield from (other for other in path.parent.iterdir() if other.suffix == path.suffix)


def _read(paths: Iterable[Path | None]) -> list[Lines]:
    copies = []
    for path in paths:
        with suppress(OSError):
            if path and is_file(path) and path.stat().st_size <= LARGEST_FILE:
                copies.append(Lines(as_utf8(path.read_bytes())))
    return copies
