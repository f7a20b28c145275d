"""Reads, prices and grades a batch of sessions. It can run in a child process."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct, structs

from codeagent_eval.core.model.places import Place
from codeagent_eval.core.model.session import Session, Usage
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.git.inspecting import FolderInspector
from codeagent_eval.library.index.forks import retotal
from codeagent_eval.library.index.kept_grade import save_grade_alone
from codeagent_eval.library.index.planning import COUNTED, FOLLOWED, IndexBatch, index_version
from codeagent_eval.library.index.presence import source_of
from codeagent_eval.library.index.projects import place_of
from codeagent_eval.library.index.spend_lines import spend_lines
from codeagent_eval.library.index.summarising import summarise
from codeagent_eval.library.index.titles import scrubbed_title
from codeagent_eval.library.passes import run_here
from codeagent_eval.library.reading import count_entries, entry_key, read_entries, unexpected_problem
from codeagent_eval.library.shares import mark_asides, priced_share, restore_usage
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.store import (
    batches,
    collections,
    database,
    forgetting,
    grades,
    labels,
    places,
    sessions,
    usage,
)
from codeagent_eval.store.database import Store
from codeagent_eval.store.labels import Labels
from codeagent_eval.store.sessions import KnownRow

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading


class _Stored(Struct):
    """Holds what the library knew of a batch's sessions before they were graded."""

    collection: int
    stamps: dict[str, str]
    """It holds the stamp of each entry that had a session, by entry key."""
    inherited: dict[str, frozenset[str]]
    """It holds the requests that each fork copied, by entry key."""
    usage: dict[str, dict[usage.UsageFile, list[Usage]]]
    labels: dict[str, Labels]
    places: dict[tuple[str, str], Place]


class _GradingInput(Struct):
    """Holds what a row depends on beside its session."""

    inherited: frozenset[str]
    prices: PriceBook
    labels: Labels
    check_syntax: bool
    only_usage: bool
    shared: "SharedReading | None"
    """It is given the findings, if a pass will want them."""


def index_batch(batch: IndexBatch) -> tuple[int, dict[str, str]]:
    """Reads, grades and stores a batch in one transaction. Returns its size, and its problems by entry key."""
    problems: dict[str, str] = {}
    with database.reading(batch.library_ref.path) as store:
        followed = _followed_rows(store, collections.find(store, batch.library_ref.collection), batch)
    readings = list((count_entries if batch.only_usage else read_entries)(batch.entries, problems))
    prices = batch.library_ref.price_book()
    stored = _load_stored(batch, readings)
    shared = _shared_reading(batch, readings) if batch.along else None
    records = list(_records(batch, readings, stored, prices, shared))
    _save(batch, records, stored, prices, followed)
    if batch.along and shared:
        run_here(batch.along, shared, [record.content.session_id for record in records if record.content])
    problems |= {entry_key(record): str(record.problem) for record in records if record.problem}
    return len(batch.entries), problems


def _shared_reading(batch: IndexBatch, readings: list[Reading]) -> "SharedReading":
    from codeagent_eval.library.shared_reading import SharedReading  # Most scans run no pass.

    shared = SharedReading(batch.library_ref)
    for reading in readings:
        if reading.session:
            shared.add_log(reading.entry, reading.session)
    return shared


def _load_stored(batch: IndexBatch, readings: list[Reading]) -> _Stored:
    paths = {entry.path for entry in batch.entries}
    ids = {reading.session.id for reading in readings if reading.session}
    with database.reading(batch.library_ref.path) as store:
        collection = collections.find(store, batch.library_ref.collection)
        return _Stored(
            collection=collection,
            stamps={entry_key(row): row.stamp for row in sessions.known(store, collection, paths) if row.session_id},
            inherited=_inherited(store, collection, paths),
            usage=usage.imported(store, collection, ids),
            labels=labels.of_sessions(store, ids),
            places=places.of_entries(store, collection, paths),
        )


