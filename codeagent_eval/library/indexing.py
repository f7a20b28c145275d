"""Reads and grades new or changed sessions. Each function here can run in a child process."""

import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from codeagent_eval import __version__
from codeagent_eval.core.errors import InputError, LockedError
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.prices import PriceBook, Spend
from codeagent_eval.core.session import CallStatus, Session, StepKind
from codeagent_eval.core.summary import Summary
from codeagent_eval.grading.rules import DEFAULT_RUBRIC, RUBRICS, grade_by_rules
from codeagent_eval.library.analysed import analysis_of, priced_share, restore_usage
from codeagent_eval.library.settling import retotal
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.sources.reader import Entry, Reading
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, Scan, describe_os_error, scan
from codeagent_eval.store import collections, database, evaluations, sessions, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import Presence

_BATCH_BYTES, _BATCH_SESSIONS = 8_000_000, 100
_STEPS_WORTH_A_PREVIEW = 300  # shorter sessions are read again faster than the panel paints


class Plan(Struct):
    changed: list[Entry]
    problems: dict[str, str]
    found: list[Location]
    list_changed: bool
    """Whether sessions came or went, apart from those in `changed`."""


class Batch(Struct):
    shelf: Shelf
    entries: list[Entry]


def plan(shelf: Shelf) -> Plan:
    """Compare the sources with the index, and note the sessions that are gone."""
    with database.writing(shelf.library) as store:
        collection = collections.use(store, shelf.collection)
        known = {(row.path, row.key): row for row in sessions.known(store, collection)}
    listing = scan(shelf.locations, {row.path: row.agent for row in known.values() if not row.problem})
    recipe = _recipe(shelf)
    changed = []
    moves: dict[Presence | None, list[int]] = defaultdict(list)
    for entry in listing.entries:
        row = known.pop((entry.path, entry.key), None)
        if row is None or row.stamp != recipe + entry.stamp:
            changed.append(entry)
        elif row.problem:
            listing.problems[_place(entry)] = row.problem
        if row and row.presence != Presence.PRESENT:
            moves[Presence.PRESENT].append(row.row)
    for row in known.values():
        if (presence := _fate(row, shelf, listing)) != row.presence:
            moves[presence].append(row.row)
    outdated = [row.row for row in known.values() if not row.stamp.startswith(recipe)]
    if moves or outdated:
        with database.writing(shelf.library) as store:
            inherited = {each.row: each.requests for each in sessions.inheritances(store, collection)}
            for number in outdated:  # their files are gone, so only the price can be brought up to date
                retotal(store, number, inherited.get(number, ()), PriceBook(shelf.prices), stamp=recipe)
            for presence, rows in moves.items():
                sessions.set_presence(store, rows, presence)
            collections.set_settled(store, collection, False)
    return Plan(changed, listing.problems, listing.found, list_changed=bool(moves))


def batches(shelf: Shelf, entries: Sequence[Entry]) -> list[Batch]:
    """Newest first, so that the top of the list fills first."""
    found: list[Batch] = []
    size = 0
    for entry in sorted(entries, key=lambda entry: entry.modified, reverse=True):
        if not found or size >= _BATCH_BYTES or len(found[-1].entries) >= _BATCH_SESSIONS:
            found.append(Batch(shelf, []))
            size = 0
        found[-1].entries.append(entry)
        size += entry.size
    return found


def index_batch(batch: Batch) -> tuple[int, dict[str, str]]:
    """Store a batch in one transaction. Returns its size, and its problems by place."""
    shelf, prices, recipe = batch.shelf, PriceBook(batch.shelf.prices), _recipe(batch.shelf)
    with database.reading(shelf.library) as store:
        collection = collections.find(store, shelf.collection)
        inherited = _inherited(store, collection)
        stored = usage.from_companions(store, collection, [entry.path for entry in batch.entries])
    problems: dict[str, str] = {}
    graded = []
    for reading in _read(batch.entries, problems):
        if reading.session:
            restore_usage(reading.session, reading.entry.companions, stored[reading.entry.path])
        graded.append((reading, _columns(reading, inherited[_place(reading.entry)], prices)))
    with database.writing(shelf.library) as store:
        latest = _inherited(store, collection)
        for reading, columns in graded:
            entry, place = reading.entry, _place(reading.entry)
            if latest[place] != inherited[place]:  # another process settled meanwhile
                columns = _columns(reading, latest[place], prices)
            row = sessions.upsert(store, collection, entry.path, entry.key, stamp=recipe + entry.stamp, **columns)
            if reading.problem:
                problems[place] = reading.problem
            elif reading.session:
                usage.replace(store, row, reading.session.usage)
            sessions.replace_title_links(store, row, reading.title_anchors, reading.title_offers)
            evaluations.keep_host_results(store, row, reading.host_results)
        collections.set_settled(store, collection, False)
    return len(batch.entries), problems


