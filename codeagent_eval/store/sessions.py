"""Queries on the indexed copies of sessions."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec
from peewee import chunked, fn

from codeagent_eval.core.phrases import Words
from codeagent_eval.core.session import Listing
from codeagent_eval.core.summary import Summary
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import Presence, SessionRow, TitleLinkRow

FULLNESS_PER_STEP = 3
_SUMMARY, _PROBLEM, _WARNINGS = (
    msgspec.json.Decoder(Summary),
    msgspec.json.Decoder[Words](Words),
    msgspec.json.Decoder(list[Words]),
)
_DESCRIBING = [SessionRow.summary, SessionRow.warnings, SessionRow.offered_title, SessionRow.presence]


class Known(NamedTuple):
    row: int
    agent: str
    path: str
    key: str
    stamp: str
    presence: int
    session_id: str | None
    problem: Words | None


class Preview(NamedTuple):
    analysis: str
    """As JSON."""
    warnings: list[str]


class Copy(NamedTuple):
    row: int
    entry: str
    is_present: bool
    inherited: frozenset[str]
    summary: Summary


class Inheritance(NamedTuple):
    row: int
    path: str
    key: str
    requests: frozenset[str]


def known(store: Store, collection: int, paths: Collection[str] | None = None) -> list[Known]:
    row = SessionRow
    query = row.select(row.id, row.agent, row.path, row.key, row.stamp, row.presence, row.session_id, row.problem)
    query = query.where(row.collection == collection, *([] if paths is None else [row.path.in_(listed(paths))]))
    return [
        Known._make((*found[:-1], _PROBLEM.decode(found[-1])) if found[-1] else found) for found in store.rows(query)
    ]


def path_holding(store: Store, collection: int, file: str) -> str | None:
    """The path of the session that `file` is, or is a companion of."""
    rows = SessionRow.select(SessionRow.path).where(SessionRow.collection == collection).limit(1)
    mentions = fn.instr(SessionRow.entry, msgspec.json.encode(file).decode()) > 0
    found = store.rows(rows.where(SessionRow.path == file)) or store.rows(rows.where(mentions))
    return found[0][0] if found else None


def set_presence(store: Store, rows: Sequence[int], presence: Presence) -> None:
    for some in chunked(rows, 500):
        store.run(SessionRow.update(presence=presence).where(SessionRow.id.in_(some)))


def retire(store: Store, row: int) -> None:
    """Its file now holds another session. It stays as a removed one does, unless it was only a first prompt."""
    had_begun = (SessionRow.tokens > 0) | (SessionRow.fullness >= 2 * FULLNESS_PER_STEP)
    store.run(
        SessionRow.update(key=f"replaced {row}", presence=Presence.MISSING).where(SessionRow.id == row, had_begun)
    )


def summary_at(store: Store, row: int) -> Summary | None:
    ((data,),) = store.rows(SessionRow.select(SessionRow.summary).where(SessionRow.id == row))
    return _SUMMARY.decode(data) if data else None


def rows_of(store: Store, session_id: str) -> list[int]:
    """In every collection."""
    return [row for (row,) in store.rows(SessionRow.select(SessionRow.id).where(SessionRow.session_id == session_id))]


def set_summary(store: Store, row: int, summary: Summary) -> None:
    store.run(SessionRow.update(summary=msgspec.json.encode(summary).decode()).where(SessionRow.id == row))


def set_totals(store: Store, row: int, summary: Summary, inherited: Collection[str], stamp: str) -> None:
    data, requests = (msgspec.json.encode(value).decode() for value in (summary, sorted(inherited)))
    store.run(SessionRow.update(summary=data, inherited=requests, stamp=stamp).where(SessionRow.id == row))


def summaries(store: Store, collection: int) -> dict[int, Summary]:
    """Each session's fullest copy, by row."""
    found = _fullest(store, collection, [SessionRow.id, *_DESCRIBING])
    return {row: _summary(*describing) for row, *describing in found.values()}


def stamped_summaries(store: Store, collection: int) -> dict[int, tuple[str, Summary]]:
    """The same, each with the stamp of its last reading."""
    found = _fullest(store, collection, [SessionRow.id, SessionRow.stamp, *_DESCRIBING])
    return {row: (stamp, _summary(*describing)) for row, stamp, *describing in found.values()}


def fullest_rows(store: Store, collection: int) -> dict[int, tuple[int, str]]:
    """The fullness and session id of each row that is listed."""
    found = _fullest(store, collection, [SessionRow.id, SessionRow.fullness])
    return {row: (fullness, session_id) for session_id, (row, fullness) in found.items()}


def versions(store: Store, collection: int) -> dict[str, str]:
    """By session id, a text that changes whenever the session's content, title or presence does."""
    found = _fullest(
        store, collection, [SessionRow.id, SessionRow.stamp, SessionRow.offered_title, SessionRow.presence]
    )
    return {session_id: repr(values) for session_id, values in found.items()}


