"""Matches sessions against their repository."""

from collections.abc import Sequence
from typing import NamedTuple

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.changes import Shipping, UnknownCause
from codeagent_eval.core.model.session import Session
from codeagent_eval.git.branches import Branches
from codeagent_eval.git.objects import Objects
from codeagent_eval.git.program import GitError
from codeagent_eval.library.shipping.targets import Target, target_of
from codeagent_eval.matching.clocks import align_clock
from codeagent_eval.matching.fate import decide_fate, without_repository
from codeagent_eval.matching.footprint import FileWork
from codeagent_eval.matching.repository import Repository, open_repository
from codeagent_eval.matching.work import SessionWork, session_work


class Linked(NamedTuple):
    results: list[Shipping]
    branches: Branches | None
    """These are the branches that the results rest on. They are `None` if the repository could not be read."""


def shipping_of(session: Session, repository: str | None) -> Shipping:
    """Returns what became of a session's work. `repository` is the summary's, or one that the user has named."""
    return link(session_work(DetectorContext(session)), target_of(session.project, repository))


def link(work: SessionWork, target: Target | UnknownCause) -> Shipping:
    if isinstance(target, UnknownCause):
        return without_repository(work, target)
    return link_all(target.git_dir, [(work, target.top)]).results[0]


def link_all(git_dir: str, sessions: Sequence[tuple[SessionWork, str | None]]) -> Linked:
    """Matches sessions, each with the top of its working tree, and reads their repository's history only once."""
    try:
        with Objects(git_dir) as objects:
            for work, _ in sessions:
                align_clock(work, objects)
        with open_repository(git_dir, since=min(work.started_at for work, _ in sessions)) as repository:
            placed = [repository.place_files(work, top) for work, top in sessions]
            repository.history.load({file.path for files in placed for file in files})
            results = [_decided(work, files, repository) for (work, _), files in zip(sessions, placed, strict=True)]
            return Linked(results, repository.branches)
    except GitError as error:
        return Linked([without_repository(work, error.cause) for work, _ in sessions], None)


def _decided(work: SessionWork, files: list[FileWork], repository: Repository) -> Shipping:
    try:
        return decide_fate(work, files, repository)
    except GitError as error:
        return without_repository(work, error.cause)
