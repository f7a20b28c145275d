"""Opens a repository once for all the sessions that are matched against it."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property

from codeagent_eval.core.model.changes import UnknownCause
from codeagent_eval.git.branches import has_broken_branch, read_branches
from codeagent_eval.git.history import History
from codeagent_eval.git.objects import Objects
from codeagent_eval.git.program import GitError, run_git
from codeagent_eval.matching.footprint import FileWork
from codeagent_eval.matching.holders import CLOCK_SKEW_MS
from codeagent_eval.matching.logged import LoggedCommits
from codeagent_eval.matching.paths import Placing
from codeagent_eval.matching.versions import Versions
from codeagent_eval.matching.waiting import WorkingCopies
from codeagent_eval.matching.work import SessionWork


class Repository:
    """Holds the readers of one repository, and what they have read. `open_repository` makes it."""

    def __init__(self, git_dir: str, since: int, objects: Objects) -> None:
        self.git_dir = git_dir
        self.objects = objects
        self.branches = read_branches(git_dir)
        tips = [*self.branches.default_tips, *self.branches.other_tips]
        if not any(objects.read(tip) for tip in tips):
            has_references = bool(tips) or bool(run_git(git_dir, "rev-list", "--all", "--max-count=1"))
            raise GitError(UnknownCause.DAMAGED if has_references else UnknownCause.EMPTY)
        self.history = History(git_dir, self.branches, since - CLOCK_SKEW_MS)
        self.versions = Versions(self.history, objects)
        self.logged = LoggedCommits(self.history)
        self.working_copies = WorkingCopies(git_dir, self.branches, self.versions)

    def place_files(self, work: SessionWork, top: str | None) -> list[FileWork]:
        """Returns the session's files that are in the repository, with their paths set."""
        commits = self.history.commits
        at = bisect_left(commits, work.ended_at, key=lambda commit: commit.committed_at)
        nearby = [commit.hash for commit in commits[max(at - 1, 0) : at + 1]]
        placing = Placing(self.git_dir, self.versions, [*nearby, *self.branches.default_tips[:1]] or ["HEAD"])
        return placing.place_files(work.files, work.project, top)

    @cached_property
    def has_broken_branch(self) -> bool:
        return has_broken_branch(self.git_dir)

    def missing_cause(self) -> UnknownCause:
        """Says why some file could not be read."""
        pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        is_partial = run_git(self.git_dir, "config", "--get-regexp", pattern, fine=(0, 1))
        return UnknownCause.PARTIAL if is_partial else UnknownCause.DAMAGED


@contextmanager
def open_repository(git_dir: str, since: int) -> Iterator[Repository]:
    """Provides the repository's history from a time on. Raises `GitError` if it cannot be read."""
    with Objects(git_dir) as objects:
        repository = Repository(git_dir, since, objects)
        with closing(repository.versions):
            yield repository
