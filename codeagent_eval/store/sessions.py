"""Reads and writes the index of sessions. One session has several rows if several files hold it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec
from peewee import Case, chunked, fn

from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.store.database import Store, as_list, listed, named, named_list
from codeagent_eval.store.models import PlaceRow, Presence, SessionFactsRow, SessionRow, TitleLinkRow, TranscriptRow

FULLNESS_PER_STEP = 3
_SUMMARY = msgspec.json.Decoder(Summary)
_PROBLEM = msgspec.json.Decoder[Words](Words)
_WARNINGS = msgspec.json.Decoder(list[Words])
_REQUESTS = msgspec.json.Decoder(list[str])
DAMAGE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""These are the errors that decoding a damaged value can raise."""
# A session that was deleted in the agent must not come back through the row of a database that has moved.
_PRESENCE_RANKS = {Presence.PRESENT: 2, Presence.DELETED: 1, Presence.MISSING: 0}


def as_bytes(column: Any) -> Any:
    """Selects a text without decoding it, since one that is not UTF-8 would fail the whole query."""
    return column.cast("BLOB")


def _summary_field(table: Any, name: str) -> Any:
    return fn.iif(fn.json_valid(table.summary), fn.json_extract(table.summary, f"$.{name}"), None)


def _of_place(column: Any) -> Any:
    return PlaceRow.select(column).where(PlaceRow.session == SessionRow.id)


_IS_LOST = fn.iif(
    (SessionRow.presence == Presence.PRESENT) & SessionRow.problem.is_null(),
    False,
    SessionRow.session_id.not_in(TranscriptRow.select(TranscriptRow.session_id)),
)
_DESCRIBING = [
    SessionRow.session_id,
    as_bytes(SessionRow.summary),
    as_bytes(SessionRow.warnings),
    SessionRow.offered_title,
    _of_place(PlaceRow.repository),
    _of_place(PlaceRow.name),
    _IS_LOST,
    SessionRow.presence,
]


class KnownRow(NamedTuple):
    """Holds what a scan compares with the sources, to tell whether a row must be read again."""

    row: int
    agent: str
    path: str
    key: str
    stamp: str
    presence: int
    session_id: str | None
    source: str | None
    problem: Words | None


class Preview(NamedTuple):
    analysis: bytes
    """This is JSON."""
    warnings: list[str]


class IndexedSession(NamedTuple):
    """Holds a session's summary, and where to find its log."""

    row: int
    entry: bytes
    is_present: bool
    inherited: frozenset[str]
    summary: Summary


class Whereabouts(NamedTuple):
    """Holds what tells whether a session must be matched with its repository again."""

    session_id: str
    stamp: str
    repository: str | None
    project: str | None
    ended_at: int | None
    fate: str | None


class Inheritance(NamedTuple):
    """Lists the requests that a fork copied from its parent, and so does not pay for."""

    row: int
    path: str
    key: str
    requests: frozenset[str]


def known(store: Store, collection: int, paths: Collection[str] | None = None) -> list[KnownRow]:
    query = _all_known if paths is None else _known_at_paths
    rows = store.repeat(query, collection=collection, paths=as_list(paths or ()))
    return [KnownRow._make((*found[:-1], _problem(found[-1])) if found[-1] else found) for found in rows]


def _all_known() -> Any:
    row = SessionRow
    columns = [row.id, row.agent, row.path, row.key, row.stamp, row.presence, row.session_id, row.source]
    return row.select(*columns, as_bytes(row.problem)).where(row.collection == named("collection"))


def _known_at_paths() -> Any:
    return _all_known().where(SessionRow.path.in_(named_list("paths")))


def path_holding(store: Store, collection: int, file: str) -> str | None:
    """Returns the path of the session that `file` is, or is a companion of."""
    rows = SessionRow.select(SessionRow.path).where(SessionRow.collection == collection).limit(1)
    mentions = fn.instr(SessionRow.entry, msgspec.json.encode(file).decode()) > 0
    found = store.rows(rows.where(SessionRow.path == file)) or store.rows(rows.where(mentions))
    return found[0][0] if found else None


