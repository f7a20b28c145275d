"""Queries on model requests."""

from collections import defaultdict

from msgspec import structs
from peewee import fn

from codeagent_eval.core.session import Tokens, Usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import SessionRow, UsageRow

_FIELDS = [
    UsageRow.session,
    UsageRow.request,
    UsageRow.model,
    UsageRow.provider,
    UsageRow.timestamp,
    UsageRow.cache_write_1h,
    UsageRow.input,
    UsageRow.output,
    UsageRow.cache_read,
    UsageRow.cache_write,
]


def replace(store: Store, row: int, records: list[Usage]) -> None:
    store.run(UsageRow.delete().where(UsageRow.session == row))
    values = [
        (
            row,
            each.request,
            each.model,
            each.provider,
            each.timestamp,
            each.cache_write_1h,
            *structs.astuple(each.tokens),
        )
        for each in records
    ]
    store.insert_rows(_FIELDS, values)


def of_session(store: Store, row: int) -> list[Usage]:
    found = store.rows(UsageRow.select(*_FIELDS).where(UsageRow.session == row))
    return [
        Usage(
            request=request,
            model=model,
            provider=provider,
            timestamp=at,
            cache_write_1h=hour,
            tokens=Tokens(*counts),
        )
        for _, request, model, provider, at, hour, *counts in found
    ]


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
