"""Keeps the records of each session's requests and, beside them, their sums for each model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import structs

from codeagent_eval.core.model.request_records import (
    RequestRecord,
    RequestSums,
    main_model,
    reworked_chains,
    sums_by_model,
)
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import RequestRecordsRow, RequestSumsRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes

SUM_COLUMNS = [getattr(RequestSumsRow, name) for name in RequestSums.__struct_fields__]
_LINE = ("session", "model", "is_main", "first_at", "last_at", "costliest_rework")
_RECORDS = msgspec.json.Decoder(list[RequestRecord])


def replace(store: Store, by_row: Mapping[int, Sequence[RequestRecord]]) -> None:
    for table in (RequestRecordsRow, RequestSumsRow):
        store.run(table.delete().where(table.session.in_(listed(by_row))))
    filled = {row: records for row, records in by_row.items() if records}
    encoded = [(row, msgspec.json.encode(records).decode()) for row, records in filled.items()]
    store.insert_rows([RequestRecordsRow.session, RequestRecordsRow.data], encoded)
    lines = [line for row, records in filled.items() for line in _lines(row, records)]
    store.insert_rows([*(getattr(RequestSumsRow, name) for name in _LINE), *SUM_COLUMNS], lines)


def load(store: Store, rows: Collection[int]) -> dict[int, list[RequestRecord]]:
    """Returns the records of those rows that have any. Damaged ones are left out."""
    query = RequestRecordsRow.select(RequestRecordsRow.session, as_bytes(RequestRecordsRow.data))
    found = {}
    for row, data in store.rows(query.where(RequestRecordsRow.session.in_(listed(rows)))):
        try:
            found[row] = _RECORDS.decode(data)
        except DAMAGE:
            continue
    return found


def _lines(row: int, records: Sequence[RequestRecord]) -> Iterator[tuple[Any, ...]]:
    """Yields the values for `_LINE` and `SUM_COLUMNS`, once for each model."""
    times = [record.at for record in records if record.at is not None]
    first_at, last_at = min(times, default=None), max(times, default=None)
    main = main_model(records)
    costliest = max((chain.fix_cost.usd or 0 for chain in reworked_chains(records)), default=None)
    for model, sums in sums_by_model(records).items():
        is_main = model == main
        yield row, model or "", is_main, first_at, last_at, costliest if is_main else None, *structs.astuple(sums)
