"""Finds the commit at which a request started, and the session's earlier edits that the commit lacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.git import ancestry
from codeagent_eval.git.disk import is_folder, local_path
from codeagent_eval.git.locating import locate
from codeagent_eval.lab.cases.from_session.logged_edits import LoggedEdit, Text, applied, not_yet_in, undone
from codeagent_eval.lab.cases.from_session.repository_work import RepositoryWork


class StartingPoint(NamedTuple):
    commit: str
    changed: dict[str, Text]
    """These files are as the session's earlier edits left them."""
    pending: dict[str, Sequence[LoggedEdit]]
    """These are the earlier edits that the commit lacks."""
    unfollowed: list[str]
    """Some earlier edits to these files could not be applied."""
    misfits: int
    """This many of the request's own edits do not fit."""

    def text(self, work: RepositoryWork, path: str) -> Text:
        return self.changed[path] if path in self.changed else work.text(self.commit, path)


def find_start(work: RepositoryWork, commits: Sequence[str]) -> StartingPoint | None:
    """Returns the likeliest commit among those that the logged edits fit best. `commits` hold the request's work."""
    best: StartingPoint | None = None
    seen: set[str | None] = {None}
    for candidate in _candidates(work, commits):
        if candidate is None or candidate in seen:
            continue
        seen.add(candidate)
        if any(ancestry.is_ancestor(work.git_dir, commit, candidate) for commit in commits[:1]):
            continue
        start = start_at(work, candidate)
        if best is None or _faults(start) < _faults(best):
            best = start
        if _faults(best) == (0, 0):
            break
    return _with_unlogged_edits(work, best, commits[0]) if best and commits else best


def start_at(work: RepositoryWork, commit: str) -> StartingPoint:
    start = StartingPoint(commit, {}, {}, [], 0)
    misfits = 0
    for path in work.edits:
        text = committed = work.text(commit, path)
        if earlier := work.earlier(path):
            start.pending[path] = not_yet_in(text, earlier, ancestry.last_changed_at(work.git_dir, commit, path))
            text, misses = applied(text, start.pending[path])
            if misses:
                start.unfollowed.append(path)
            if text != committed:
                start.changed[path] = text
        misfits += applied(text, [edit for edit in work.own(path) if edit.is_exact]).misses
    return start._replace(misfits=misfits)


def _with_unlogged_edits(work: RepositoryWork, start: StartingPoint, shipped: str) -> StartingPoint:
    """Mends each file that a script, a sub-agent or the person had changed, by undoing the request in its commit."""
    misfits = 0
    for path in work.edits:
        own = work.own(path)
        misses = applied(start.text(work, path), [edit for edit in own if edit.is_exact]).misses
        if (misses or path in start.unfollowed) and (text := work.text(shipped, path)) is not None:
            later = [edit for edit in work.edits[path] if edit.request > work.number]
            first = undone(undone(text, later).text or "", own)
            if not first.misses:
                start.changed[path] = first.text
                start.pending.pop(path, None)
                start.unfollowed[:] = [other for other in start.unfollowed if other != path]
                continue
        misfits += misses
    return start._replace(misfits=misfits)


def _faults(start: StartingPoint) -> tuple[int, int]:
    return start.misfits, len(start.unfollowed)


def _candidates(work: RepositoryWork, commits: Sequence[str]) -> Iterator[str | None]:
    """Yields the commits that the request may have started at, the best evidence first."""
    git_dir = work.git_dir
    time = work.started_at
    if _is_working_tree(work.top, git_dir):
        yield ancestry.reflog_commit(str(work.top), "HEAD", time)
    parent = ancestry.resolve(git_dir, f"{commits[0]}^") if commits else None
    before_parent = parent and ancestry.last_before(git_dir, parent, time)
    if parent == before_parent:
        yield parent
    logged = [commit.hash for commit in work.activity.commits if commit.step < work.first_step]
    for name in filter(None, logged[-1:] or [work.activity.start_commit]):
        yield ancestry.resolve(git_dir, name)
    branch = work.activity.branch
    if branch:
        yield ancestry.reflog_commit(git_dir, f"refs/heads/{branch}", time)
    yield before_parent
    yield parent
    if not commits:
        for tip in filter(None, (branch, branch and f"origin/{branch}", "HEAD")):
            yield ancestry.last_before(git_dir, tip, time)


def _is_working_tree(top: str | None, git_dir: str) -> bool:
    folder = local_path(top) if top else None
    checkout = locate(str(folder)) if folder and is_folder(folder) else None
    return checkout is not None and checkout.exists and checkout.git_dir == git_dir
