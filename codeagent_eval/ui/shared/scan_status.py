"""Says how far the scan has got, for the pages that show it."""

from codeagent_eval.core.model.events import (
    CopyProgress,
    IndexProgress,
    LessonProgress,
    RedactionProgress,
    RepositoryProgress,
    SearchProgress,
    SyntaxProgress,
)
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.ui.state.scanner import Scanner
from codeagent_eval.ui.state.session_state import SessionState

_ACTIVITIES = {
    IndexProgress: mark("Reading {done:,} of {total:,}"),
    RepositoryProgress: mark("Matching sessions with commits: {done:,} of {total:,}"),
    SyntaxProgress: mark("Checking syntax: {done:,} of {total:,}"),
    SearchProgress: mark("Preparing search: {done:,} of {total:,}"),
    LessonProgress: mark("Looking for lessons: {done:,} of {total:,}"),
    CopyProgress: mark("Copying transcripts: {done:,} of {total:,}"),
    RedactionProgress: mark("Redacting copies: {done:,} of {total:,}"),
}


def activity_of(scanner: Scanner) -> str:
    """Returns what the scanner is doing, or "" if it reports no progress."""
    progress = scanner.progress
    return tr(_ACTIVITIES[type(progress)], done=progress.done, total=progress.total) if progress else ""


def has_found_nothing(session_state: SessionState) -> bool:
    """Tells whether the scan has ended with no session to list, so that the welcome is due."""
    scanner = session_state.scanner
    is_still_looking = scanner.progress or not (scanner.last or scanner.error)
    return not (session_state.listing.sessions or session_state.scope.lab or is_still_looking)
