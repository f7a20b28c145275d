"""Reads and writes the agents' model requests, and their sums."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from msgspec import structs
from peewee import SQL, fn

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.store.database import Store, listed, named
from codeagent_eval.store.models import Presence, SessionRow, SpendRow, UsageRow

QUARTER_HOUR_MS = 900_000
# A provider's id has a long random part. A gateway may give a short one, such as `msg_1`, to unrelated requests.
_LONGEST_PLACEHOLDER = 12
_DETAILS: tuple[str, ...] = ("request", "model", "provider", "timestamp", "cache_write_1h", "companion", "is_aside")
_DETAILS += ("tier", "region", "searches", "logged_cost")
_FIELDS = [getattr(UsageRow, name) for name in (*_DETAILS, *Tokens.__struct_fields__)]
_details_of = attrgetter(*_DETAILS)


class SpendLine(NamedTuple):
    """Sums what one session spent on one model in a quarter of an hour, which fits every time zone's days."""

    start: int | None
    model: str | None
    requests: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float | None
    saved: float
    dearest: float
    """This is the highest cost of one step's request. It has the name of its column."""
    is_estimate: bool


class UsageFile(NamedTuple):
    """Names a file from which requests were imported."""

    path: str
    is_missing: bool


_SPEND_FIELDS = [getattr(SpendRow, name) for name in ("session", *SpendLine._fields)]


def replace_requests(store: Store, by_row: Mapping[int, Sequence[Usage]]) -> None:
    """Makes these the rows' requests. It writes only the differences, since a session that grows keeps nearly all."""
    values = [
        (row, *_details_of(request), *structs.astuple(request.tokens))
        for row, requests in by_row.items()
        for request in requests
    ]
    columns = [UsageRow.session, *_FIELDS]
    if stored := set(store.rows(UsageRow.select(*columns).where(UsageRow.session.in_(listed(by_row))))):
        outdated: dict[int, list[str]] = defaultdict(list)
        for row, request, *_ in stored.difference(values):
            outdated[row].append(request)
        for row, keys in outdated.items():
            store.run(UsageRow.delete().where(UsageRow.session == row, UsageRow.request.in_(listed(keys))))
        values = [each for each in values if each not in stored]
    # Binding `None` is slow, and most sessions use none of these columns.
    used = [n for n, column in enumerate(columns) if not column.null or any(each[n] is not None for each in values)]
    store.insert_rows([columns[n] for n in used], list(map(itemgetter(*used), values)))


def request_keys(store: Store, row: int) -> set[str]:
    return {request for (request,) in store.rows(UsageRow.select(UsageRow.request).where(UsageRow.session == row))}


def replace_spend(store: Store, by_row: Mapping[int, Sequence[SpendLine]]) -> None:
    store.run(SpendRow.delete().where(SpendRow.session.in_(listed(by_row))))
    store.insert_rows(_SPEND_FIELDS, [(row, *line) for row, lines in by_row.items() for line in lines])


def spend_values(store: Store, rows: Collection[int]) -> list[tuple[Any, ...]]:
    """Returns tuples that hold the session's row and then the fields of a `SpendLine`."""
    return store.rows(SpendRow.select(*_SPEND_FIELDS).where(SpendRow.session.in_(listed(rows))))


def of_session(store: Store, row: int) -> list[Usage]:
    return [_usage(found) for found in store.rows(UsageRow.select(*_FIELDS).where(UsageRow.session == row))]


def of_companions(store: Store, row: int) -> list[Usage]:
    """Returns the row's requests that came from other files than its own, such as those of sub-agents."""
    return list(map(_usage, store.repeat(_companions_query, row=row)))


def _companions_query() -> Any:
    return UsageRow.select(*_FIELDS).where(UsageRow.session == named("row"), SQL("companion IS NOT NULL"))


def imported(store: Store, collection: int, session_ids: Collection[str]) -> dict[str, dict[UsageFile, list[Usage]]]:
    """Returns the stored requests of these sessions by file, leaving out files that hold many sessions."""
    query = (
        UsageRow.select(SessionRow.session_id, SessionRow.path, SessionRow.presence, *_FIELDS)
        .join(SessionRow, on=UsageRow.session == SessionRow.id)
        .where(
            SessionRow.collection + 0 == collection,
            SessionRow.session_id.in_(listed(session_ids)),
            SessionRow.key == "",
        )
    )
    found: dict[str, dict[UsageFile, list[Usage]]] = defaultdict(lambda: defaultdict(list))
    for session_id, path, presence, *values in store.rows(query):
        found[session_id][UsageFile(path, presence == Presence.MISSING)].append(_usage(values))
    return found


def shared_requests(store: Store) -> dict[str, list[int]]:
    """Returns, for each request that is stored more than once, the session rows that hold it."""
    query = (
        UsageRow.select(UsageRow.request, fn.group_concat(UsageRow.session))
        .group_by(UsageRow.request)
        .having(fn.count(1) > 1)
    )
    shared = {request: [int(row) for row in rows.split(",")] for request, rows in store.rows(query)}
    for request in shared:
        if len(request) <= _LONGEST_PLACEHOLDER:
            shared[request] = _rows_with_true_copies(store, request)
    return shared


def _rows_with_true_copies(store: Store, request: str) -> list[int]:
    """Returns the rows whose request of this key has the time or the tokens of another row's."""
    columns = [UsageRow.session, UsageRow.timestamp, UsageRow.input, UsageRow.output, UsageRow.cache_read]
    found = store.rows(UsageRow.select(*columns).where(UsageRow.request == request))
    times = Counter(values[1] for values in found)
    tokens = Counter(values[2:] for values in found)
    return [values[0] for values in found if times[values[1]] > 1 or tokens[values[2:]] > 1]


def _usage(values: Sequence[Any]) -> Usage:
    record = Usage(**dict(zip(_DETAILS, values, strict=False)), tokens=Tokens(*values[len(_DETAILS) :]))
    record.is_aside = bool(record.is_aside)  # SQLite gives a number, which a kept transcript could not read back
    return record
