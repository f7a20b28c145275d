"""Queries on model requests."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from msgspec import structs
from peewee import fn

from codeagent_eval.core.session import Tokens, Usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import SessionRow, UsageRow

_DETAILS = ("request", "model", "provider", "timestamp", "cache_write_1h", "companion")
_FIELDS = [getattr(UsageRow, name) for name in (*_DETAILS, *Tokens.__struct_fields__)]
_details_of = attrgetter(*_DETAILS)


def replace(store: Store, row: int, records: list[Usage]) -> None:
    store.run(UsageRow.delete().where(UsageRow.session == row))
    values = [(row, *_details_of(each), *structs.astuple(each.tokens)) for each in records]
    store.insert_rows([UsageRow.session, *_FIELDS], values)


def of_session(store: Store, row: int) -> list[Usage]:
    return [_usage(found) for found in store.rows(UsageRow.select(*_FIELDS).where(UsageRow.session == row))]


def from_companions(store: Store, collection: int, paths: list[str]) -> dict[str, list[Usage]]:
    """By the path of the session, the stored requests that came from its further files."""
    query = (
        UsageRow.select(SessionRow.path, *_FIELDS)
        .join(SessionRow, on=UsageRow.session == SessionRow.id)
        .where(SessionRow.collection == collection, SessionRow.path.in_(paths), UsageRow.companion.is_null(False))
    )
    found: dict[str, list[Usage]] = defaultdict(list)
    for path, *values in store.rows(query):
        found[path].append(_usage(values))
    return found


def shared_requests(store: Store, collection: int) -> dict[str, list[int]]:
    """The session rows that hold each request that is stored more than once."""
    repeated = UsageRow.select(UsageRow.request).group_by(UsageRow.request).having(fn.count(1) > 1)
    query = (
        UsageRow.select(UsageRow.request, UsageRow.session)
        .join(SessionRow, on=UsageRow.session == SessionRow.id)
        .where(SessionRow.collection == collection, UsageRow.request.in_(repeated))
    )
    holders: dict[str, list[int]] = defaultdict(list)
    for request, row in store.rows(query):
        holders[request].append(row)
    return holders


def _usage(values: Sequence[Any]) -> Usage:
    return Usage(**dict(zip(_DETAILS, values, strict=False)), tokens=Tokens(*values[len(_DETAILS) :]))
