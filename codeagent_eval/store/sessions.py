"""Queries on the indexed copies of sessions."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec
from peewee import chunked

from codeagent_eval.core.summary import Summary
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import Presence, SessionRow, TitleLinkRow

_SUMMARY = msgspec.json.Decoder(Summary)


class Known(NamedTuple):
    row: int
    agent: str
    path: str
    key: str
    stamp: str
    presence: int
    problem: str | None


class Copy(NamedTuple):
    summary: Summary
    entry: str
    presence: int
    inherited: frozenset[str]


class Inheritance(NamedTuple):
    row: int
    path: str
    key: str
    requests: frozenset[str]


def known(store: Store, collection: int) -> list[Known]:
    row = SessionRow
    query = row.select(row.id, row.agent, row.path, row.key, row.stamp, row.presence, row.problem)
    return [Known(*found) for found in store.rows(query.where(row.collection == collection))]


def upsert(store: Store, collection: int, path: str, key: str, **values: Any) -> int:
    """Returns the row's id, which is stable, so that what hangs on it survives a new reading."""
    query = SessionRow.insert(collection=collection, path=path, key=key, presence=Presence.PRESENT, **values)
    updated = [getattr(SessionRow, name) for name in ("presence", *values)]
    identity = [SessionRow.collection, SessionRow.path, SessionRow.key]
    return int(store.rows(query.on_conflict(conflict_target=identity, preserve=updated).returning(SessionRow.id))[0][0])


def set_presence(store: Store, rows: Sequence[int], presence: Presence | None) -> None:
    """`None` deletes the rows."""
    query = SessionRow.delete() if presence is None else SessionRow.update(presence=presence)
    for some in chunked(rows, 500):
        store.run(query.where(SessionRow.id.in_(some)))


def summary_at(store: Store, row: int) -> Summary | None:
    ((data,),) = store.rows(SessionRow.select(SessionRow.summary).where(SessionRow.id == row))
    return _SUMMARY.decode(data) if data else None


def set_totals(store: Store, row: int, summary: Summary, inherited: Collection[str], stamp: str) -> None:
    data, requests = (msgspec.json.encode(value).decode() for value in (summary, sorted(inherited)))
    store.run(SessionRow.update(summary=data, inherited=requests, stamp=stamp).where(SessionRow.id == row))


def summaries(store: Store, collection: int) -> list[Summary]:
    found = _fullest(store, collection, [SessionRow.summary, SessionRow.offered_title])
    return [_summary(data, title) for data, title in found.values()]


def fullest_rows(store: Store, collection: int) -> dict[int, tuple[int, str]]:
    """The fullness and session id of each row that is listed."""
    found = _fullest(store, collection, [SessionRow.id, SessionRow.fullness])
    return {row: (fullness, session_id) for session_id, (row, fullness) in found.items()}


def fullest_copy(store: Store, collection: int, session_id: str) -> Copy | None:
    columns = [
        SessionRow.summary,
        SessionRow.offered_title,
        SessionRow.entry,
        SessionRow.presence,
        SessionRow.inherited,
    ]
    found = _fullest(store, collection, columns, SessionRow.session_id == session_id).get(session_id)
    if found is None:
        return None
    data, title, entry, presence, inherited = found
    return Copy(_summary(data, title), entry, presence, frozenset(msgspec.json.decode(inherited)))


def preview(store: Store, collection: int, session_id: str) -> str | None:
    columns = [SessionRow.preview, SessionRow.presence]
    found = _fullest(store, collection, columns, SessionRow.session_id == session_id).get(session_id)
    return found[0] if found and found[1] == Presence.PRESENT else None


def inheritances(store: Store, collection: int) -> list[Inheritance]:
    """The inherited requests of each row that has any."""
    query = SessionRow.select(SessionRow.id, SessionRow.path, SessionRow.key, SessionRow.inherited)
    found = store.rows(query.where(SessionRow.collection == collection, SessionRow.inherited != "[]"))
    return [Inheritance(row, path, key, frozenset(msgspec.json.decode(data))) for row, path, key, data in found]


def replace_title_links(store: Store, row: int, anchors: list[str], offers: dict[str, str]) -> None:
    store.run(TitleLinkRow.delete().where(TitleLinkRow.session == row))
    links: list[tuple[Any, ...]] = [(row, anchor, None) for anchor in anchors]
    links += [(row, anchor, title) for anchor, title in offers.items()]
    store.insert_rows([TitleLinkRow.session, TitleLinkRow.anchor, TitleLinkRow.title], links)


def apply_title_offers(store: Store, collection: int) -> None:
    anchor, offer, offerer = TitleLinkRow.alias(), TitleLinkRow.alias(), SessionRow.alias()
    latest_offer = (
        anchor.select(offer.title)
        .join(offer, on=offer.anchor == anchor.anchor)
        .join(offerer, on=offerer.id == offer.session)
        .where(anchor.session == SessionRow.id, anchor.title.is_null(), offer.title.is_null(False))
        .where(offerer.collection == collection)
        .order_by(anchor.id.desc())
        .limit(1)
    )
    store.run(SessionRow.update(offered_title=latest_offer).where(SessionRow.collection == collection))


def _fullest(store: Store, collection: int, columns: list[Any], *conditions: Any) -> dict[str, tuple[Any, ...]]:
    """By session id. Where the sources hold a session twice, the fuller copy wins.

    Tokens decide first, since they only grow, while a rewind shortens the conversation.
    """
    query = (
        SessionRow.select(SessionRow.session_id, *columns)
        .where(SessionRow.collection == collection, SessionRow.presence != Presence.EXCLUDED, *conditions)
        .where(SessionRow.summary.is_null(False))
        .order_by(SessionRow.tokens, SessionRow.presence.desc(), SessionRow.fullness, SessionRow.path.desc())
    )
    return {found[0]: found[1:] for found in store.rows(query)}


def _summary(data: str, offered_title: str | None) -> Summary:
    summary = _SUMMARY.decode(data)
    summary.title = offered_title or summary.title
    return summary
