"""Writes a batch of readings, with one prepared statement for each table."""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.session import Usage
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.store import activity, sessions, usage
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
    """What the library keeps of a session that was read."""

    session_id: str
    parent_id: str | None
    summary: str
    tokens: int
    fullness: int
    preview: str | None
    warnings: list[Words]
    grade_state: GradeState
    usage: list[Usage]
    spend: list[SpendLine]
    activity: Activity
    host_results: list[Evaluation]
    title_anchors: list[str]


class IndexRecord(Struct, kw_only=True):
    agent: str
    source: str | None
    path: str
    key: str
    stamp: str
    entry: str
    problem: Words | None
    title_offers: dict[str, str]
    content: IndexedContent | None
    """With `None`, what an earlier reading stored is left as it was."""


def write(store: Store, collection: int, records: list[IndexRecord]) -> None:
    """A row keeps its id, so that what hangs on it survives a new reading."""

    def state(record: IndexRecord) -> tuple[Any, ...]:
        return (
            collection,
            record.path,
            record.key,
            Presence.PRESENT,
            record.agent,
            record.source,
            record.stamp,
            record.entry,
            _json(record.problem),
            record.content is not None,
            True,
        )

    paths, holders = (
        {each.path for each in records},
        {(r.path, r.key): r.content.session_id for r in records if r.content},
    )
    for old in sessions.known(store, collection, paths):
        if old.session_id and holders.get((old.path, old.key), old.session_id) != old.session_id:
            sessions.retire(store, old.row)
    store.upsert_rows(_IDENTITY, _STATE, [state(each) for each in records if each.content is None])
    full = [
        (*state(each), c.session_id, c.summary, c.tokens, c.fullness, c.preview, _json(c.warnings), *c.grade_state)
        for each in records
        if (c := each.content)
    ]
    store.upsert_rows(_IDENTITY, [*_STATE, *_CONTENT, *STATE_COLUMNS], full)
    ids = {(each.path, each.key): each.row for each in sessions.known(store, collection, paths)}
    contents = {ids[each.path, each.key]: each.content for each in records if each.content}
    usage.replace_requests(store, {row: content.usage for row, content in contents.items()})
    usage.replace_spend(store, {row: content.spend for row, content in contents.items()})
    activity.replace(store, {row: content.activity for row, content in contents.items()})

    links: list[tuple[Any, ...]] = [(row, anchor, None) for row, c in contents.items() for anchor in c.title_anchors]
    links += [(ids[each.path, each.key], *offer) for each in records for offer in each.title_offers.items()]
    store.run(
        TitleLinkRow.delete().where(TitleLinkRow.session.in_(listed(ids[each.path, each.key] for each in records)))
    )
    store.insert_rows([TitleLinkRow.session, TitleLinkRow.anchor, TitleLinkRow.title], links)

    results = [(row, each.id, _json(each)) for row, c in contents.items() for each in c.host_results]
    store.insert_rows([HostEvaluationRow.session, HostEvaluationRow.id, HostEvaluationRow.data], results)


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
