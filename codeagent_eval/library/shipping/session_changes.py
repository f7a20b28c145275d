"""Reads one session's changes, and matches them afresh. It can run in a child process."""

from msgspec import structs

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.files import net_changes, scrubber_of, unlisted_changes
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.changes import SessionChanges, UnknownCause
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import fate_words
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shipping.linking import link
from codeagent_eval.library.shipping.planning import pending_of
from codeagent_eval.library.shipping.saving import link_and_save
from codeagent_eval.library.shipping.targets import git_dir_of, target_of
from codeagent_eval.library.views import inspection
from codeagent_eval.matching.work import session_work


def session_changes(library_ref: LibraryRef, session_id: str, request: int | None, repo: str | None) -> SessionChanges:
    """Returns the changes of the session or of one request. Only the whole session's usual result is saved."""
    context = DetectorContext(inspection.load(library_ref, session_id)[0])
    count = len(context.requests)
    if request is not None and not 1 <= request <= count:
        message = trn("The session has {n} request.", "The session has {n} requests.", count)
        raise InputError(tr("There is no request {number}. {count}", number=request, count=message))
    if repo is not None and git_dir_of(repo) is None:
        raise InputError(tr("{path} is not a git repository on this computer's own disks.", path=repo))
    work = session_work(context, request)
    pending = pending_of(library_ref, session_id)
    if repo is not None:
        shipping = link(work, target_of(work.project, repo))
    elif pending is None or request is not None:
        shipping = link(work, pending.target if pending else UnknownCause.NO_FOLDER)
    else:
        (shipping,) = link_and_save(library_ref, pending.git_dir, {pending: work})
    activity = work.activity
    clean = context.shared(scrubber_of).text
    changes = SessionChanges(
        repository=repo or (pending and pending.repository),
        branch=activity.branch and clean(activity.branch),
        default_branch=shipping.default_branch,
        fate=shipping.fate,
        cause=shipping.cause,
        files=net_changes(context, request),
        unlisted=unlisted_changes(context, request),
        commits=[structs.replace(commit, subject=clean(commit.subject)) for commit in shipping.commits],
        pushes=activity.pushes,
        pull_requests=activity.pull_requests,
        lines=shipping.lines,
    )
    changes.reason = fate_words.reason(changes)
    return changes