def set_presence(store: Store, rows: Sequence[int], presence: Presence) -> None:
    for some in chunked(rows, 500):
        store.run(SessionRow.update(presence=presence, unredacted=True).where(SessionRow.id.in_(some)))


def set_source(store: Store, rows: Sequence[int], source: str) -> None:
    store.run(SessionRow.update(source=source).where(SessionRow.id.in_(listed(rows))))


def retire(store: Store, row: int) -> None:
    """Sets aside a row whose file now holds another session. It stays listed, unless it was only a first prompt."""
    had_begun = (SessionRow.tokens > 0) | (SessionRow.fullness >= 2 * FULLNESS_PER_STEP)
    store.run(
        SessionRow.update(key=f"replaced {row}", presence=Presence.MISSING).where(SessionRow.id == row, had_begun)
    )


def summary_at(store: Store, row: int) -> Summary | None:
    """Returns `None` if the row has no summary, or a damaged one."""
    ((data,),) = store.rows(SessionRow.select(as_bytes(SessionRow.summary)).where(SessionRow.id == row))
    try:
        return _SUMMARY.decode(data) if data else None
    except DAMAGE:
        return None


def family_tree(store: Store) -> list[tuple[str, str | None]]:
    """Returns the id and the parent's id of each session in any collection, even if its source is not in use."""
    query = SessionRow.select(SessionRow.session_id, _summary_field(SessionRow, "parentId"))
    return store.rows(query.where(SessionRow.session_id.is_null(False)).distinct())


def rows_of(store: Store, session_id: str) -> list[int]:
    """Returns the session's rows in every collection."""
    return [row for (row,) in store.rows(SessionRow.select(SessionRow.id).where(SessionRow.session_id == session_id))]


def still_known(store: Store, session_ids: Collection[str]) -> set[str]:
    """Returns those of the sessions that have a row in any collection."""
    return {
        session_id for (session_id,) in store.rows(SessionRow.select(SessionRow.session_id).where(*_among(session_ids)))
    }


def set_summary(store: Store, row: int, summary: Summary) -> None:
    store.run(SessionRow.update(summary=msgspec.json.encode(summary).decode()).where(SessionRow.id == row))


def set_totals(store: Store, row: int, summary: Summary, inherited: Collection[str], stamp: str) -> None:
    data = msgspec.json.encode(summary).decode()
    requests = msgspec.json.encode(sorted(inherited)).decode()
    store.run(SessionRow.update(summary=data, inherited=requests, stamp=stamp).where(SessionRow.id == row))


def summaries(store: Store, collection: int) -> dict[int, Summary]:
    """Returns the summary of each session's fullest copy, by row."""
    found = _fullest(store, collection, [SessionRow.id, *_DESCRIBING])
    return {row: _summary(*describing) for row, *describing in found.values()}


def stamped_summaries(store: Store, collection: int) -> dict[int, tuple[str, Summary]]:
    """Returns what `summaries` does, each with the stamp of its last reading."""
    found = _fullest(store, collection, [SessionRow.id, SessionRow.stamp, *_DESCRIBING])
    return {row: (stamp, _summary(*describing)) for row, stamp, *describing in found.values()}


def fullest_rows(store: Store, collection: int) -> dict[int, tuple[int, str]]:
    """Returns the fullness and session id of each row that is listed."""
    found = _fullest(store, collection, [SessionRow.id, SessionRow.fullness])
    return {row: (fullness, session_id) for session_id, (row, fullness) in found.items()}


def outranked_rows(store: Store, collection: int) -> list[int]:
    """Returns the rows that are not listed because another row holds a fuller copy of their session."""
    row = SessionRow
    is_here = row.collection + 0 == collection
    repeated = row.select(row.session_id).where(is_here).group_by(row.session_id).having(fn.count(row.id) > 1)
    holders = store.rows(row.select(row.id, row.session_id).where(is_here, row.session_id.in_(repeated)))
    is_repeated = row.session_id.in_(listed({session_id for _, session_id in holders}))
    fullest = _fullest(store, collection, [row.id], is_repeated)
    return [number for number, session_id in holders if fullest.get(session_id) != (number,)]


