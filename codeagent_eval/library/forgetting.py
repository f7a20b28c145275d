"""Forgetting a session. The agent's own files are not touched."""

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
    searching.erase(shelf.library, ids)
    database.erase_log(shelf.library)
    return ids


def remember_all(shelf: Shelf) -> int:
    with database.writing(shelf.library) as store:
        return forgetting.remember_all(store)
