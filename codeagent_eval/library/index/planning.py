"""Compares the sources with the index, to find what must be read. Can run in a child process."""

import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Protocol

from msgspec import Struct

from codeagent_eval import __version__
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC, RUBRIC_VERSIONS
from codeagent_eval.library.index.forks import retotal
from codeagent_eval.library.index.presence import Sources
from codeagent_eval.library.index.repairing import repair
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.scan import Location, scan
from codeagent_eval.store import collections, database, grades, sessions
from codeagent_eval.store.models import Presence

BATCH_BYTES, BATCH_SESSIONS = 12_000_000, 200
_BULK_IMPORT = 500
_FEWER_BUT_LARGE, _BULK_BYTES = 50, 100_000_000
_FIRST_BATCH_SHARE = 10  # a small one, so that the top of the list shows at once


class _Stored(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def key(self) -> str: ...


class ScanPlan(Struct):
    changed: list[SourceEntry]
    problems: dict[str, str]
    found: list[Location]
    is_partial: bool


class IndexBatch(Struct):
    library_ref: LibraryRef
    entries: list[SourceEntry]
    check_syntax: bool = True


def plan(library_ref: LibraryRef, touched: Collection[str] | None = None) -> ScanPlan:
    """Also notes the sessions that are gone. If all `touched` files are known, only those are looked at."""
    collection = collections.use(library_ref.path, library_ref.collection)
    if touched is None:
        repair(library_ref, collection)
    with database.reading(library_ref.path) as store:
        holders = {sessions.path_holding(store, collection, file.removesuffix("-wal")) for file in touched or ()}
        paths = {path for path in holders if path} if holders and None not in holders else None
        known = {(row.path, row.key): row for row in sessions.known(store, collection, paths)}
    agents = {row.path: row.agent for row in known.values() if paths or not row.problem}
    listing = scan(
        [Location(*each) for each in agents.items()] if paths else library_ref.locations,
        agents,
        os.path.realpath(library_ref.path.parent),
    )
    sources = Sources(library_ref.locations, listing.entries, known.values())
    stamp_prefix = index_version(library_ref)
    changed, continuing = [], set()
    moves: dict[Presence, list[int]] = defaultdict(list)
    for entry in listing.entries:
        row = known.pop((entry.path, entry.key), None)
        if row is None or row.stamp != stamp_prefix + entry.stamp:
            changed.append(entry)
        elif row.problem:
            listing.problems[entry_key(entry)] = str(row.problem)
        if row:
            continuing.add(row.path)
        if row and row.presence != Presence.PRESENT:
            moves[Presence.PRESENT].append(row.row)
    for row in known.values():
        if (presence := sources.presence_of_unlisted(row, row.path in continuing)) != row.presence:
            moves[presence].append(row.row)
    outdated = [row.row for row in known.values() if not row.stamp.startswith(stamp_prefix)]
    is_bulk = len(changed) >= _BULK_IMPORT
    if moves or outdated or is_bulk or sources.reassigned:
        with database.writing(library_ref.path) as store:
            inherited = {each.row: each.requests for each in sessions.inheritances(store, collection)}
            for number in outdated:  # their files are gone, but their requests are stored, and perhaps a copy
                retotal(store, number, inherited.get(number, ()), library_ref.price_book(), stamp=stamp_prefix)
            grades.expire_rows(store, outdated)
            for presence, rows in moves.items():
                sessions.set_presence(store, rows, presence)
            for source, rows in sources.reassigned.items():
                sessions.set_source(store, rows, source)
            if is_bulk:
                store.set_settling_indexes(False)
            collections.set_settled(store, collection, False)
    return ScanPlan(changed, listing.problems, listing.found, is_partial=paths is not None)


def defers_syntax_check(entries: Sequence[SourceEntry]) -> bool:
    """Whether there is so much to read that the list should not wait for the check."""
    is_large = len(entries) >= _FEWER_BUT_LARGE and sum(entry.size for entry in entries) >= _BULK_BYTES
    return is_large or len(entries) >= _BULK_IMPORT


def batches(library_ref: LibraryRef, entries: Sequence[SourceEntry], check_syntax: bool = True) -> list[IndexBatch]:
    """Newest first, so that the top of the list fills first."""
    found: list[IndexBatch] = []
    size = 0
    for entry in sorted(entries, key=lambda entry: entry.modified, reverse=True):
        share = _FIRST_BATCH_SHARE if len(found) == 1 else 1
        if not found or size * share >= BATCH_BYTES or len(found[-1].entries) * share >= BATCH_SESSIONS:
            found.append(IndexBatch(library_ref, [], check_syntax))
            size = 0
        found[-1].entries.append(entry)
        size += entry.size
    return found


def index_version(library_ref: LibraryRef) -> str:
    """Starts every stamp, so that a new version, rubric or price reads the sessions again."""
    rubric = (DEFAULT_RUBRIC, RUBRIC_VERSIONS[DEFAULT_RUBRIC])
    parts = (__version__, rubric, library_ref.price_book().version())
    return f"{zlib.crc32(repr(parts).encode()):08x}:"


def entry_key(entry: _Stored) -> str:
    return f"{entry.path} ({entry.key})" if entry.key else entry.path