def counted_rows(store: Store, collection: int) -> dict[int, bool]:
    """Returns the row of each session that the totals count, with whether its log lacks tokens."""
    facts = SessionFactsRow
    query = facts.select(facts.session, facts.lacks_tokens).where(facts.collection == collection, facts.is_counted)
    return dict(store.rows(query.where(facts.session.not_in(listed(outranked_rows(store, collection))))))


def agents(store: Store, rows: Collection[int]) -> dict[int, str | None]:
    """Returns each row's `Summary.agent`, without decoding the summaries."""
    return _by_row(store, rows, _summary_field(SessionRow, "agent"))


def project_paths(store: Store, rows: Collection[int]) -> dict[int, str | None]:
    """Returns each row's `Summary.project_path`, without decoding the summaries."""
    repository = fn.nullif(_of_place(PlaceRow.repository), "")
    return _by_row(store, rows, fn.coalesce(repository, _summary_field(SessionRow, "project")))


def _by_row(store: Store, rows: Collection[int], value: Any) -> dict[int, Any]:
    return dict(store.rows(SessionRow.select(SessionRow.id, value).where(SessionRow.id.in_(listed(rows)))))


def versions(store: Store, collection: int, session_ids: Collection[str] | None = None) -> dict[str, str]:
    """Returns, by session id, a text that changes whenever the session's content, title or presence does."""
    columns = [SessionRow.id, SessionRow.stamp, SessionRow.offered_title, SessionRow.presence]
    found = _fullest(store, collection, columns, *_among(session_ids))
    return {session_id: repr(values) for session_id, values in found.items()}


def counted(store: Store, collection: int, rows: Collection[int]) -> dict[int, tuple[str, str | None, str | None]]:
    """Returns the id, folder and repository of those `rows` that the totals count, without decoding summaries."""
    holders = SessionRow.alias()
    named = SessionRow.session_id.in_(holders.select(holders.session_id).where(holders.id.in_(listed(rows))))
    fields = [_summary_field(SessionRow, name) for name in ("listing", "project")]
    found = _fullest(
        store, collection, [SessionRow.id, SessionRow.presence, *fields, _of_place(PlaceRow.repository)], named
    )
    return {
        row: (session_id, project, repository)
        for session_id, (row, presence, listing, project, repository) in found.items()
        if row in rows and presence != Presence.DELETED and listing != Listing.DELETED
    }


def whereabouts(store: Store, collection: int, session_ids: Collection[str] | None = None) -> list[Whereabouts]:
    fields = [_summary_field(SessionRow, name) for name in ("project", "endedAt", "fate")]
    found = _fullest(
        store, collection, [SessionRow.stamp, _of_place(PlaceRow.repository), *fields], *_among(session_ids)
    )
    return [Whereabouts(session_id, *values) for session_id, values in found.items()]


def active_after(store: Store, collection: int, moment: int) -> dict[int, Summary]:
    """Returns what `summaries` does, but only for the sessions that changed after `moment`."""
    copies = SessionRow.alias()
    changed = copies.select(copies.session_id).where(_summary_field(copies, "updatedAt") > moment)
    found = _fullest(store, collection, [SessionRow.id, *_DESCRIBING], SessionRow.session_id.in_(changed))
    return {row: _summary(*describing) for row, *describing in found.values()}


def entries(store: Store, collection: int, session_ids: Collection[str]) -> dict[str, bytes]:
    """Returns the entry of each session's fullest copy, as JSON."""
    found = _fullest(store, collection, [as_bytes(SessionRow.entry)], *_among(session_ids))
    return {session_id: entry for session_id, (entry,) in found.items()}


