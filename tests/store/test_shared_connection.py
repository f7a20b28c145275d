"""Reads and writes share a connection that is held open, unless it is in a transaction."""

import pytest

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.store import collections, database
from codeagent_eval.store.models import CollectionRow


def add(store, name):
    store.run(CollectionRow.insert(name=name, used_at=0, settled=True))


def test_a_write_inside_a_read_is_committed_by_itself(tmp_path):
    path = tmp_path / "library.db"
    with database.held_open(path) as held:
        with database.reading(path) as reader:
            assert (reader.database is held.database, collections.names(reader)) == (True, [])
            with database.writing(path) as writer:
                add(writer, "new")
            assert collections.names(reader) == []
        with database.reading(path) as reader:
            assert collections.names(reader) == ["new"]


def test_a_failed_write_is_explained_and_leaves_the_connection_usable(tmp_path):
    path = tmp_path / "library.db"

    def write_twice():
        with database.writing(path) as store:
            add(store, "lost")
            add(store, None)

    with database.held_open(path):
        with pytest.raises(AppError, match="Cannot use the library"):
            write_twice()
        with database.writing(path) as store:
            add(store, "kept")
    with database.reading(path) as store:
        assert collections.names(store) == ["kept"]


def test_a_repeated_query_is_built_once_for_all_connections(tmp_path):
    builds = []

    def named_collections():
        builds.append(1)
        return CollectionRow.select(CollectionRow.name).where(CollectionRow.name.in_(database.named_list("names")))

    for name in ("first", "it's second"):
        with database.writing(tmp_path / "library.db") as store:
            add(store, name)
            assert store.repeat(named_collections, names=database.as_list([name])) == [(name,)]
    assert len(builds) == 1