def _records(
    batch: IndexBatch, readings: list[Reading], stored: _Stored, prices: PriceBook, shared: "SharedReading | None"
) -> Iterator[batches.IndexRecord]:
    stamp_prefix = index_version(batch.library_ref, batch.only_usage)
    inspector = FolderInspector() if batch.library_ref.read_repositories else None
    for reading in readings:
        entry = reading.entry
        key = entry_key(entry)
        session_labels = Labels()
        has_changed = stored.stamps.get(key, "").partition(":")[2] != entry.stamp
        if reading.session:
            session_labels = stored.labels[reading.session.id]
            _reconcile(reading.session, entry, stored.usage.get(reading.session.id, {}), has_changed)
        elif key in stored.stamps and not reading.problem:
            reading.problem = phrase(
                mark("{path} has been emptied. What was read from it before is kept."), path=entry.path
            )
        grading = _GradingInput(
            stored.inherited.get(key, frozenset()), prices, session_labels, batch.check_syntax, batch.only_usage, shared
        )
        record = _record(reading, grading, stamp_prefix, source_of(entry.path, batch.library_ref.locations))
        if record.content:
            record.content.place = place_of(reading, stored.places.get((entry.path, entry.key)), inspector, has_changed)
        yield record


def _followed_rows(store: Store, collection: int, batch: IndexBatch) -> set[KnownRow]:
    rows = sessions.known(store, collection, {entry.path for entry in batch.entries})
    return {row._replace(problem=None) for row in rows if row.stamp.startswith(FOLLOWED)}


def _save(
    batch: IndexBatch, records: list[batches.IndexRecord], stored: _Stored, prices: PriceBook, followed: set[KnownRow]
) -> None:
    """Writes the records, and allows for what others have graded, settled, forgotten, labelled or followed."""
    paths = {entry.path for entry in batch.entries}
    with database.writing(batch.library_ref.path, durable=False) as store:
        inherited = _inherited(store, stored.collection, paths)
        if batch.only_usage:
            records = _without_graded(records, sessions.known(store, stored.collection, paths))
        _empty_forgotten(store, records)
        # A row that has been followed since the reading began is newer than the reading, except for its grade.
        overtaken = {entry_key(row): row.row for row in _followed_rows(store, stored.collection, batch) - followed}
        batches.write(store, stored.collection, [record for record in records if entry_key(record) not in overtaken])
        for record in records:
            if record.content and entry_key(record) in overtaken:
                save_grade_alone(store, overtaken[entry_key(record)], record.content)
        labels_now = labels.of_sessions(store, stored.labels)
        grades.expire_sessions(store, [key for key, before in stored.labels.items() if labels_now[key] != before])
        if inherited != stored.inherited:
            for row in sessions.known(store, stored.collection, paths):
                requests = inherited.get(entry_key(row))
                if requests != stored.inherited.get(entry_key(row)):
                    retotal(store, row.row, requests or (), prices, stamp="")
        collections.set_settled(store, stored.collection, False)


def _without_graded(records: list[batches.IndexRecord], rows: list[KnownRow]) -> list[batches.IndexRecord]:
    """Leaves out the counts of sessions that another process has read whole since they were planned.

    A fork that has just been settled has no stamp, and is due to be read again anyway.
    """
    graded = {entry_key(row) for row in rows if row.stamp and not row.stamp.startswith(COUNTED)}
    return [record for record in records if entry_key(record) not in graded]


def _empty_forgotten(store: Store, records: list[batches.IndexRecord]) -> None:
    """Takes the content out of the records of forgotten sessions, and of their sub-agents."""
    forgotten = forgetting.forgotten_ids(store)
    for record in records:
        if record.content and not forgotten.isdisjoint((record.content.session_id, record.content.parent_id)):
            forgetting.keep_out(store, [record.content.session_id])
            forgotten.add(record.content.session_id)
            record.content = None
            record.title_offers = {}


