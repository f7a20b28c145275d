"""Runs the work that the window leaves until the list is shown, in two goes that each read a log once.

They are two because the second needs the logs' details, which are slower to read, and nobody waits for it.
Both leave out the sessions whose paths are `postponed`.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.index.backlog import backlog_of
from codeagent_eval.library.index.grade_passes import SyntaxPass
from codeagent_eval.library.lessons.planning import LessonPass
from codeagent_eval.library.passes import Pass
from codeagent_eval.library.retention.keeping import CopyPass
from codeagent_eval.library.searching import SearchPass
from codeagent_eval.library.shipping.fate_pass import FatePass
from codeagent_eval.service import changes, copies, search
from codeagent_eval.service.sessions import Sessions


class Changed(NamedTuple):
    """Says which of the things that the window shows must be loaded again."""

    rows: bool = False
    """The search is then run again too, since it also finds sessions by their files and commits."""
    search: bool = False
    lessons: bool = False


def check_syntax_and_update_search(sessions: Sessions, cancel: CancelToken, postponed: Collection[str] = ()) -> Changed:
    has_unchecked = backlog_of(sessions.library_ref).has_unchecked
    passes: list[Pass[Any]] = [SyntaxPass(), SearchPass()]
    _, has_indexed = search.with_repair(sessions, cancel, lambda: sessions.run_passes(passes, cancel, None, postponed))
    return Changed(rows=has_unchecked, search=has_indexed)


def update_fates_copies_and_lessons(
    sessions: Sessions, cancel: CancelToken, postponed: Collection[str] = ()
) -> Changed:
    """The lessons come after the fates, since a revert is among the findings that they are mined from."""
    try:
        passes: list[Pass[Any]] = [FatePass(everything=True), CopyPass(), LessonPass()]
        has_matched, _, has_observed = sessions.run_passes(passes, cancel, None, postponed)
    finally:  # Secrets must be removed even if the disk is too full for copies.
        has_redacted = copies.remove_secrets(sessions, cancel)
    if has_matched:
        changes.regrade_matched(sessions, cancel)
    return Changed(rows=has_matched or has_redacted, lessons=has_observed)  # Redaction may have changed titles.
