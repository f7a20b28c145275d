"""Matches batches of sessions, and saves the results. It can run in a child process."""

from collections import defaultdict

import msgspec
from msgspec import structs

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.changes import Fate, GitEvidence, Shipping, UnknownCause
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.folders import with_slashes
from codeagent_eval.git.state import repository_stamp
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shared_reading import SharedReading
from codeagent_eval.library.shipping.linking import link_all
from codeagent_eval.library.shipping.planning import Pending
from codeagent_eval.library.shipping.targets import Target
from codeagent_eval.matching.fate import MAY_STILL_BE_COMMITTED_MS, without_repository
from codeagent_eval.matching.paths import absolute_path
from codeagent_eval.matching.work import SessionWork, session_work
from codeagent_eval.store import database, grades, sessions, shipping
from codeagent_eval.store.shipping import Basis, ChangedFile, Result

_LASTING = (Fate.SHIPPED, Fate.COMMITTED, Fate.REVERTED)
_Earlier = tuple[Basis, Shipping] | None


def link_batch(reading: SharedReading, jobs: dict[str, Pending]) -> None:
    """Matches a batch of sessions, and saves the results."""
    by_repository: dict[str, dict[Pending, SessionWork]] = defaultdict(dict)
    for session_id, priced in reading.priced_sessions(jobs):
        pending = jobs[session_id]
        if priced:
            by_repository[pending.git_dir][pending] = session_work(DetectorContext(priced[0]))
        else:  # Its log is gone and has no copy, so what was last found stands.
            _leave_as_it_is(reading.library_ref, pending)
    for git_dir, works in by_repository.items():
        link_and_save(reading.library_ref, git_dir, works)


def link_and_save(library_ref: LibraryRef, git_dir: str, works: dict[Pending, SessionWork]) -> list[Shipping]:
    """Matches sessions of one repository, or with none if `git_dir` is "", and returns what is now stored."""
    stamp = git_dir and repository_stamp(git_dir)  # It comes first, so that a move meanwhile is seen next time.
    branches = None
    if git_dir and works:
        tops = [pending.target.top if isinstance(pending.target, Target) else None for pending in works]
        found, branches = link_all(git_dir, list(zip(works.values(), tops, strict=True)))
    else:
        found = [without_repository(work, UnknownCause(str(pending.target))) for pending, work in works.items()]
    ids = [pending.session_id for pending in works]
    with database.writing(library_ref.path, durable=False) as store:
        earlier = shipping.load_all(store, ids)
        results = [
            _result(pending, work, each, earlier.get(pending.session_id), stamp)
            for (pending, work), each in zip(works.items(), found, strict=True)
        ]
        known = sessions.still_known(store, ids)  # A session may have been forgotten meanwhile.
        to_save = [result for result in results if result.session_id in known]
        shipping.save(store, to_save)
        grades.expire_sessions(
            store,
            [result.session_id for result in to_save if _changes_verdicts(result, earlier.get(result.session_id))],
        )
        if branches:
            shipping.save_branches(store, git_dir, stamp, msgspec.json.encode(branches))
    return [result.shipping for result in results]


def _result(pending: Pending, work: SessionWork, found: Shipping, earlier: _Earlier, stamp: str) -> Result:
    git_dir = pending.git_dir
    old_basis, old = earlier or (None, None)
    is_unreachable = not git_dir and pending.target is not UnknownCause.TURNED_OFF
    if is_unreachable and old_basis and old and old.fate in _LASTING:
        found = structs.replace(old, cause=found.cause)  # A disk that is not plugged in undoes no commit.
        git_dir = old_basis.git_dir
    last_event_at = max([work.ended_at, *(commit.timestamp or 0 for commit in found.commits)])
    given_up_at = work.ended_at + MAY_STILL_BE_COMMITTED_MS
    due_at = given_up_at if found.fate is Fate.UNCOMMITTED and given_up_at > now_ms() else None
    basis = Basis(pending.log_stamp, git_dir, stamp or str(pending.target), found.fate, last_event_at, due_at)
    return Result(pending.session_id, basis, found, _changed_files(work, pending.repository))


def _changes_verdicts(result: Result, earlier: _Earlier) -> bool:
    return not result.shipping.evidence.has_same_verdicts(earlier[1].evidence if earlier else GitEvidence())


def _changed_files(work: SessionWork, repository: str | None) -> list[ChangedFile]:
    files = []
    for file in work.files:
        in_repository = f"{with_slashes(repository)}/{file.path}" if repository and file.path else ""
        files.append(
            ChangedFile(*map(without_surrogates, (absolute_path(file.logged_path, work.project), in_repository)))
        )
    return files


def _leave_as_it_is(library_ref: LibraryRef, pending: Pending) -> None:
    stamp = repository_stamp(pending.git_dir) if pending.git_dir else str(pending.target)
    with database.writing(library_ref.path, durable=False) as store:
        if sessions.rows_of(store, pending.session_id):
            shipping.leave(store, pending.session_id, Basis(pending.log_stamp, pending.git_dir, stamp, "", 0, None))