def _inherited(store: Store, collection: int, paths: set[str]) -> dict[str, frozenset[str]]:
    return {entry_key(fork): fork.requests for fork in sessions.inheritances(store, collection, paths)}


def _reconcile(
    session: Session, entry: SourceEntry, imported: dict[usage.UsageFile, list[Usage]], has_changed: bool
) -> None:
    """Compares a log with what was imported before, from it or from where the session used to be."""
    for (path, is_missing), stored in imported.items():
        if path == entry.path:
            restore_usage(session, entry.companions, stored)
            # In a file that has not changed, other keys mean only that a newer version reads it more truly.
            if has_changed and _has_lost_requests(session, stored):
                session.warnings.append(
                    phrase(mark("The log was cut short or rewritten. These figures are for it as it is now."))
                )
        elif is_missing:
            restore_usage(session, (), stored)
            if _tokens(stored) > _tokens(session.usage):  # so that the copy that is gone never outranks this one
                restore_usage(session, (), [structs.replace(record, companion=path) for record in stored])


def _has_lost_requests(session: Session, stored: Sequence[Usage]) -> bool:
    """Tells whether spend has gone from a log. A missing key alone may be a request that has only now got its id."""
    lost_keys = {record.request for record in stored} - {record.request for record in session.usage}
    return bool(lost_keys) and _tokens(session.usage) < _tokens(stored)


def _tokens(records: Sequence[Usage]) -> int:
    return min(sum(record.tokens.total for record in records), sys.maxsize)


def _record(reading: Reading, grading: _GradingInput, stamp_prefix: str, source: str | None) -> batches.IndexRecord:
    entry = reading.entry
    problem = reading.problem
    content = None
    try:
        content = _content(reading, reading.session, grading) if reading.session else None
    except Exception as error:
        problem = unexpected_problem(entry, error)
    return batches.IndexRecord(
        agent=entry.agent,
        source=source,
        path=entry.path,
        key=entry.key,
        stamp=stamp_prefix + entry.stamp,
        entry=_json(entry),
        problem=problem,
        title_offers=reading.title_offers,
        content=content,
    )


def _content(reading: Reading, session: Session, grading: _GradingInput) -> batches.IndexedContent:
    mark_asides(session)
    session.title = scrubbed_title(session)
    own, spend = priced_share(session, grading.inherited, grading.prices)
    summary = summarise(own, spend)
    # Between copies of equal length, the one that knows its prices and its cache use is fuller.
    is_listed_price = summary.cost_usd is not None and not summary.cost_is_estimate
    detail = is_listed_price + any(record.tokens.cache_read for record in session.usage)
    detail -= reading.is_export or session.lacks_results
    # Calls count only where their results are logged, so that such a log outranks a bare transcript of the session.
    calls = 0 if session.lacks_results else summary.tool_calls
    content = batches.IndexedContent(
        session_id=session.id,
        parent_id=session.parent_id,
        tokens=_tokens(session.usage),
        fullness=sessions.FULLNESS_PER_STEP * (len(session.messages) + calls) + detail,
        warnings=session.warnings,
        usage=session.usage,
        spend=spend_lines(own.usage, spend, summary.ended_at),
        host_results=reading.host_results,
        title_anchors=reading.title_anchors,
    )
    if not grading.only_usage:
        # A scan that grades nothing does without these.
        from codeagent_eval.library.index.activity import pack_activity
        from codeagent_eval.library.index.row_grade import grade_row

        grade = grade_row(summary, own, spend, grading.labels, grading.check_syntax)
        if grading.shared:
            grading.shared.add_findings(own, grade.detected)
        content.preview = grade.preview
        content.grade_state = grade.state
        content.requests = grade.requests or []
        content.activity = pack_activity(own, summary.ended_at)
    content.summary = _json(summary)
    return content


def _json(value: Struct) -> str:
    return msgspec.json.encode(value).decode()
