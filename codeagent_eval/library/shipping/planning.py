"""Decides which sessions must be matched again, because their logs or their repositories have moved on."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import msgspec

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.changes import Fate, UnknownCause
from codeagent_eval.git.branches import Branches, read_branches
from codeagent_eval.git.moves import Moves, moves_between
from codeagent_eval.git.program import GitError
from codeagent_eval.git.state import repository_stamp
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shipping.targets import Target, target_of
from codeagent_eval.matching.reverts import SILENT_REVERT_MS, says_revert
from codeagent_eval.store import collections, database, sessions, shipping
from codeagent_eval.store.sessions import DAMAGE
from codeagent_eval.store.shipping import Basis

_FindTarget = Callable[[str | None, str | None], Target | UnknownCause]


class Pending(NamedTuple):
    """Names a session to match, and where."""

    session_id: str
    log_stamp: str
    repository: str | None
    target: Target | UnknownCause

    @property
    def git_dir(self) -> str:
        """Returns the repository to match it with, or "" if it has none."""
        return self.target.git_dir if isinstance(self.target, Target) else ""


def pending_of(library_ref: LibraryRef, session_id: str) -> Pending | None:
    with database.reading(library_ref.path) as store:
        found = sessions.whereabouts(store, collections.find(store, library_ref.collection), [session_id])
    return next((_pending(library_ref, row, target_of) for row in found), None)


def outstanding(library_ref: LibraryRef, everything: bool, session_ids: list[str] | None) -> dict[str, Pending]:
    """Returns the sessions to match, repository by repository, with the newest first."""
    with database.reading(library_ref.path) as store:
        rows = sessions.whereabouts(store, collections.find(store, library_ref.collection), session_ids)
        bases = shipping.bases(store, session_ids)
    targets, stamps = cache(target_of), cache(repository_stamp)
    now = now_ms()
    due: dict[str, list[Pending]] = defaultdict(list)
    moved: dict[tuple[str, str], list[Pending]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: -(row.ended_at or 0)):
        basis = bases.get(row.session_id)
        if row.fate == Fate.NO_CHANGES and (basis is None or basis.log_stamp == row.stamp):
            continue
        pending = _pending(library_ref, row, targets)
        target = pending.target
        is_stale = basis is None or basis.log_stamp != row.stamp or (basis.due_at or now) < now
        if isinstance(target, UnknownCause):
            if (is_stale and everything) or (basis and basis.git_dir and basis.repository_stamp != target):
                due[""].append(pending)
        elif basis is None or is_stale or basis.git_dir != target.git_dir:
            due[target.git_dir].append(pending)
        elif basis.repository_stamp != stamps(target.git_dir):
            moved[target.git_dir, basis.repository_stamp].append(pending)
    for (git_dir, old_stamp), group in moved.items():
        due[git_dir] += _affected(library_ref, git_dir, old_stamp, group, bases)
    return {pending.session_id: pending for group in due.values() for pending in group}


def _pending(library_ref: LibraryRef, row: sessions.Whereabouts, find_target: _FindTarget) -> Pending:
    target = find_target(row.project, row.repository) if library_ref.read_repositories else UnknownCause.TURNED_OFF
    return Pending(row.session_id, row.stamp, row.repository, target)


def _affected(
    library_ref: LibraryRef, git_dir: str, old_stamp: str, group: list[Pending], bases: dict[str, Basis]
) -> list[Pending]:
    """Returns the sessions whose fate the repository's moves could change, and confirms the rest."""
    stamp = repository_stamp(git_dir)  # It comes first, so that a move while git is reading is seen next time.
    with database.reading(library_ref.path) as store:
        old = shipping.branches_at(store, git_dir, old_stamp)
        paths = shipping.paths_of(store, [pending.session_id for pending in group])
    try:
        branches = read_branches(git_dir)
        moves = moves_between(git_dir, msgspec.json.decode(old or b"", type=Branches), branches)
    except (GitError, *DAMAGE):
        return group
    if moves.is_rewritten or any(map(says_revert, moves.subjects)):
        return group
    touched = {session_id for session_id, path in paths if posixpath.basename(path) in moves.file_names}
    affected = {
        pending for pending in group if _may_change(bases[pending.session_id], pending.session_id in touched, moves)
    }
    with database.writing(library_ref.path, durable=False) as store:
        shipping.confirm(store, [pending.session_id for pending in group if pending not in affected], stamp)
        shipping.save_branches(store, git_dir, stamp, msgspec.json.encode(branches))
    return [pending for pending in group if pending in affected]


def _may_change(basis: Basis, is_touched: bool, moves: Moves) -> bool:
    delay = moves.earliest - basis.last_event_at
    if basis.fate == Fate.SHIPPED:
        return is_touched and delay <= SILENT_REVERT_MS
    if basis.fate in (Fate.COMMITTED, Fate.UNKNOWN):
        # Work that the log does not show can still be recognised by its commit's subject.
        return is_touched or (bool(moves.subjects) and delay <= SILENT_REVERT_MS)
    return is_touched or basis.fate == Fate.UNCOMMITTED
