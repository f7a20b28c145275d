"""Reads the versions of files in a repository, and follows a file through its renames."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from codeagent_eval.git.history import Commit, History, Revision
from codeagent_eval.git.objects import Objects
from codeagent_eval.matching.lines import Lines, as_utf8, gained, split_lines

_BLOBS_REMEMBERED = 64
_DELTAS_REMEMBERED = 4096
_MOST_RENAME_CANDIDATES = 40
_RENAME_LIKENESS = 0.5


class Delta(NamedTuple):
    """Holds the lines that a commit added to one file, and those that it removed."""

    added: Lines
    removed: Lines


class Versions:
    """Answers questions about the content of a history's files. The sessions of one repository share it."""

    def __init__(self, history: History, objects: Objects) -> None:
        self.history = history
        self._objects = objects
        self.failed_reads = 0
        """This counts the times that a needed file was missing, as in a partial or damaged clone."""
        self._counts = lru_cache(_BLOBS_REMEMBERED)(self._read_counts)
        self._delta = lru_cache(_DELTAS_REMEMBERED)(self._compare)
        self.at = lru_cache(_BLOBS_REMEMBERED)(self._read_at)
        self._renames: dict[Revision, Revision | None] = {}

    def close(self) -> None:
        """Drops the caches. They refer to this object, so they would otherwise stay until a rare garbage collection."""
        del self._counts, self._delta, self.at

    def delta(self, revision: Revision) -> Delta:
        delta, is_whole = self._delta(revision.before, revision.after)
        self.failed_reads += not is_whole
        return delta

    def exists(self, commit: str, path: str) -> bool:
        return self._objects.read(f"{commit}:{path}") is not None

    def blob(self, name: str | None) -> Lines:
        """Returns the lines of a blob, which are none if it cannot be read."""
        text = self.text(name) if name else b""
        self.failed_reads += text is None
        return Lines(text or b"")

    def text(self, name: str) -> bytes | None:
        """Returns the file with this hash, or at `COMMIT:PATH`, in UTF-8. It is `None` if there is no such file."""
        found = self._objects.read(name)
        return as_utf8(found.data or b"") if found and found.kind == "blob" else None

    def is_too_large(self, commit: str, path: str) -> bool:
        found = self._objects.read(f"{commit}:{path}")
        return found is not None and found.data is None

    def lineage(self, path: str, *, on_default: bool, since: int = 0, after: int = -1) -> Iterator[Revision]:
        """Yields a file's revisions on the default branch or on the others, under whatever name it has by then.

        `since` is the earliest time of a commit, and `after` the position of one that they must follow.
        """
        while True:
            for revision in self.history.revisions_of(path):
                commit = revision.commit
                if commit.is_on_default is not on_default or commit.committed_at < since or commit.position <= after:
                    continue
                renamed = None if revision.after else self._renamed(revision)
                yield renamed or revision
                if renamed:
                    path, after = renamed.path, commit.position
                    break
            else:
                return

    def of_same_type(self, commits: list[Commit], like: str) -> list[Revision]:
        """Returns the commits' revisions of other files of this type. Of too many, new and like-named ones are kept."""
        name = posixpath.basename(like)
        ending = posixpath.splitext(name)[1]
        revisions = self.history.revisions_in(commits)
        others = [each for each in revisions if each.after and each.path != like and each.path.endswith(ending)]
        others.sort(key=lambda revision: (posixpath.basename(revision.path) != name, bool(revision.before)))
        return sorted(others[:_MOST_RENAME_CANDIDATES], key=lambda revision: revision.commit.position)

    def _renamed(self, deletion: Revision) -> Revision | None:
        if deletion not in self._renames:
            target = self._rename_target(deletion)
            self._renames[deletion] = target and Revision(deletion.commit, target.path, deletion.before, target.after)
        return self._renames[deletion]

    def _rename_target(self, deletion: Revision) -> Revision | None:
        added = [revision for revision in self.history.revisions_in([deletion.commit]) if not revision.before]
        name = posixpath.basename(deletion.path)
        stem, ending = posixpath.splitext(name)

        def unlikeness(revision: Revision) -> tuple[bool, ...]:
            other_stem, other_ending = posixpath.splitext(posixpath.basename(revision.path))
            return revision.after not in deletion.before, other_stem != stem, other_ending != ending

        old = (self._counts(deletion.before[0]) or Counter()).keys() if added and deletion.before else set()
        for candidate in sorted(added, key=unlikeness)[:_MOST_RENAME_CANDIDATES]:
            new = (self._counts(candidate.after) or Counter()).keys()
            if old and sum(map(len, old & new)) >= _RENAME_LIKENESS * sum(map(len, old)):
                return candidate
        return None

    def _read_at(self, commit: str, path: str) -> Lines | None:
        """Returns a file's lines in a commit, or `None` if the commit has no such file."""
        text = self.text(f"{commit}:{path}")
        return None if text is None else Lines(text)

    def _read_counts(self, name: str | None) -> Counter[bytes] | None:
        """Counts a blob's lines, in the order of their first occurrence. It is `None` if the blob is missing."""
        if name is None:
            return Counter()
        found = self._objects.read(name)
        return found and Counter(split_lines(as_utf8(found.data or b"")))

    def _compare(self, before: tuple[str, ...], after: str | None) -> tuple[Delta, bool]:
        """Returns the delta, and whether it could be read. A merge changes only what differs from every parent."""
        new = self._counts(after)
        olds = [self._counts(name) for name in before or (None,)]
        parents = [old for old in olds if old is not None]
        if new is None or len(parents) < len(olds):
            return Delta(Lines(b""), Lines(b"")), False
        added, removed = gained(parents[0], new), gained(new, parents[0])
        for parent in parents[1:]:
            added = {line: count for line, count in added.items() if new[line] > parent[line]}
            removed = {line: count for line, count in removed.items() if parent[line] > new[line]}
        return Delta(_in_order(added, new), _in_order(removed, parents[0])), True


def _in_order(some: dict[bytes, int], file: Counter[bytes]) -> Lines:
    """Keeps the lines in the file's order, so that the pieces of a wrapped line join up again."""
    ordered = list(filter(some.__contains__, file))
    repeats = [line for line in ordered for _ in range(some[line] - 1)]
    return Lines(b"\n".join(ordered + repeats))