def fullest_copies(store: Store, collection: int, session_ids: Sequence[str]) -> dict[str, IndexedSession]:
    columns = [SessionRow.id, as_bytes(SessionRow.entry), as_bytes(SessionRow.inherited), *_DESCRIBING]
    found: dict[str, tuple[Any, ...]] = {}
    for some in chunked(session_ids, 500):
        found |= _fullest(store, collection, columns, SessionRow.session_id.in_(some))
    return {
        session_id: IndexedSession(
            row,
            entry,
            describing[-1] == Presence.PRESENT,
            _requests(inherited),
            _summary(*describing),
        )
        for session_id, (row, entry, inherited, *describing) in found.items()
    }


def preview(store: Store, collection: int, session_id: str) -> Preview | None:
    columns = [as_bytes(SessionRow.preview), SessionRow.presence, as_bytes(SessionRow.warnings)]
    found = _fullest(store, collection, columns, SessionRow.session_id == session_id).get(session_id)
    return Preview(found[0], _worded(found[2])) if found and found[0] and found[1] == Presence.PRESENT else None


def inheritances(store: Store, collection: int, paths: Collection[str] | None = None) -> list[Inheritance]:
    """Returns the inherited requests of each row that has any."""
    query = _all_inheritances if paths is None else _inheritances_at_paths
    found = store.repeat(query, collection=collection, nothing="[]", paths=as_list(paths or ()))
    return [Inheritance(row, path, key, _requests(data)) for row, path, key, data in found]


def _all_inheritances() -> Any:
    query = SessionRow.select(SessionRow.id, SessionRow.path, SessionRow.key, as_bytes(SessionRow.inherited))
    return query.where(SessionRow.collection == named("collection"), SessionRow.inherited != named("nothing"))


def _inheritances_at_paths() -> Any:
    return _all_inheritances().where(SessionRow.path.in_(named_list("paths")))


def apply_title_offers(store: Store, collection: int) -> None:
    """Gives each session the latest title that another file has offered it."""
    anchor = TitleLinkRow.alias()
    offer = TitleLinkRow.alias()
    offerer = SessionRow.alias()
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


def _among(session_ids: Collection[str] | None) -> list[Any]:
    return [] if session_ids is None else [SessionRow.session_id.in_(listed(session_ids))]


def _fullest(store: Store, collection: int, columns: list[Any], *conditions: Any) -> dict[str, tuple[Any, ...]]:
    """Returns the columns by session id. Where the sources hold a session twice, the fuller copy wins.

    Tokens decide first, since they only grow, while a rewind shortens the conversation.
    """
    presence_rank = Case(SessionRow.presence, list(_PRESENCE_RANKS.items()))
    ranking = (fn.coalesce(SessionRow.tokens, 0), presence_rank, SessionRow.fullness, SessionRow.id)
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


def placeholder(session_id: str) -> Summary:
    """Returns what is listed in place of a summary that is damaged."""
    agent, _, native_id = session_id.partition(":")
    return Summary(id=session_id, native_id=native_id, agent=agent, path="", title="")


def _problem(data: bytes) -> Words | None:
    try:
        return _PROBLEM.decode(data)
    except DAMAGE:
        return None


def _requests(data: bytes) -> frozenset[str]:
    try:
        return frozenset(_REQUESTS.decode(data))
    except DAMAGE:
        return frozenset()


def _worded(warnings: bytes | None) -> list[str]:
    try:
        return list(map(str, _WARNINGS.decode(warnings))) if warnings else []
    except DAMAGE:
        return []


def _summary(
    session_id: str,
    data: bytes,
    warnings: bytes | None,
    offered_title: str | None,
    repository: str | None,
    project_label: str | None,
    is_lost: int,
    presence: int,
) -> Summary:
    try:
        summary = _SUMMARY.decode(data)
    except DAMAGE:
        summary = placeholder(session_id)
        summary.warnings = (tr("Its stored summary is damaged. The next scan repairs it."),)
    summary.title = offered_title or summary.title
    summary.repository = repository
    summary.project_label = project_label
    summary.transcript_lost = bool(is_lost)
    if warnings:
        summary.warnings += tuple(_worded(warnings))
    if presence == Presence.DELETED:
        summary.listing = Listing.DELETED
    return summary
