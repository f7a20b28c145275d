"""Compares the sources with the index, to find what must be read. It can run in a child process."""

import heapq
import os
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from codeagent_eval import __version__
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC, RUBRIC_VERSIONS
from codeagent_eval.library.index.forks import retotal
from codeagent_eval.library.index.presence import Sources
from codeagent_eval.library.index.repairing import complete_from_copy, repair
from codeagent_eval.library.passes import Pass
from codeagent_eval.library.reading import entry_key
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, Scan, scan
from codeagent_eval.store import collections, database, grades, sessions
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import Presence
from codeagent_eval.store.sessions import KnownRow

BATCH_BYTES = 12_000_000
BATCH_SESSIONS = 200
COUNTED = "counted "
"""This starts the stamp of a row that has its usage and no grade."""
FOLLOWED = "followed:"
"""This starts the stamp of a row that is ahead of its grade."""
_ACTIVE_SESSIONS = 20
_BULK_IMPORT = 500
_FEWER_BUT_LARGE = 50
_BULK_BYTES = 100_000_000
_BYTES_WORTH_COUNTING = 10_000_000
_BYTES_WORTH_FOLLOWING = 5_000_000  # A smaller session is read and graded whole in a moment.
_FIRST_BATCH_SHARE = 10  # a small one, so that the top of the list shows at once
_BATCHES_AHEAD = 5
_LARGEST_COUNTED_BATCH = 10  # times the usual size


class ScanPlan(Struct):
    """Lists the entries that a scan must read, with the locations that it found and their problems."""

    changed: list[SourceEntry]
    problems: dict[str, str]
    found: list[Location]
    is_partial: bool
    active_files: list[str]
    ungraded: frozenset[str] = frozenset()
    """These entries, given by their keys, are left with their usage alone."""
    live: list[SourceEntry] = []
    """These indexed sessions are large and were written lately, so they are worth following line by line."""


class IndexBatch(Struct):
    library_ref: LibraryRef
    entries: list[SourceEntry]
    check_syntax: bool = True
    only_usage: bool = False
    along: Pass[Any] | None = None
    """This pass is run on the batch's sessions once they are stored."""


class _Differences(Struct):
    """Lists how the sources differ from the index."""

    changed: list[SourceEntry] = []
    """These entries are new, or have changed since they were read."""
    new_presences: dict[Presence, list[int]] = {}
    outdated_rows: list[KnownRow] = []
    """These rows were priced or graded by other rules, or only counted, and have no log to read again."""


def plan(library_ref: LibraryRef, touched: Collection[str] | None = None, only_usage: bool = False) -> ScanPlan:
    """Returns what must be read, and records which logs are gone.

    If all `touched` files belong to indexed sessions, only those sessions are looked at. With `only_usage`, a large
    number of new sessions is counted and not graded. The next plan without it has them read whole.
    """
    collection = collections.use(library_ref.path, library_ref.collection)
    if touched is None:
        repair(library_ref, collection)
    with database.reading(library_ref.path) as store:
        only_paths = _paths_of_touched(store, collection, touched or ())
        rows = sessions.known(store, collection, only_paths)
    is_partial = only_paths is not None
    listing = list_sources(library_ref, rows, is_partial=is_partial)
    sources = Sources(library_ref.locations, listing, rows)
    differences = _compare(listing, rows, sources, index_version(library_ref))
    found = ScanPlan(differences.changed, listing.problems, listing.found, is_partial, _active_files(listing.entries))
    found.live = _worth_following(listing.entries, rows)
    if only_usage:
        _leave_ungraded(found, rows, index_version(library_ref, only_usage=True))
    _record_differences(library_ref, collection, differences, sources, len(found.changed) >= _BULK_IMPORT)
    return found


def _leave_ungraded(found: ScanPlan, rows: list[KnownRow], stamp_prefix: str) -> None:
    """Marks the entries that have no grade to lose, and drops those that have been counted as they are."""
    known = {entry_key(row): row for row in rows}
    ungraded = {
        key: entry
        for entry in found.changed
        if (key := entry_key(entry)) not in known or known[key].stamp.startswith(COUNTED)
    }
    if sum(entry.size for entry in ungraded.values()) < _BYTES_WORTH_COUNTING:
        return
    found.ungraded = frozenset(ungraded)
    counted = {
        key for key, entry in ungraded.items() if key in known and known[key].stamp == stamp_prefix + entry.stamp
    }
    found.changed = [entry for entry in found.changed if entry_key(entry) not in counted]
    found.problems |= {key: str(known[key].problem) for key in counted if known[key].problem}


def _worth_following(entries: Sequence[SourceEntry], rows: list[KnownRow]) -> list[SourceEntry]:
    since = now_ms() - IDLE_TIMEOUT_MS
    large = [entry for entry in entries if entry.size >= _BYTES_WORTH_FOLLOWING and entry.modified > since]
    graded = {row.path for row in rows if row.session_id and not row.stamp.startswith(COUNTED)} if large else ()
    return [entry for entry in large if entry.path in graded and READERS[entry.agent].can_follow(entry.path)]


def _active_files(entries: Sequence[SourceEntry]) -> list[str]:
    """Returns the files that an agent may hold open: those of the latest sessions, and every database."""
    latest = heapq.nlargest(_ACTIVE_SESSIONS, entries, key=lambda entry: entry.modified)
    databases = {entry.path for entry in entries if entry.key}
    files = {file for entry in latest for file in (entry.path, *entry.companions)}
    return sorted(files | databases | {f"{path}-wal" for path in databases})


