"""Tells what sessions changed and what became of it, and finds sessions from a file or a commit."""

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.model.changes import SessionChanges, UnknownCause
from codeagent_eval.core.model.events import RepositoryProgress
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.index.refresh import regrade_due
from codeagent_eval.library.passes import run_here
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shipping import finding
from codeagent_eval.library.shipping.fate_pass import FatePass
from codeagent_eval.service.sessions import Sessions


def changes_of(
    sessions: Sessions, summary: Summary, cancel: CancelToken, *, request: int | None = None, repo: str | None = None
) -> SessionChanges:
    """Returns the changes of a session or of one request. `repo` names the repository if its folder has moved."""
    folder = None if repo is None else str(absolute(repo))
    found = sessions.app.foreground.call(cancel, _changes, sessions.library_ref, summary.id, request, folder)
    if found.cause is UnknownCause.TURNED_OFF and (sessions.scope.demo or sessions.scope.lab):
        found.reason = tr("The sessions of the demo and the Lab have no repository to look in.")
    return found


def update_fates(sessions: Sessions, cancel: CancelToken, *, everything: bool = True) -> bool:
    """Matches the sessions whose logs or repositories have moved on, and returns whether there were any.

    Without `everything`, it skips the sessions that have no repository, whose files then cannot be searched yet.
    """
    has_changed = any(sessions.run_passes([FatePass(everything=everything)], cancel))
    if has_changed:
        regrade_matched(sessions, cancel)
    return has_changed


def regrade_matched(sessions: Sessions, cancel: CancelToken) -> None:
    """Grades the sessions again whose verdicts the matching has changed."""
    regrade_due(sessions.library_ref, RepositoryProgress, sessions.app.background, sessions.app.bus, cancel)


def update_fate(sessions: Sessions, session_id: str, cancel: CancelToken) -> bool:
    """Does for one session what `update_fates` would. Its grade is then due, for `Sessions.bring_up_to_date`."""
    return sessions.app.foreground.call(cancel, _link_one, sessions.library_ref, session_id)


def sessions_with_file(sessions: Sessions, path: str, cancel: CancelToken) -> set[str]:
    """Returns the ids of the sessions that changed a file, among those that `update_fates` has read so far."""
    cancel.check()
    return finding.with_file(sessions.library_ref, path)


def sessions_with_commit(sessions: Sessions, commit: str, cancel: CancelToken) -> set[str]:
    """Returns the ids of the sessions whose work is in a commit, among those that `update_fates` has read so far."""
    cancel.check()
    digits = commit.strip().lower()
    if not finding.HASH.fullmatch(digits):
        raise InputError(tr("“{text}” is not a commit's hash. Give at least its first 4 digits.", text=commit))
    return finding.with_commit(sessions.library_ref, digits)


# The matching is imported only in the process that does it.


def _changes(library_ref: LibraryRef, session_id: str, request: int | None, repo: str | None) -> SessionChanges:
    from codeagent_eval.library.shipping.session_changes import session_changes

    return session_changes(library_ref, session_id, request, repo)


def _link_one(library_ref: LibraryRef, session_id: str) -> bool:
    from codeagent_eval.library.shared_reading import SharedReading

    return run_here(FatePass(everything=False), SharedReading(library_ref), [session_id])
