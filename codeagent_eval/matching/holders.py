"""Finds the commits that hold a session's edits, by the lines that they add and remove."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from codeagent_eval.core.base.clock import DAY_MS
from codeagent_eval.git.history import Commit, Revision
from codeagent_eval.matching.footprint import Edit, FileWork, Line
from codeagent_eval.matching.lines import SHORTEST_REWRAPPED, Lines
from codeagent_eval.matching.versions import Delta, Versions

CLOCK_SKEW_MS = 5000
"""A commit may seem this much older than an edit that it holds. With more, the previous commit could claim it."""
_SOON_MS = 2 * 3_600_000
"""A commit that touches a file this soon after a change that the log does not show is taken to hold it."""
_REDONE_WITHIN_MS = 3 * DAY_MS
"""Later than this, a few shared lines are more likely the file's usual boilerplate than what is left of the work."""
_REVISIONS_AFTER = 30
"""A file's revisions after the session are read this far, and further only if its lines turn up at the tip."""
_COMMITS_AFTER = 30
"""Lines are looked for in other files in this many commits after the session."""
_MOST = 0.5
_TELLING_CHARACTERS = 80
"""Lines of this length in all are unlikely to be written again by chance."""
_CERTAIN_CHARACTERS = 400


class Holding(Struct, eq=False, gc=False):
    """Says what one commit holds of the work on one file."""

    file: FileWork
    revision: Revision
    lines: list[Line]
    edits: list[Edit]
    """These are the edits of which it holds most."""


def find_holdings(files: list[FileWork], versions: Versions, *, on_default: bool) -> list[Holding]:
    """Returns what the commits on the default branch, or on the other branches, hold of the files' edits."""
    end = max(edit.time for file in files for edit in file.edits)
    found: list[Holding] = []
    for file in files:
        revisions = versions.lineage(file.path, on_default=on_default, since=file.edits[0].time - CLOCK_SKEW_MS)
        holdings = _FileSearch(file, versions, end).through(revisions)
        if not holdings and _length(file.final_lines) >= _TELLING_CHARACTERS:
            holdings = _FileSearch(file, versions, end).through(_in_other_files(file, versions, end, on_default))
        found += holdings
    return found


def _in_other_files(file: FileWork, versions: Versions, end: int, on_default: bool) -> Iterator[Revision]:
    """Yields the revisions that took in a file's lines before it was committed, by a rename or by moving the lines."""
    commits = versions.history.commits
    start = bisect_left(commits, file.edits[0].time - CLOCK_SKEW_MS, key=lambda commit: commit.committed_at)
    later = _until_after((commit for commit in islice(commits, start, None) if commit.is_on_default is on_default), end)
    may_be_renamed = file.is_new and not versions.history.revisions_of(file.path)
    chosen = later if may_be_renamed else [commit for commit in later if commit.authored_at <= end + _SOON_MS]
    lines = {line.key: line for line in file.final_lines}.values()
    for revision in versions.of_same_type(chosen, like=file.path):
        is_rename = may_be_renamed and not revision.before
        is_soon = revision.commit.authored_at <= end + _SOON_MS
        added = versions.delta(revision).added if is_rename or is_soon else Lines(b"")
        length = _length(line for line in lines if line.key in added.counts)
        if is_rename and length >= _MOST * _length(lines):
            yield revision
            return
        if is_soon and length >= max(_CERTAIN_CHARACTERS, _MOST * len(added.joined)):
            yield revision


def _until_after(commits: Iterable[Commit], end: int) -> list[Commit]:
    chosen: list[Commit] = []
    after = 0
    for commit in commits:
        after += commit.committed_at > end
        if after > _COMMITS_AFTER:
            break
        chosen.append(commit)
    return chosen


