"""Stores the dates that the user has marked, apart from the index."""

from peewee import fn

from codeagent_eval.core.model.marked_dates import MarkedDate
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import MarkedDateRow


def every(store: Store) -> list[MarkedDate]:
    """Returns the dates, the latest first."""
    row = MarkedDateRow
    rows = store.rows(row.select(row.id, row.at, row.note, row.project).order_by(row.at.desc(), row.id.desc()))
    return [MarkedDate(id=number, at=at, note=note, project=project) for number, at, note, project in rows]


def add(store: Store, at: int, note: str, project: str | None) -> MarkedDate:
    store.run(MarkedDateRow.insert(at=at, note=note, project=project))
    ((number,),) = store.rows(MarkedDateRow.select(fn.max(MarkedDateRow.id)))
    return MarkedDate(id=number, at=at, note=note, project=project)


def remove(store: Store, number: int) -> None:
    store.run(MarkedDateRow.delete().where(MarkedDateRow.id == number))
