"""Keeps what is known of each session's folder, and the project that it was put in.

They are apart from the summary, so that reading or grading a session again loses neither.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

import msgspec

from codeagent_eval.core.model.places import DiskFacts, Place, RepositoryHints
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import PlaceRow, SessionRow

_PLACE = [PlaceRow.folder, PlaceRow.hints, PlaceRow.disk]


class Project(NamedTuple):
    repository: str | None
    name: str | None
    """This is set if the folder's own name would not tell the project from another."""


def of_entries(store: Store, collection: int, paths: Collection[str]) -> dict[tuple[str, str], Place]:
    """Returns the places of the sessions in these files, by path and key."""
    query = PlaceRow.select(SessionRow.path, SessionRow.key, *_PLACE)
    query = query.join(SessionRow, on=SessionRow.id == PlaceRow.session)
    found = store.rows(query.where(SessionRow.collection == collection, SessionRow.path.in_(listed(paths))))
    decode = cache(_place)
    return {(path, key): decode(*values) for path, key, *values in found}


def replace(store: Store, collection: int, places: Mapping[int, Place | None]) -> None:
    """Stores the places of these rows. One that has changed is grouped again, and keeps its project until then."""
    query = PlaceRow.select(PlaceRow.session, *_PLACE).where(PlaceRow.session.in_(listed(places)))
    before = {row: tuple(values) for row, *values in store.rows(query)}
    encode = cache(_values)
    changed = [
        (row, collection, *encode(place), True)
        for row, place in places.items()
        if place and encode(place) != before.get(row)
    ]
    store.upsert_rows([PlaceRow.session], [PlaceRow.collection, *_PLACE, PlaceRow.ungrouped], changed)
    if emptied := [row for row in before if places[row] is None]:
        store.run(PlaceRow.delete().where(PlaceRow.session.in_(listed(emptied))))


def has_ungrouped(store: Store, collection: int) -> bool:
    return _has_any(store, collection, PlaceRow.ungrouped)


def has_uninspected(store: Store, collection: int) -> bool:
    return _has_any(store, collection, PlaceRow.disk.is_null())


def _has_any(store: Store, collection: int, condition: Any) -> bool:
    return bool(
        store.rows(PlaceRow.select(PlaceRow.session).where(PlaceRow.collection == collection, condition).limit(1))
    )


def folders_without_repository(store: Store, collection: int) -> list[str]:
    """Returns the folders in which the disk showed no repository."""
    has_none = ~PlaceRow.disk.contains('"repository":')
    query = PlaceRow.select(PlaceRow.folder).where(PlaceRow.collection == collection, has_none).distinct()
    return [folder for (folder,) in store.rows(query)]


def rows_by_place(store: Store, collection: int) -> dict[Place, list[int]]:
    rows: dict[Place, list[int]] = defaultdict(list)
    decode = cache(_place)
    for row, *values in store.rows(PlaceRow.select(PlaceRow.session, *_PLACE).where(PlaceRow.collection == collection)):
        rows[decode(*values)].append(row)
    return rows


def set_projects(store: Store, collection: int, projects: Mapping[int, Project]) -> None:
    columns = [PlaceRow.repository, PlaceRow.name, PlaceRow.ungrouped]
    query = PlaceRow.select(PlaceRow.session, PlaceRow.folder, *columns).where(PlaceRow.collection == collection)
    changed = [
        (row, collection, folder, *projects[row], False)
        for row, folder, *values in store.rows(query)
        if row in projects and values != [*projects[row], False]
    ]
    store.upsert_rows([PlaceRow.session], [PlaceRow.collection, PlaceRow.folder, *columns], changed)


def ungroup_all(store: Store) -> None:
    store.run(PlaceRow.update(ungrouped=True))


def _values(place: Place) -> tuple[str, str, str | None]:
    disk = msgspec.json.encode(place.disk).decode() if place.disk else None
    return place.folder, msgspec.json.encode(place.hints).decode(), disk


def _place(folder: str, hints: str, disk: str | None) -> Place:
    """A damaged value counts as unknown, so that the disk is looked at again."""
    try:
        facts = msgspec.json.decode(disk, type=DiskFacts) if disk else None
        return Place(str(folder), msgspec.json.decode(hints, type=RepositoryHints), facts)
    except (ValueError, TypeError, RecursionError):
        return Place(str(folder))
