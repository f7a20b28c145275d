"""Follows committed lines to the tip of their branch, and tells a revert from a later rewrite."""

from bisect import bisect_left
from collections import Counter

from codeagent_eval.git.history import Commit, Revision
from codeagent_eval.matching.footprint import Line
from codeagent_eval.matching.holders import Holding
from codeagent_eval.matching.lines import Lines, key_of
from codeagent_eval.matching.reverts import SILENT_REVERT_MS, names_as_reverted, says_revert
from codeagent_eval.matching.versions import Versions

_NEARLY_ALL = 0.8


class Survival:
    """Answers, for the holdings of one session, what the later commits did to them."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._later: dict[Holding, list[Revision]] = {}

    def surviving(self, holding: Holding) -> list[Line]:
        """Returns the holding's final lines that the tip of its branch still has."""
        tip = self._at_tip(holding)
        used: Counter[bytes] = Counter()
        kept = []
        for line in holding.lines:
            used[line.key] += line.rewritten_by is None
            is_there = line.rewritten_by is None and self._has(tip, line.key, holding)
            if is_there and used[line.key] <= tip.counts.get(line.key, 1):
                kept.append(line)
        return kept

    def revert_of(self, holdings: list[Holding], request: int) -> Commit | None:
        """Returns the commit that undid a request's work, unless the work has been put back since."""
        removers: Counter[Commit] = Counter()
        undone: dict[Commit, list[tuple[Holding, Revision]]] = {}
        total = 0
        for holding in holdings:
            keys = self._new_keys(holding, request)
            total += len(keys)
            if keys and (remover := self._remover(holding, keys)):
                removers[remover.commit] += len(keys)
                undone.setdefault(remover.commit, []).append((holding, remover))
        if not total:
            return self._revert_of_removal(holdings, request)
        reverts = [commit for commit, _ in removers.most_common() if self._is_revert(commit, undone[commit])]
        return reverts[0] if sum(removers[commit] for commit in reverts) >= _NEARLY_ALL * total else None

    def _new_keys(self, holding: Holding, request: int) -> set[bytes]:
        """Returns the request's final lines that the file lacked before, and so would lack again after a revert."""
        keys = {line.key for line in holding.lines if line.request == request and line.rewritten_by is None}
        if keys and holding.revision.before:
            before = self._versions.blob(holding.revision.before[0])
            return {key for key in keys if not self._has(before, key, holding)}
        return keys

    def _remover(self, holding: Holding, keys: set[bytes]) -> Revision | None:
        """Returns the revision at which the lines went, if the tip lacks them."""
        if not self._lacks(self._at_tip(holding), keys, holding):
            return None
        later = self._later_revisions(holding)
        at = bisect_left(
            later, True, key=lambda revision: self._lacks(self._versions.blob(revision.after), keys, holding)
        )
        return later[at] if at < len(later) else None

    def _is_revert(self, commit: Commit, undone: list[tuple[Holding, Revision]]) -> bool:
        made = {holding.revision.commit for holding, _ in undone}
        if says_revert(commit.subject) or any(_names(commit, earlier) for earlier in made):
            return True
        is_soon = all(commit.committed_at - earlier.committed_at <= SILENT_REVERT_MS for earlier in made)
        if not is_soon or all(holding.file.is_prose for holding, _ in undone):  # Plans are meant to be thrown away.
            return False
        replaced = {key for holding, _ in undone for key in _keys(self._versions.delta(holding.revision).removed)}
        written = {key for _, remover in undone for key in _keys(self._versions.delta(remover).added)}
        if written:
            return len(written & replaced) >= _NEARLY_ALL * max(len(written), len(replaced))
        # The lines may only have moved, so the commit must write nothing anywhere.
        others = self._versions.history.revisions_in([commit])
        return not replaced and not any(_keys(self._versions.delta(other).added) for other in others)

    def _revert_of_removal(self, holdings: list[Holding], request: int) -> Commit | None:
        """Finds the revert of work that added no line, which must restore each file exactly or name the commit."""
        reverts = []
        for holding in holdings:
            if any(edit.request == request and not edit.added for edit in holding.edits):
                later = self._later_revisions(holding)
                undoing = next((revision for revision in later if _undoes(revision, holding.revision)), None)
                if undoing is None or any(_undoes(again, undoing) for again in later[later.index(undoing) + 1 :]):
                    return None
                reverts.append(undoing.commit)
        return reverts[0] if reverts else None

    def _has(self, lines: Lines, key: bytes, holding: Holding) -> bool:
        """Tells whether a version has a line. One that was cut from a longer line counts only if it stands alone."""
        if key in lines.counts:
            return True
        if key not in lines:
            return False
        delta = self._versions.delta(holding.revision)
        return not (key in delta.added.counts and key in delta.removed)

    def _lacks(self, lines: Lines, keys: set[bytes], holding: Holding) -> bool:
        return sum(not self._has(lines, key, holding) for key in keys) >= _NEARLY_ALL * len(keys)

    def _at_tip(self, holding: Holding) -> Lines:
        tip = holding.revision.commit.tip
        lines = self._versions.at(tip, holding.revision.path)
        if lines is None and (later := self._later_revisions(holding)):
            lines = self._versions.at(tip, later[-1].path)
        return lines or Lines(b"")

    def _later_revisions(self, holding: Holding) -> list[Revision]:
        if holding not in self._later:
            made = holding.revision.commit
            lineage = self._versions.lineage(holding.revision.path, on_default=made.is_on_default, after=made.position)
            self._later[holding] = [each for each in lineage if made.is_on_default or each.commit.tip == made.tip]
        return self._later[holding]


def _keys(lines: Lines) -> set[bytes]:
    return {key for key in lines.counts if key_of(key)}


def _names(revert: Commit, earlier: Commit) -> bool:
    return names_as_reverted(revert.message, earlier.hash)


def _undoes(later: Revision, earlier: Revision) -> bool:
    is_inverse = later.before == ((earlier.after,) if earlier.after else ()) and later.after in (
        earlier.before or [None]
    )
    return is_inverse or _names(later.commit, earlier.commit)
