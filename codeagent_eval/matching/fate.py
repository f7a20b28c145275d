"""Decides what became of a session's work, and of each request's."""

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from codeagent_eval.core.model.changes import Fate, GitEvidence, LineCounts, SessionCommit, Shipping, UnknownCause
from codeagent_eval.git.history import Commit
from codeagent_eval.matching.commits import from_log, list_commits
from codeagent_eval.matching.footprint import FileWork, Line
from codeagent_eval.matching.fragments import complete_fragments
from codeagent_eval.matching.holders import Holding, find_holdings
from codeagent_eval.matching.paths import absolute_path
from codeagent_eval.matching.repository import Repository
from codeagent_eval.matching.survival import Survival
from codeagent_eval.matching.work import SessionWork

MAY_STILL_BE_COMMITTED_MS = DAY_MS
_FEWEST_CHARACTERS = 20
"""If a session wrote less than this, not finding it proves nothing."""


def without_repository(work: SessionWork, cause: UnknownCause) -> Shipping:
    """Returns what the log alone shows. Its commits do not say what became of them, so the fate is not known."""
    if work.is_empty:
        return Shipping(fate=Fate.NO_CHANGES)
    commits = [from_log(logged, work) for logged in work.activity.commits if logged.hash]
    return Shipping(fate=Fate.UNKNOWN, cause=cause, commits=commits)


def decide_fate(work: SessionWork, files: list[FileWork], repository: Repository) -> Shipping:
    """Matches the session's `files`, which are those of its work that are in the repository. Raises `GitError`."""
    tip = next(iter(repository.branches.default_tips), "HEAD")
    for file in files:
        complete_fragments(file, repository.versions, tip)
    return _Decider(work, files, repository).shipping()


