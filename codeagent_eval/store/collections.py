"""Finds and prunes collections: the everyday one, and one for each set of sources named with `--source`."""

import os
from pathlib import Path
from typing import Any

import msgspec

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from codeagent_eval.core.base.paths import abbreviate, absolute
from codeagent_eval.store import database, erasures, transcripts
from codeagent_eval.store.database import Store, named
from codeagent_eval.store.models import CollectionRow

EVERYDAY = "everyday"
_KEPT_UNUSED_MS = 90 * DAY_MS


def use(library: Path, name: str) -> int:
    """Returns the collection's id, and makes the collection if need be. Once a day, it also drops unused ones."""
    now = now_ms()
    with database.reading(library) as store:
        is_up_to_date = (CollectionRow.name == name) & (CollectionRow.used_at > now - DAY_MS)
        if rows := store.rows(CollectionRow.select(CollectionRow.id).where(is_up_to_date)):
            return int(rows[0][0])
    with database.writing(library) as store:
        earlier_name = name if find(store, name) else _name_before_move(store, name)
        if not store.run(CollectionRow.update(name=name, used_at=now).where(CollectionRow.name == earlier_name)):
            store.run(CollectionRow.insert(name=name, used_at=now, settled=True))
        _drop_unused(store, before=now - _KEPT_UNUSED_MS)
        return find(store, name)


def _drop_unused(store: Store, before: int) -> None:
    """Drops old one-off collections, but none that holds the copy of a log that is gone."""
    unused = CollectionRow.select(CollectionRow.id).where(
        CollectionRow.used_at < before, CollectionRow.name != EVERYDAY
    )
    for (collection,) in store.rows(unused):
        if all(map(os.path.exists, transcripts.copied_logs(store, collection))):
            store.run(CollectionRow.delete().where(CollectionRow.id == collection))
            transcripts.delete_unevaluated(store, only_unlisted=True)
            erasures.request(store)


def _name_before_move(store: Store, name: str) -> str | None:
    """Finds the collection whose paths now lead to the same places. Its name is the JSON list of those paths."""
    for earlier in names(store):
        if earlier.startswith("["):
            paths = sorted({abbreviate(absolute(path)) for path in msgspec.json.decode(earlier)})
            if msgspec.json.encode(paths).decode() == name:
                return earlier
    return None


def find(store: Store, name: str) -> int:
    """Returns the collection's id. For one that was never indexed it returns 0, which matches no row."""
    rows = store.repeat(_id_by_name, name=name)
    return int(rows[0][0]) if rows else 0


def _id_by_name() -> Any:
    return CollectionRow.select(CollectionRow.id).where(CollectionRow.name == named("name"))


def names(store: Store) -> list[str]:
    return [name for (name,) in store.rows(CollectionRow.select(CollectionRow.name))]


def is_settled(store: Store, collection: int) -> bool:
    """Tells whether forks' shared requests and offered titles have been resolved since the last write."""
    return bool(store.rows(CollectionRow.select(CollectionRow.settled).where(CollectionRow.id == collection))[0][0])


def set_settled(store: Store, collection: int, settled: bool) -> None:
    store.run(CollectionRow.update(settled=settled).where(CollectionRow.id == collection))
