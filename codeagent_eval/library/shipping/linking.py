"""Matches sessions against their repository."""

from collections.abc import Sequence

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.changes import Shipping, UnknownCause
from codeagent_eval.core.model.session import Session
from codeagent_eval.git.program import GitError
from codeagent_eval.library.shipping.places import Place, place_of
from codeagent_eval.matching.fate import decide_fate, without_repository
from codeagent_eval.matching.footprint import FileWork
from codeagent_eval.matching.repository import Repository, open_repository
from codeagent_eval.matching.work import SessionWork, session_work


def shipping_of(session: Session, repository: str | None) -> Shipping:
    """Returns what became of a session's work. `repository` is the summary's, or one that the user has named."""
    return link(session_work(DetectorContext(session)), place_of(session.project, repository))


def link(work: SessionWork, place: Place | UnknownCause) -> Shipping:
    if isinstance(place, UnknownCause):
        return without_repository(work, place)
    return link_all(place.git_dir, [(work, place.top)])[0]


def link_all(git_dir: str, sessions: Sequence[tuple[SessionWork, str | None]]) -> list[Shipping]:
    """Matches sessions, each with the top of its working tree, and reads their repository's history only once."""
    try:
        with open_repository(git_dir, since=min(work.started_at for work, _ in sessions)) as repository:
            placed = [repository.place_files(work, top) for work, top in sessions]
            repository.history.load({file.path for files in placed for file in files})
            return [_decided(work, files, repository) for (work, _), files in zip(sessions, placed, strict=True)]
    except GitError as error:
        return [without_repository(work, error.cause) for work, _ in sessions]


def _decided(work: SessionWork, files: list[FileWork], repository: Repository) -> Shipping:
    try:
        return decide_fate(work, files, repository)
    except GitError as error:
        return without_repository(work, error.cause)