class _Decider:
    def __init__(self, work: SessionWork, files: list[FileWork], repository: Repository) -> None:
        self._work = work
        self._repository = repository
        versions = repository.versions
        self._failed_reads = versions.failed_reads
        on_default, elsewhere = (find_holdings(files, versions, on_default=on) if files else [] for on in (True, False))
        self._commits = list_commits(work, on_default + elsewhere, repository.logged)
        self._holdings = on_default + _not_on_default(elsewhere, on_default)
        """Each line is in only one of these."""
        self._survival = Survival(versions)
        matched = {holding.file for holding in self._holdings}
        left_out = repository.working_copies.ignored([file for file in files if file not in matched])
        self._files = [file for file in files if file not in left_out]
        self._committed = {
            line: holding.revision.commit
            for holding in self._holdings
            for line in holding.lines
            if line.rewritten_by is None
        }
        self._reverts = self._find_reverts()

    def shipping(self) -> Shipping:
        kept = [line for holding in self._holdings for line in self._survival.surviving(holding)]
        counts = LineCounts(
            written=sum(len(file.final_lines) for file in self._files),
            committed=len(self._committed),
            shipped=sum(commit.is_on_default for commit in self._committed.values()),
            surviving=sum(line.request not in self._reverts for line in kept),
            uncommitted=sum(len(self._waiting(file)) for file in self._files),
        )
        for commit in self._commits:
            if commit.requests and all(request in self._reverts for request in commit.requests):
                commit.reverted_by = self._reverts[commit.requests[0]].hash
        fate, cause = self._fate(counts)
        return Shipping(
            fate=fate,
            cause=cause or self._limit(),
            default_branch=self._repository.branches.default,
            commits=self._commits,
            lines=counts,
            evidence=self._evidence(),
        )

    def _find_reverts(self) -> dict[int, Commit]:
        """Returns the commit that undid each reverted request, by the request's number."""
        by_request: dict[int, list[Holding]] = {}
        for holding in self._holdings:
            for request in {line.request for line in holding.lines} | {edit.request for edit in holding.edits}:
                by_request.setdefault(request, []).append(holding)
        found = {request: self._survival.revert_of(holdings, request) for request, holdings in by_request.items()}
        with_lines = {line.request for line in self._committed}
        for request, commit in self._named_reverts().items():
            if request not in with_lines:
                found[request] = found.get(request) or commit
        return {request: commit for request, commit in found.items() if commit}

    def _named_reverts(self) -> dict[int, Commit]:
        """Returns a revert for each request whose commits were all reverted by name. It needs none of their lines."""
        by_request: dict[int, list[Commit | None]] = {}
        for listed in self._commits:
            if commit := self._repository.history.by_hash.get(listed.hash):
                for request in listed.requests:
                    by_request.setdefault(request, []).append(self._repository.logged.revert_of(commit))
        return {request: reverts[0] for request, reverts in by_request.items() if reverts[0] and all(reverts)}

    def _evidence(self) -> GitEvidence:
        ids = self._work.request_ids
        reverts = {ids[request - 1]: commit.hash for request, commit in sorted(self._reverts.items())}
        return GitEvidence(committed_request=ids[-1] if self._is_committed(len(ids)) else None, reverts=reverts)

    def _is_committed(self, request: int) -> bool:
        """Tells whether commits hold most of a request's lines or, if it wrote none, any of its work."""
        lines = [line for file in self._files for line in file.final_lines if line.request == request]
        if lines:
            return 2 * sum(line in self._committed for line in lines) >= len(lines)
        return any(commit.in_repository and request in commit.requests for commit in self._commits)

    def _waiting(self, file: FileWork) -> list[Line]:
        lines = [line for line in file.final_lines if line not in self._committed]
        logged_path = absolute_path(file.logged_path, self._work.project)
        return self._repository.working_copies.waiting(file, lines, logged_path) if lines else []

    def _fate(self, counts: LineCounts) -> tuple[Fate, UnknownCause | None]:
        """Gives the fate of most of the work."""
        carriers = [commit for commit in self._commits if commit.in_repository]
        if counts.uncommitted > counts.committed:
            return Fate.UNCOMMITTED, None
        if counts.committed:
            if 2 * sum(line.request in self._reverts for line in self._committed) > counts.committed:
                return Fate.REVERTED, None
            return (Fate.SHIPPED if 2 * counts.shipped >= counts.committed else Fate.COMMITTED), None
        if carriers:
            return _fate_of_commits(carriers), None
        if any(not self._was_thrown_away(commit) for commit in self._commits):
            return Fate.COMMITTED, None
        return self._fate_without_commits(counts)

    def _fate_without_commits(self, counts: LineCounts) -> tuple[Fate, UnknownCause | None]:
        copies = self._repository.working_copies
        removals = [file for file in self._files if file.removes_lines]
        is_opaque = self._work.has_unlisted_edits or any(file.edits[-1].is_opaque for file in self._files)
        if not (counts.written or removals or is_opaque):
            # Work that is all outside the repository may be in another one.
            is_elsewhere = any(not file.path and file.final_lines for file in self._work.files)
            return (Fate.UNKNOWN, UnknownCause.OUTSIDE) if is_elsewhere else (Fate.NO_CHANGES, None)
        if limit := self._limit():
            return Fate.UNKNOWN, limit
        project = self._work.project
        if not counts.written and any(copies.has_removal(f, absolute_path(f.logged_path, project)) for f in removals):
            return Fate.UNCOMMITTED, None
        if self._length_of_new_lines() < _FEWEST_CHARACTERS:
            return Fate.UNKNOWN, UnknownCause.TOO_LITTLE
        if not copies.trees:
            return Fate.UNKNOWN, UnknownCause.NO_WORKING_TREE
        if now_ms() - self._work.ended_at < MAY_STILL_BE_COMMITTED_MS:
            return Fate.UNCOMMITTED, None
        if self._repository.has_broken_branch:
            return Fate.UNKNOWN, UnknownCause.DAMAGED
        return Fate.DISCARDED, None

    def _length_of_new_lines(self) -> int:
        """Measures the session's lines that the default branch lacks. The others may have got there unnoticed."""
        versions, default_tips = self._repository.versions, self._repository.branches.default_tips
        length = 0
        for file in self._files:
            if any(versions.is_too_large(tip, file.path) for tip in default_tips):
                continue
            tips = [versions.at(tip, file.path) for tip in default_tips]
            length += sum(
                len(line.key) for line in file.final_lines if not any(tip and line.key in tip for tip in tips)
            )
        return length

    def _was_thrown_away(self, commit: SessionCommit) -> bool:
        """Tells whether a logged commit was made in this repository, never pushed, and then dropped."""
        was_pushed = any(push.step >= (commit.step or 0) for push in self._work.activity.pushes)
        return not was_pushed and self._repository.objects.read(commit.hash) is not None

    def _limit(self) -> UnknownCause | None:
        """Says what hid some of the history that could hold the work."""
        if self._repository.versions.failed_reads > self._failed_reads:
            return self._repository.missing_cause()
        is_cut_off = any(commit.committed_at >= self._work.started_at for commit in self._repository.history.cut_off)
        return UnknownCause.SHALLOW if is_cut_off else None


def _not_on_default(elsewhere: list[Holding], on_default: list[Holding]) -> list[Holding]:
    """Returns what the other branches hold beyond that which has reached the default branch."""
    shipped = {item for holding in on_default for item in (*holding.lines, *holding.edits)}
    rest = []
    for holding in elsewhere:
        lines = [line for line in holding.lines if line not in shipped]
        edits = [edit for edit in holding.edits if edit not in shipped]
        if lines or edits:
            rest.append(Holding(holding.file, holding.revision, lines, edits))
    return rest


def _fate_of_commits(commits: list[SessionCommit]) -> Fate:
    reverts = {commit.reverted_by for commit in commits}
    if all(commit.reverted_by or commit.hash in reverts for commit in commits):
        return Fate.REVERTED
    return Fate.SHIPPED if any(commit.on_default_branch for commit in commits) else Fate.COMMITTED
