"""Forgetting a session. The agent's own files are not touched."""

from pathlib import Path

from codeagent_eval.library import catalogue, searching
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.store import database, forgetting


def forget(shelf: Shelf, session_id: str) -> list[str]:
    """Returns the ids that were forgotten: this one and its sub-agents'."""
    every, ids = catalogue.summaries(shelf), [session_id]
    for parent in ids:
        ids += [each.id for each in every if each.parent_id == parent and each.id not in ids]
    with database.writing(shelf.library) as store:
        forgetting.forget(store, ids)
    erase_traces(shelf.library, ids)
    return ids


def erase_traces(library: Path, session_ids: list[str]) -> None:
    """Of sessions that have been removed from the library."""
    searching.erase(library, session_ids)
    database.erase_log(library)


def remember_all(shelf: Shelf) -> int:
    with database.writing(shelf.library) as store:
        return forgetting.remember_all(store)