def counted(store: Store, collection: int, rows: Collection[int]) -> dict[int, tuple[str, str | None]]:
    """The id and project of those of `rows` that the totals count. Quicker than reading their summaries."""
    holders = SessionRow.alias()
    named = SessionRow.session_id.in_(holders.select(holders.session_id).where(holders.id.in_(listed(rows))))
    fields = [fn.json_extract(SessionRow.summary, path) for path in ("$.listing", "$.project")]
    found = _fullest(store, collection, [SessionRow.id, SessionRow.presence, *fields], named)
    return {
        row: (session_id, project)
        for session_id, (row, presence, listing, project) in found.items()
        if row in rows and presence != Presence.DELETED and listing != Listing.DELETED
    }


def active_after(store: Store, collection: int, moment: int) -> dict[int, Summary]:
    """As `summaries`, for the sessions that changed after `moment`."""
    copies = SessionRow.alias()
    changed = copies.select(copies.session_id).where(fn.json_extract(copies.summary, "$.updatedAt") > moment)
    found = _fullest(store, collection, [SessionRow.id, *_DESCRIBING], SessionRow.session_id.in_(changed))
    return {row: _summary(*describing) for row, *describing in found.values()}


def fullest_copies(store: Store, collection: int, session_ids: Sequence[str]) -> dict[str, Copy]:
    columns = [SessionRow.id, SessionRow.entry, SessionRow.inherited, *_DESCRIBING]
    found: dict[str, tuple[Any, ...]] = {}
    for some in chunked(session_ids, 500):
        found |= _fullest(store, collection, columns, SessionRow.session_id.in_(some))
    return {
        session_id: Copy(
            row,
            entry,
            describing[-1] == Presence.PRESENT,
            frozenset(msgspec.json.decode(inherited)),
            _summary(*describing),
        )
        for session_id, (row, entry, inherited, *describing) in found.items()
    }


def preview(store: Store, collection: int, session_id: str) -> Preview | None:
    columns = [SessionRow.preview, SessionRow.presence, SessionRow.warnings]
    found = _fullest(store, collection, columns, SessionRow.session_id == session_id).get(session_id)
    return Preview(found[0], _worded(found[2])) if found and found[0] and found[1] == Presence.PRESENT else None


def inheritances(store: Store, collection: int, paths: Collection[str] | None = None) -> list[Inheritance]:
    """The inherited requests of each row that has any."""
    query = SessionRow.select(SessionRow.id, SessionRow.path, SessionRow.key, SessionRow.inherited)
    query = query.where(SessionRow.collection == collection, SessionRow.inherited != "[]")
    found = store.rows(query if paths is None else query.where(SessionRow.path.in_(listed(paths))))
    return [Inheritance(row, path, key, frozenset(msgspec.json.decode(data))) for row, path, key, data in found]


def apply_title_offers(store: Store, collection: int) -> None:
    anchor, offer, offerer = TitleLinkRow.alias(), TitleLinkRow.alias(), SessionRow.alias()
    latest_offer = (
        anchor.select(offer.title)
        .join(offer, on=offer.anchor == anchor.anchor)
        .join(offerer, on=offerer.id == offer.session)
        .where(anchor.session == SessionRow.id, anchor.title.is_null(), offer.title.is_null(False))
        .where(offerer.collection == collection)
        .order_by(offer.id.desc())
        .limit(1)
    )
    differs = fn.coalesce(SessionRow.offered_title, "") != fn.coalesce(latest_offer, "")
    store.run(SessionRow.update(offered_title=latest_offer).where(SessionRow.collection == collection, differs))


def _fullest(store: Store, collection: int, columns: list[Any], *conditions: Any) -> dict[str, tuple[Any, ...]]:
    """By session id. Where the sources hold a session twice, the fuller copy wins.

    Tokens decide first, since they only grow, while a rewind shortens the conversation.
    """
    ranking = (fn.coalesce(SessionRow.tokens, 0), 0 - SessionRow.presence, SessionRow.fullness, SessionRow.id)
    query = SessionRow.select(SessionRow.session_id, *ranking, *columns).where(
        SessionRow.collection + 0 == collection,  # `+ 0` keeps SQLite off the index by path, which is the slow way
        SessionRow.presence != Presence.EXCLUDED,
        SessionRow.summary.is_null(False),
        *conditions,
    )
    # Ranked here: most sessions have one copy, and SQLite would sort every summary to find that out.
    best: dict[str, tuple[Any, ...]] = {}
    start = 1 + len(ranking)
    for found in store.rows(query):
        if found[0] not in best or found[1:start] > best[found[0]][1:start]:
            best[found[0]] = found
    return {session_id: found[start:] for session_id, found in best.items()}


def _worded(warnings: str | None) -> list[str]:
    return list(map(str, _WARNINGS.decode(warnings))) if warnings else []


def _summary(data: str, warnings: str | None, offered_title: str | None, presence: int) -> Summary:
    summary = _SUMMARY.decode(data)
    summary.title = offered_title or summary.title
    if warnings:
        summary.warnings = tuple(_worded(warnings))
    if presence == Presence.DELETED:
        summary.listing = Listing.DELETED
    return summary
