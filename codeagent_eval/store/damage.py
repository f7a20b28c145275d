"""Finds and resets rows of the index whose stored JSON can no longer be read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from peewee import SQL, fn

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import CollectionRow, SessionRow, SpendRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes


class DamagedRow(NamedTuple):
    row: int
    agent: str
    path: str
    key: str
    session_id: str | None
    summary: Summary | None
    """It is `None` if the summary is among the damaged values."""


def damaged_rows(store: Store, collection: int, entry_type: type) -> list[DamagedRow]:
    """Returns the damaged rows. `entry_type` is what the `entry` column holds, which belongs to a higher layer."""
    row = SessionRow
    columns = [row.summary, row.entry, row.inherited, row.warnings]
    decoders: list[Callable[[bytes], Any]] = [
        msgspec.json.Decoder(kind).decode for kind in (Summary, entry_type, list[str], list[Words])
    ]
    query = row.select(row.id, *map(as_bytes, columns)).where(row.collection + 0 == collection)
    with_damaged_spend = _rows_with_damaged_spend(store)
    damaged = []
    for number, *values in store.rows(query):
        decoded: list[Summary] = []
        try:
            decoded.extend(decode(value) for decode, value in zip(decoders, values, strict=True) if value is not None)
            is_damaged = number in with_damaged_spend
        except DAMAGE:
            is_damaged = True
        if is_damaged:
            ((agent, path, key, session_id),) = store.rows(
                row.select(row.agent, row.path, row.key, row.session_id).where(row.id == number)
            )
            summary = decoded[0] if decoded and values[0] is not None else None
            damaged.append(DamagedRow(number, agent, path, key, session_id, summary))
    return damaged


def _rows_with_damaged_spend(store: Store) -> set[int]:
    """Finds the rows with a figure that is no number. SQLite sorts text and blobs after all numbers."""
    figures: list[Any] = [SpendRow.requests, SpendRow.input, SpendRow.output, SpendRow.cache_read, SpendRow.cache_write]
    figures += [SpendRow.saved, SpendRow.dearest, fn.ifnull(SpendRow.cost, 0), fn.ifnull(SpendRow.start, 0)]
    return {row for (row,) in store.rows(SpendRow.select(SpendRow.session).where(fn.max(*figures) >= SQL("''")))}


def reset(store: Store, row: int, entry: str, warnings: list[Words]) -> None:
    """Leaves the row to be read again, and its share of any fork's requests to be worked out again."""
    stored_warnings = msgspec.json.encode(warnings).decode() if warnings else None
    update = SessionRow.update(entry=entry, inherited="[]", warnings=stored_warnings, preview=None, stamp="")
    store.run(update.where(SessionRow.id == row))
    store.run(CollectionRow.update(settled=False))