def _inherited(store: Store, collection: int) -> dict[str, frozenset[str]]:
    return defaultdict(frozenset, {_place(each): each.requests for each in sessions.inheritances(store, collection)})


def _columns(reading: Reading, inherited: frozenset[str], prices: PriceBook) -> dict[str, object]:
    """Where there is no session, the columns of an earlier reading are left as they were."""
    columns: dict[str, object] = {}
    try:
        if session := reading.session:
            own, spend = priced_share(session, inherited, prices)
            summary, is_long = _summarise(own, spend), len(session.steps) >= _STEPS_WORTH_A_PREVIEW
            # Between copies of equal length, the one that knows its prices and its cache use is fuller.
            detail = (summary.cost_usd is not None) + any(record.tokens.cache_read for record in session.usage)
            columns = {
                "session_id": session.id,
                "summary": _json(summary),
                "tokens": min(sum(record.tokens.total for record in session.usage), sys.maxsize),
                "fullness": 3 * (len(session.messages) + summary.tool_calls) + detail,
                "preview": _json(analysis_of(own, spend)) if is_long else None,
            }
    except Exception as error:  # an unforeseen record must cost only its own session
        reading.problem = _unforeseen(reading.entry, error)
    return columns | {"agent": reading.entry.agent, "entry": _json(reading.entry), "problem": reading.problem}


def _summarise(session: Session, spend: Spend) -> Summary:
    calls, result = session.calls, grade_by_rules(session, spend)
    started, ended = session.span or (session.created_at, session.updated_at)
    return Summary(
        id=session.id,
        native_id=session.native_id,
        agent=session.agent,
        parent_id=session.parent_id,
        path=session.path,
        title=session.title,
        project=session.project,
        listing=session.listing,
        automated=session.automated,
        started_at=started,
        ended_at=ended,
        updated_at=session.updated_at or ended,
        user_messages=len(session.steps_of(StepKind.PROMPT)),
        tool_calls=len(calls),
        failed_tool_calls=sum(call.status is CallStatus.FAILED for call in calls),
        tokens=spend.tokens,
        cost_usd=spend.cost_usd,
        score=result.overall_score,
        grade=result.grade,
        warnings=tuple(session.warnings),
    )


def _read(entries: list[Entry], problems: dict[str, str]) -> Iterator[Reading]:
    by_file: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        by_file[entry.agent, entry.path].append(entry)
    for (agent, path), group in by_file.items():
        try:
            yield from list(READERS[agent].read(group, detail=False))
        except OSError as error:
            problems[path] = describe_os_error(path, error)
        except Exception as error:  # a damaged page or an unforeseen record must cost only its own session
            if len(group) > 1 and not isinstance(error, LockedError):
                for entry in group:
                    yield from _read([entry], problems)
            elif isinstance(error, InputError):
                problems[path if isinstance(error, LockedError) else _place(group[0])] = str(error)
            else:
                problems[_place(group[0])] = _unforeseen(group[0], error)


def _unforeseen(entry: Entry, error: Exception) -> str:
    return tr("Cannot read {place}: {error!r}. Please report this.", place=_place(entry), error=error)


def _fate(row: sessions.Known, shelf: Shelf, listing: Scan) -> Presence | None:
    """What becomes of a session that was not listed. `None`: it was deleted from a file that is still there."""
    if not any(location.holds(row.path) for location in shelf.locations):
        return Presence.EXCLUDED
    if row.path in listing.problems or not os.path.exists(row.path):  # noqa: PTH110 (never raises)
        return Presence.MISSING
    return None if row.key else Presence.MISSING


def _recipe(shelf: Shelf) -> str:
    """Part of every stamp, so that a new version, rubric or price regrades the sessions."""
    parts = (__version__, DEFAULT_RUBRIC, RUBRICS[DEFAULT_RUBRIC].version, PriceBook(shelf.prices).version())
    return f"{zlib.crc32(repr(parts).encode()):08x}:"


def _place(entry: Entry | sessions.Inheritance) -> str:
    return f"{entry.path} ({entry.key})" if entry.key else entry.path


def _json(value: Struct) -> str:
    return msgspec.json.encode(value).decode()