class _FileSearch:
    """Goes through one file's revisions in order, and credits each line to the first that adds it."""

    def __init__(self, file: FileWork, versions: Versions, end: int) -> None:
        self._file = file
        self._versions = versions
        self._end = end
        self._waiting = {edit: list(edit.added) for edit in file.edits}
        """It holds the edits that no commit has been found to hold in full, each with the lines still sought."""
        self._positions = {edit: position for position, edit in enumerate(file.edits)}
        self._passed: dict[Edit, int] = dict.fromkeys(file.edits, 0)
        """It counts, for each edit, the revisions that followed it."""

    def through(self, revisions: Iterable[Revision]) -> list[Holding]:
        holdings = []
        after_end = 0
        for revision in revisions:
            if holding := self._holding(revision):
                holdings.append(holding)
                self._settle(holding)
            after_end += revision.commit.committed_at > self._end
            if not self._waiting or (after_end == _REVISIONS_AFTER and not self._arrives_later(revision)):
                break
        return holdings

    def _holding(self, revision: Revision) -> Holding | None:
        delta = self._versions.delta(revision)
        edits = [edit for edit in self._waiting if edit.time <= revision.commit.committed_at + CLOCK_SKEW_MS]
        found = self._found_lines(edits, delta.added)
        held = [edit for edit in edits if self._holds(edit, found[edit], revision, delta)]
        lines = [line for edit in edits for line in found[edit]]
        length = _length({line.key: line for line in lines}.values())
        recent = (edit for edit in edits if revision.commit.authored_at - edit.time <= _REDONE_WITHIN_MS)
        is_first = any(found[edit] and not self._passed[edit] for edit in recent)
        # Work that was largely redone before it was committed leaves only some of its lines.
        is_remnant = length >= _TELLING_CHARACTERS and (is_first or length >= _MOST * len(delta.added.joined))
        is_next = any(not self._passed[edit] for edit in held)
        is_telling = _length(line for edit in held for line in found[edit]) >= _TELLING_CHARACTERS
        is_all = bool(lines) and len(lines) >= len(self._file.final_lines) > 0 and bool(held)
        if revision.before or self._file.is_new:  # The commit that first adds an older file passes over no edit.
            for edit in edits:
                self._passed[edit] += edit.time < revision.commit.authored_at
        is_enough = is_next or is_telling or is_remnant or length >= _CERTAIN_CHARACTERS
        if is_all or (is_enough and not self._is_boilerplate(lines, revision)):
            return Holding(self._file, revision, lines, held)
        return None

    def _is_boilerplate(self, lines: list[Line], revision: Revision) -> bool:
        """Tells whether a late commit shares only lines that the file had already, as one test does with the next."""
        if not (lines and revision.before) or revision.commit.authored_at - self._end <= _REDONE_WITHIN_MS:
            return False
        before = self._versions.blob(revision.before[0])
        new = _length(line for line in lines if line.key not in before)
        return (
            new < _MOST * _length(line for line in self._file.final_lines if line.key not in before)
            and new < _CERTAIN_CHARACTERS
        )

    def _found_lines(self, edits: list[Edit], added: Lines) -> dict[Edit, list[Line]]:
        """Returns each edit's lines that are among the added ones. No added line stands for two final lines."""
        used: dict[bytes, int] = {}
        counts = added.counts
        found: dict[Edit, list[Line]] = {}
        for edit in edits:
            found[edit] = lines = []
            for line in self._waiting[edit]:
                key = line.key
                count = counts.get(key) or (len(key) >= SHORTEST_REWRAPPED and added.joined.count(key))
                if count > used.get(key, 0):
                    lines.append(line)
                    used[key] = used.get(key, 0) + (line.rewritten_by is None)
        return found

    def _holds(self, edit: Edit, found: list[Line], revision: Revision, delta: Delta) -> bool:
        if edit.added:
            missed = (line for line in set(edit.added).difference(found) if line.rewritten_by is None)
            total = _length(missed) + _length(found) if _has_final_lines(edit) else _length(edit.added)
            return _length(found) >= _MOST * total
        if edit.deletes_file:
            return revision.after is None or revision.path != self._file.path
        if edit.removed:
            gone = sum(len(key) for key in edit.removed if key in delta.removed)
            return revision.after is not None and gone >= _MOST * sum(map(len, edit.removed))
        return edit.is_opaque and edit.time <= revision.commit.authored_at + CLOCK_SKEW_MS <= edit.time + _SOON_MS

    def _settle(self, holding: Holding) -> None:
        """Stops seeking what the commit holds, and the lines that had been rewritten by the time of its last edit."""
        credited = set(holding.lines)
        held = set(holding.edits)
        last = max((self._positions[edit] for edit in held), default=-1)
        for edit, lines in list(self._waiting.items()):
            lines[:] = [
                line
                for line in lines
                if line not in credited and (line.rewritten_by is None or line.rewritten_by > last)
            ]
            if not lines and (edit.added or edit in held or self._positions[edit] < last):
                del self._waiting[edit]

    def _arrives_later(self, revision: Revision) -> bool:
        """Tells whether the tip has lines that are still sought, and that this revision lacks."""
        tip = self._versions.at(revision.commit.tip, revision.path)
        now = self._versions.blob(revision.after)
        sought = (line for lines in self._waiting.values() for line in lines if line.rewritten_by is None)
        arriving = _length(line for line in sought if tip and line.key in tip and line.key not in now)
        return arriving >= min(_TELLING_CHARACTERS, _length(self._file.final_lines) or 1)


def _has_final_lines(edit: Edit) -> bool:
    return any(line.rewritten_by is None for line in edit.added)


def _length(lines: Iterable[Line]) -> int:
    return sum(len(line.key) for line in lines)
