"""Writes a batch of readings, with one prepared statement for each table."""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.places import Place
from codeagent_eval.core.model.request_records import RequestRecord
from codeagent_eval.core.model.session import Usage
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.store import activity, places, request_records, sessions, usage
from codeagent_eval.store.activity import Activity
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.grades import STATE_COLUMNS, GradeState
from codeagent_eval.store.models import HostEvaluationRow, Presence, SessionRow, TitleLinkRow
from codeagent_eval.store.usage import SpendLine

_IDENTITY = [SessionRow.collection, SessionRow.path, SessionRow.key]
_STATE = [
    SessionRow.presence,
    SessionRow.agent,
    SessionRow.source,
    SessionRow.stamp,
    SessionRow.entry,
    SessionRow.problem,
    SessionRow.uncopied,
    SessionRow.unredacted,
]
_CONTENT = [
    SessionRow.session_id,
    SessionRow.summary,
    SessionRow.tokens,
    SessionRow.fullness,
    SessionRow.preview,
    SessionRow.warnings,
]


class IndexedContent(Struct, kw_only=True):
    """Holds what the library keeps of a session that was read."""

    session_id: str
    parent_id: str | None
    summary: str = ""
    tokens: int
    fullness: int
    preview: str | None = None
    warnings: list[Words]
    grade_state: GradeState = GradeState()
    requests: list[RequestRecord] = []
    usage: list[Usage]
    spend: list[SpendLine]
    activity: Activity | None = None
    """This, the requests and the grade are left out for a session that has only been counted."""
    host_results: list[Evaluation]
    title_anchors: list[str]
    place: Place | None = None


class IndexRecord(Struct, kw_only=True):
    """Holds the result of reading one entry of a source, whether or not that held a session."""

    agent: str
    source: str | None
    path: str
    key: str
    stamp: str
    entry: str
    problem: Words | None
    title_offers: dict[str, str]
    content: IndexedContent | None
    """If this is `None`, what an earlier scan stored is left as it was."""


def write(store: Store, collection: int, records: list[IndexRecord]) -> None:
    """Stores the records. A row keeps its id when it is read again, so that the rows that refer to it survive."""
    paths = {record.path for record in records}
    _retire_replaced_sessions(store, sessions.known(store, collection, paths), records)
    _write_session_rows(store, collection, records)
    row_ids = {(known.path, known.key): known.row for known in sessions.known(store, collection, paths)}
    records_by_row = {row_ids[record.path, record.key]: record for record in records}
    contents = {row: record.content for row, record in records_by_row.items() if record.content}
    usage.replace_requests(store, {row: content.usage for row, content in contents.items()})
    usage.replace_spend(store, {row: content.spend for row, content in contents.items()})
    request_records.replace(store, {row: content.requests for row, content in contents.items()})
    activity.replace(store, {row: content.activity for row, content in contents.items() if content.activity})
    places.replace(store, collection, {row: content.place for row, content in contents.items()})
    _replace_title_links(store, records_by_row)
    results = [(row, result.id, _json(result)) for row, content in contents.items() for result in content.host_results]
    store.insert_rows([HostEvaluationRow.session, HostEvaluationRow.id, HostEvaluationRow.data], results)


def write_progress(
    store: Store, row: int, stamp: str, entry: str, summary: Summary, requests: list[Usage], spend: list[SpendLine]
) -> None:
    """Stores a live session's state. The stamp must have it read again, since that replaces any other grading due."""
    changes = {"stamp": stamp, "entry": entry, "summary": _json(summary), "due_at": None, "unchecked": False}
    store.run(SessionRow.update(**changes, uncopied=True, unredacted=True).where(SessionRow.id == row))
    usage.replace_requests(store, {row: requests})
    usage.replace_spend(store, {row: spend})


def _retire_replaced_sessions(store: Store, rows: list[sessions.KnownRow], records: list[IndexRecord]) -> None:
    """Sets aside each row whose file now holds another session."""
    new_ids = {(record.path, record.key): record.content.session_id for record in records if record.content}
    for old in rows:
        if old.session_id and new_ids.get((old.path, old.key), old.session_id) != old.session_id:
            sessions.retire(store, old.row)


def _write_session_rows(store: Store, collection: int, records: list[IndexRecord]) -> None:
    without_content = []
    with_content = []
    for record in records:
        if record.content is None:
            without_content.append(_state_values(collection, record))
        else:
            with_content.append(_state_values(collection, record) + _content_values(record.content))
    store.upsert_rows(_IDENTITY, _STATE, without_content)
    store.upsert_rows(_IDENTITY, [*_STATE, *_CONTENT, *STATE_COLUMNS], with_content)


def _state_values(collection: int, record: IndexRecord) -> tuple[Any, ...]:
    """Returns the values for `_IDENTITY` and `_STATE`."""
    identity = (collection, record.path, record.key)
    state = (Presence.PRESENT, record.agent, record.source, record.stamp, record.entry, _json(record.problem))
    is_uncopied = record.content is not None
    is_unredacted = True
    return (*identity, *state, is_uncopied, is_unredacted)


def _content_values(content: IndexedContent) -> tuple[Any, ...]:
    """Returns the values for `_CONTENT` and `STATE_COLUMNS`."""
    values = (content.session_id, content.summary, content.tokens, content.fullness, content.preview)
    return (*values, _json(content.warnings), *content.grade_state)


def _replace_title_links(store: Store, records_by_row: dict[int, IndexRecord]) -> None:
    links: list[tuple[int, str, str | None]] = []
    for row, record in records_by_row.items():
        if record.content:
            links += [(row, anchor, None) for anchor in record.content.title_anchors]
        links += [(row, anchor, title) for anchor, title in record.title_offers.items()]
    store.run(TitleLinkRow.delete().where(TitleLinkRow.session.in_(listed(records_by_row))))
    store.insert_rows([TitleLinkRow.session, TitleLinkRow.anchor, TitleLinkRow.title], links)


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
