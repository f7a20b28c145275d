"""Words what became of a session's work."""

from codeagent_eval.core.model.changes import Fate, SessionChanges, UnknownCause
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import mark, tr

_HASH_LENGTH = 7
_NAMES = {
    Fate.SHIPPED: mark("Shipped"),
    Fate.COMMITTED: mark("Committed"),
    Fate.UNCOMMITTED: mark("Uncommitted"),
    Fate.REVERTED: mark("Reverted"),
    Fate.DISCARDED: mark("Discarded"),
    Fate.NO_CHANGES: mark("No changes"),
    Fate.UNKNOWN: mark("Unknown"),
}
_CAUSES = {
    UnknownCause.TURNED_OFF: mark("Reading repositories is turned off."),
    UnknownCause.NO_GIT: mark("Git is not installed, so the repository cannot be read."),
    UnknownCause.NO_FOLDER: mark("The log does not name its folder."),
    UnknownCause.FOLDER_GONE: mark("The session's folder has moved, or is not on this computer's own disks."),
    UnknownCause.NO_REPOSITORY: mark("The session's folder is not in a git repository."),
    UnknownCause.OTHER_OWNER: mark(
        "The repository belongs to another user, and git's safe.directory does not list it."
    ),
    UnknownCause.EMPTY: mark("The repository has no commits yet."),
    UnknownCause.SHALLOW: mark("The repository is a shallow clone, which lacks some commits since the session."),
    UnknownCause.PARTIAL: mark("The repository is a partial clone, which lacks some versions of the files."),
    UnknownCause.DAMAGED: mark("Git cannot read all of the repository. Check it with `git fsck`."),
    UnknownCause.NO_WORKING_TREE: mark("No commit holds the work, and the repository has no working tree to look in."),
    UnknownCause.OUTSIDE: mark("The changed files are not in the repository."),
    UnknownCause.TOO_LITTLE: mark("The log shows too little of the changes to find them in the repository."),
}


def name(fate: Fate) -> str:
    return tr(_NAMES[fate])


def reason(changes: SessionChanges) -> str:
    """Says what became of the work, and then what limits that knowledge."""
    return join_sentences(_fate(changes), changes.cause and tr(_CAUSES[changes.cause]))


def _fate(changes: SessionChanges) -> str:
    match changes.fate:
        case Fate.SHIPPED:
            return _shipped(changes)
        case Fate.COMMITTED if not any(commit.in_repository for commit in changes.commits):
            return tr("The log shows it being committed, but no branch here has that commit.")
        case Fate.COMMITTED:
            return tr("It is committed, but has not reached {branch}.", branch=_default_branch(changes))
        case Fate.UNCOMMITTED if changes.commits:
            return tr("Some of it is committed, but most is not yet.")
        case Fate.UNCOMMITTED:
            return tr("It has not been committed yet.")
        case Fate.REVERTED:
            reverts = [commit.reverted_by for commit in changes.commits if commit.reverted_by]
            if not reverts:
                return tr("It was committed, and most of it was reverted.")
            return tr("It was committed, and reverted by {commit}.", commit=reverts[0][:_HASH_LENGTH])
        case Fate.DISCARDED:
            return tr("It is in no commit, working tree or stash.")
        case Fate.NO_CHANGES if changes.files:
            return tr("It left nothing to commit.")
        case Fate.NO_CHANGES:
            return tr("No file was changed.")
    return ""


def _shipped(changes: SessionChanges) -> str:
    branch = _default_branch(changes)
    lines = changes.lines
    if lines and 2 * lines.shipped < lines.written:
        return tr("Part of it reached {branch}.", branch=branch)
    if lines and 2 * lines.surviving < lines.committed:
        return tr("It reached {branch}, and most of it has been rewritten since.", branch=branch)
    return tr("It reached {branch}.", branch=branch)


def _default_branch(changes: SessionChanges) -> str:
    return changes.default_branch or tr("the default branch")
