"""Reads, prices and grades a batch of sessions. Can run in a child process."""

import sys
from collections.abc import Sequence

import msgspec
from msgspec import Struct, structs

from codeagent_eval.core.model.session import Session, Usage
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.library.index.forks import retotal
from codeagent_eval.library.index.planning import IndexBatch, entry_key, index_version
from codeagent_eval.library.index.presence import source_of
from codeagent_eval.library.index.row_grade import grade_row
from codeagent_eval.library.index.spend_lines import spend_lines
from codeagent_eval.library.index.summarising import summarise
from codeagent_eval.library.index.titles import scrubbed_title
from codeagent_eval.library.reading import read_entries, unforeseen
from codeagent_eval.library.shares import priced_share, restore_usage
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.store import (
    batches,
    collections,
    database,
    forgetting,
    grades,
    labels,
    sessions,
    usage,
)
from codeagent_eval.store.database import Store
from codeagent_eval.store.labels import Labels


class _Basis(Struct):
    """What a row depends on beside its session."""

    inherited: frozenset[str]
    prices: PriceBook
    labels: Labels
    check_syntax: bool


def index_batch(batch: IndexBatch) -> tuple[int, dict[str, str]]:
    """Store a batch in one transaction. Returns its size, and its problems by place."""
    library_ref, prices, stamp_prefix = (
        batch.library_ref,
        batch.library_ref.price_book(),
        index_version(batch.library_ref),
    )
    paths = {entry.path for entry in batch.entries}
    problems: dict[str, str] = {}
    readings = list(read_entries(batch.entries, problems))
    ids = {each.session.id for each in readings if each.session}
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        inherited = _inherited(store, collection, paths)
        stored, said = usage.imported(store, collection, ids), labels.of_sessions(store, ids)
        stamps = {entry_key(row): row.stamp for row in sessions.known(store, collection, paths) if row.session_id}
    records = []
    for reading in readings:
        if reading.session:
            has_changed = stamps.get(entry_key(reading.entry), "").partition(":")[2] != reading.entry.stamp
            _reconcile(reading.session, reading.entry, stored.get(reading.session.id, {}), has_changed)
        elif entry_key(reading.entry) in stamps and not reading.problem:
            reading.problem = phrase(
                mark("{path} has been emptied. What was read from it before is kept."), path=reading.entry.path
            )
        its_labels = said[reading.session.id] if reading.session else Labels()
        basis = _Basis(inherited.get(entry_key(reading.entry), frozenset()), prices, its_labels, batch.check_syntax)
        records.append(_record(reading, basis, stamp_prefix, source_of(reading.entry.path, library_ref.locations)))
    with database.writing(library_ref.path, durable=False) as store:
        # Another process may have settled, forgotten or labelled some of these meanwhile.
        latest, forgotten = _inherited(store, collection, paths), forgetting.forgotten_ids(store)
        for record in records:
            if record.content and not forgotten.isdisjoint((record.content.session_id, record.content.parent_id)):
                forgetting.keep_out(store, [record.content.session_id])
                forgotten.add(record.content.session_id)
                record.content, record.title_offers = None, {}
        batches.write(store, collection, records)
        grades.expire_sessions(store, [key for key, now in labels.of_sessions(store, ids).items() if now != said[key]])
        for row in sessions.known(store, collection, paths) if latest or inherited else ():
            if latest.get(entry_key(row)) != inherited.get(entry_key(row)):
                retotal(store, row.row, latest.get(entry_key(row), ()), prices, stamp="")
        collections.set_settled(store, collection, False)
    return len(batch.entries), problems | {entry_key(each): str(each.problem) for each in records if each.problem}


def _inherited(store: Store, collection: int, paths: set[str]) -> dict[str, frozenset[str]]:
    return {entry_key(each): each.requests for each in sessions.inheritances(store, collection, paths)}


def _reconcile(
    session: Session, entry: SourceEntry, imported: dict[usage.UsageFile, list[Usage]], has_changed: bool
) -> None:
    """Compare a file with what was imported before, from it or from where the session used to be."""
    for (path, is_missing), stored in imported.items():
        if path == entry.path:
            restore_usage(session, entry.companions, stored)
            # In a file that has not changed, other keys mean only that a newer version reads it more truly.
            if has_changed and {each.request for each in stored} - {each.request for each in session.usage}:
                session.warnings.append(
                    phrase(mark("The log was cut short or rewritten. These figures are for it as it is now."))
                )
        elif is_missing:
            restore_usage(session, (), stored)
            if _tokens(stored) > _tokens(session.usage):  # so that the copy that is gone never outranks this one
                restore_usage(session, (), [structs.replace(each, companion=path) for each in stored])


def _tokens(records: Sequence[Usage]) -> int:
    return min(sum(record.tokens.total for record in records), sys.maxsize)


def _record(reading: Reading, basis: _Basis, stamp_prefix: str, source: str | None) -> batches.IndexRecord:
    entry, problem, content = reading.entry, reading.problem, None
    try:
        content = _content(reading, reading.session, basis) if reading.session else None
    except Exception as error:
        problem = unforeseen(entry, error)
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


def _content(reading: Reading, session: Session, basis: _Basis) -> batches.IndexedContent:
    from codeagent_eval.library.index.activity import pack_activity  # a scan that finds nothing new does without it

    _mark_asides(session)
    session.title = scrubbed_title(session)
    own, spend = priced_share(session, basis.inherited, basis.prices)
    summary = summarise(own, spend)
    grade_state, preview = grade_row(summary, own, spend, basis.labels, basis.check_syntax)
    # Between copies of equal length, the one that knows its prices and its cache use is fuller.
    is_listed_price = summary.cost_usd is not None and not summary.cost_is_estimate
    detail = is_listed_price + any(record.tokens.cache_read for record in session.usage)
    return batches.IndexedContent(
        session_id=session.id,
        parent_id=session.parent_id,
        summary=_json(summary),
        tokens=_tokens(session.usage),
        fullness=sessions.FULLNESS_PER_STEP * (len(session.messages) + summary.tool_calls) + detail,
        preview=preview,
        warnings=session.warnings,
        grade_state=grade_state,
        usage=session.usage,
        spend=spend_lines(own.usage, spend, summary.ended_at),
        activity=pack_activity(own, summary.ended_at),
        host_results=reading.host_results,
        title_anchors=reading.title_anchors,
    )


def _mark_asides(session: Session) -> None:
    """Stored with each request, since the totals are worked out again without the log."""
    linked = {step.request for step in session.steps}
    for record in session.usage:
        record.is_aside = not (record.request in linked or record.step_id or record.subagent)


def _json(value: Struct) -> str:
    return msgspec.json.encode(value).decode()