def _paths_of_touched(store: Store, collection: int, touched: Collection[str]) -> set[str] | None:
    """Returns the paths of the sessions that the files belong to, or `None` if a full scan is needed."""
    paths = set()
    for file in touched:
        path = sessions.path_holding(store, collection, file.removesuffix("-wal"))
        if path is None:
            return None
        paths.add(path)
    return paths or None


def list_sources(library_ref: LibraryRef, rows: list[KnownRow], *, is_partial: bool) -> Scan:
    agents = {row.path: row.agent for row in rows if is_partial or not row.problem}
    locations: Sequence[Location] = library_ref.locations
    if is_partial:
        locations = [Location(path, agent) for path, agent in agents.items()]
    return scan(locations, agents, os.path.realpath(library_ref.path.parent))


def _compare(listing: Scan, rows: list[KnownRow], sources: Sources, stamp_prefix: str) -> _Differences:
    """Compares the listing with the rows. It also adds the stored problems of unchanged entries to the listing."""
    differences = _Differences()
    unlisted = {(row.path, row.key): row for row in rows}
    paths_still_listed = set()
    for entry in listing.entries:
        row = unlisted.pop((entry.path, entry.key), None)
        if row is None:
            differences.changed.append(entry)
            continue
        paths_still_listed.add(row.path)
        if row.stamp != stamp_prefix + entry.stamp:
            differences.changed.append(entry)
        elif row.problem:
            listing.problems[entry_key(entry)] = str(row.problem)
        if row.presence != Presence.PRESENT:
            differences.new_presences.setdefault(Presence.PRESENT, []).append(row.row)
    for row in unlisted.values():
        presence = sources.presence_of_unlisted(row, row.path in paths_still_listed)
        if presence != row.presence:
            differences.new_presences.setdefault(presence, []).append(row.row)
        if not row.stamp.startswith(stamp_prefix):
            differences.outdated_rows.append(row)
    return differences


def _record_differences(
    library_ref: LibraryRef, collection: int, differences: _Differences, sources: Sources, is_bulk: bool
) -> None:
    if not (differences.new_presences or differences.outdated_rows or sources.reassigned or is_bulk):
        return
    with database.writing(library_ref.path) as store:
        _update_outdated(store, library_ref, collection, differences.outdated_rows)
        for presence, rows in differences.new_presences.items():
            sessions.set_presence(store, rows, presence)
        for source, rows in sources.reassigned.items():
            sessions.set_source(store, rows, source)
        if is_bulk:
            store.set_settling_indexes(False)
        collections.set_settled(store, collection, False)


def _update_outdated(store: Store, library_ref: LibraryRef, collection: int, rows: list[KnownRow]) -> None:
    """Prices the rows again from their stored requests, and makes them due for grading from their copies."""
    prices = library_ref.price_book()
    stamp_prefix = index_version(library_ref)
    inherited = {fork.row: fork.requests for fork in sessions.inheritances(store, collection)}
    for row in rows:
        requests = inherited.get(row.row, ())
        if row.stamp.startswith(COUNTED):
            complete_from_copy(store, row, requests, prices)
        retotal(store, row.row, requests, prices, stamp=stamp_prefix)
    grades.expire_rows(store, [row.row for row in rows])


def defers_syntax_check(entries: Sequence[SourceEntry]) -> bool:
    """Tells whether there is so much to read that the list should not wait for the syntax check."""
    is_large = len(entries) >= _FEWER_BUT_LARGE and sum(entry.size for entry in entries) >= _BULK_BYTES
    return is_large or len(entries) >= _BULK_IMPORT


def batches(
    library_ref: LibraryRef, entries: Sequence[SourceEntry], check_syntax: bool = True, only_usage: bool = False
) -> list[IndexBatch]:
    """Splits the entries into batches, newest first, so that the top of the list fills first."""
    found: list[IndexBatch] = []
    size = 0
    remaining = sum(entry.size for entry in entries)
    for entry in sorted(entries, key=lambda entry: entry.modified, reverse=True):
        if only_usage:
            # Counting keeps little in memory. The last batches are small, so that all processes end together.
            scale = min(max(remaining / _BATCHES_AHEAD / BATCH_BYTES, 1), _LARGEST_COUNTED_BATCH)
        else:
            scale = 1 / _FIRST_BATCH_SHARE if len(found) == 1 else 1
        remaining -= entry.size
        if not found or size >= BATCH_BYTES * scale or len(found[-1].entries) >= BATCH_SESSIONS * scale:
            found.append(IndexBatch(library_ref, [], check_syntax, only_usage))
            size = 0
        found[-1].entries.append(entry)
        size += entry.size
    return found


def index_version(library_ref: LibraryRef, only_usage: bool = False) -> str:
    """Returns the prefix of every stamp. A new version, rubric or price changes it, so sessions are read again."""
    rubric = (DEFAULT_RUBRIC, RUBRIC_VERSIONS[DEFAULT_RUBRIC])
    parts = (__version__, rubric, library_ref.price_book().version())
    return f"{COUNTED if only_usage else ''}{zlib.crc32(repr(parts).encode()):08x}:"
