"""Searches the sessions of one scope. A damaged index is rebuilt on the way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.events import Notice
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import searching
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.service import change_search
from codeagent_eval.service.session_index import SessionIndex
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store.search import IndexDamaged

T = TypeVar("T")


class Hits(NamedTuple):
    """Holds the ids of the sessions that a search found."""

    in_text: set[str]
    by_change: set[str]
    """These changed the file, or have work in the commit, that the search names."""

    @property
    def all(self) -> set[str]:
        return self.in_text | self.by_change


def refresh_with_index(sessions: SessionIndex, cancel: CancelToken) -> Refresh:
    """Scans the sources, and makes each session searchable from the same reading. `update_index` does what is left."""
    return with_repair(sessions, cancel, lambda: sessions.refresh(cancel, along=searching.SearchPass()))


def update_index(sessions: Sessions, cancel: CancelToken) -> bool:
    """Indexes the sessions that have changed, and returns whether there were any."""
    return with_repair(sessions, cancel, lambda: _update(sessions, cancel))


def find(sessions: Sessions, text: str, cancel: CancelToken) -> Hits:
    """Returns the sessions that hold all of the text's words, or that changed the file or commit that it names."""
    holding = with_repair(sessions, cancel, lambda: searching.find(sessions.library_ref, text))
    return Hits(holding, set(_reasons(sessions, text, cancel)))


def snippets(sessions: Sessions, text: str, session_ids: Sequence[str], cancel: CancelToken) -> dict[str, str]:
    """Returns a line for each session that shows why it matched."""
    reasons = _reasons(sessions, text, cancel)
    others = [session_id for session_id in session_ids if session_id not in reasons]
    lines = reasons | with_repair(sessions, cancel, lambda: searching.snippets(sessions.library_ref, text, others))
    return {session_id: lines[session_id] for session_id in session_ids}


def _reasons(sessions: Sessions, text: str, cancel: CancelToken) -> dict[str, str]:
    """Returns the matches by file or commit. A plain word needs none, because the index holds every path."""
    return change_search.reasons(sessions, text, cancel) if change_search.is_path_or_hash(text) else {}


def _update(sessions: SessionIndex, cancel: CancelToken) -> bool:
    return any(sessions.run_passes([searching.SearchPass()], cancel))


def with_repair(sessions: SessionIndex, cancel: CancelToken, operation: Callable[[], T]) -> T:
    """Runs an operation that uses the index. If that is damaged, it is rebuilt and the operation is run again."""
    try:
        return operation()
    except IndexDamaged:
        sessions.app.bus.publish(Notice.of(phrase(mark("The search index was damaged, and is being rebuilt."))))
    try:
        _update(sessions, cancel)
        return operation()
    except IndexDamaged:
        raise AppError(tr("The search index is damaged again. Check the disk that the library is on.")) from None
