"""Keeps the rows of large live sessions up to date, all but their grades. It runs in one long-lived process.

A row that is written here gets a stamp that matches no log, so any ordinary scan reads and grades it whole.
"""

from collections.abc import Collection
from typing import NamedTuple

import msgspec

from codeagent_eval.analysis.waiting import is_at_work
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Session
from codeagent_eval.jobs.paged import PageCache
from codeagent_eval.library.index import planning
from codeagent_eval.library.index.kept_grade import with_grade
from codeagent_eval.library.index.live_state import set_live_state
from codeagent_eval.library.index.spend_lines import spend_lines
from codeagent_eval.library.index.summarising import summarise
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import mark_asides, priced_share, restore_usage
from codeagent_eval.sources.following import Follower
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.registry import READERS
from codeagent_eval.store import batches, collections, database, labels, sessions, usage
from codeagent_eval.store.sessions import KnownRow
from codeagent_eval.transcript.outline import Item, Transcript


class Change(NamedTuple):
    """Says that a session has changed since it was graded."""

    path: str
    is_mid_turn: bool = False


class _Followed:
    """Holds what is kept in memory of one session."""

    def __init__(self, agent: str) -> None:
        self.follower = Follower(READERS[agent])
        self.stamp = ""
        self.session: Session | None = None
        self.pages = PageCache[Item]()


_followed: dict[str, _Followed] = {}


def update(library_ref: LibraryRef, touched: Collection[str], kept: Collection[str]) -> list[Change]:
    """Reads on in the sessions at the `touched` paths, and lets go of all but the `kept` ones."""
    for path in _followed.keys() - kept:
        del _followed[path]
    changes = []
    for path in touched:
        try:
            change = _update(library_ref, path)
        except (InputError, OSError):
            change = _left_to_scan(path)  # which reports the problem
        if change:
            changes.append(change)
    return changes


def transcript(path: str) -> Transcript | None:
    """Returns a followed session's transcript as of its last update, or `None` if it is not held."""
    followed = _followed.get(path)
    return Transcript(followed.session, followed.pages) if followed and followed.session else None


def _left_to_scan(path: str) -> Change:
    _followed.pop(path, None)
    return Change(path)


def _update(library_ref: LibraryRef, path: str) -> Change | None:
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        row = next((row for row in sessions.known(store, collection, [path]) if row.session_id and not row.key), None)
    entries = planning.list_sources(library_ref, [row], is_partial=True).entries if row else []
    if row is None or [entry.path for entry in entries] != [path]:
        return _left_to_scan(path)
    (entry,) = entries
    followed = _followed.setdefault(path, _Followed(entry.agent))
    is_graded = row.stamp == planning.index_version(library_ref) + entry.stamp
    if is_graded and followed.stamp == entry.stamp:
        return None
    followed.session = None
    session = followed.follower.read(entry).session
    followed.stamp = entry.stamp
    if session is None or session.id != row.session_id:
        return _left_to_scan(path)
    followed.session = _write(library_ref, collection, row, entry, session, is_graded)
    return None if is_graded else Change(path, is_at_work(session))


def _write(
    library_ref: LibraryRef, collection: int, row: KnownRow, entry: SourceEntry, session: Session, is_graded: bool
) -> Session:
    """Stores the session's state unless its row `is_graded` as it is. Returns it without what another one paid for."""
    with database.reading(library_ref.path) as store:
        forks = sessions.inheritances(store, collection, [entry.path])
        restore_usage(session, entry.companions, usage.of_companions(store, row.row))
        stored_requests = usage.request_keys(store, row.row)
        stored = sessions.summary_at(store, row.row)
        review = labels.of_sessions(store, [session.id])[session.id].review
    mark_asides(session)
    inherited = next((fork.requests for fork in forks if fork.row == row.row), frozenset())
    own, spend = priced_share(session, inherited, library_ref.price_book())
    # Only a scan can tell whether requests that are gone mean that the log was cut short.
    if is_graded or stored is None or not stored_requests <= {record.request for record in session.usage}:
        return own
    summary = summarise(own, spend)
    summary.mid_turn = is_at_work(own)
    summary = with_grade(summary, stored)
    set_live_state(summary, own, now_ms(), review)
    lines = spend_lines(own.usage, spend, summary.ended_at)
    stamp = planning.FOLLOWED + planning.index_version(library_ref) + entry.stamp
    encoded = msgspec.json.encode(entry).decode()
    with database.writing(library_ref.path, durable=False) as store:
        is_still_there = any(now.session_id == session.id for now in sessions.known(store, collection, [entry.path]))
        if is_still_there and (graded := sessions.summary_at(store, row.row)):
            batches.write_progress(store, row.row, stamp, encoded, with_grade(summary, graded), session.usage, lines)
    return own
