"""Forgets sessions, and wipes deleted text from the library's files. The agent's own files are not touched."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import database, erasures, forgetting, sessions

# How long to wait for another program's read to end, when the user has just asked and when trying again.
FIRST_PATIENCE = 2.0
LATER_PATIENCE = 0.2


class Forgotten(Struct, frozen=True):
    """Reports what was forgotten. It is the JSON of `forget`."""

    forgotten: list[str]
    """These are the ids of the session and of its sub-agents."""
    erased: bool
    """This is set once their text has left the files. Otherwise a later scan erases it."""


def forget(library_ref: LibraryRef, session_id: str) -> Forgotten:
    with database.writing(library_ref.path) as store:
        children = defaultdict(list)
        for child, parent in sessions.family_tree(store):
            children[parent].append(child)
        ids = [session_id]
        for parent in ids:
            ids += [child for child in dict.fromkeys(children.pop(parent, ())) if child != session_id]
        forgetting.forget(store, ids)
    return Forgotten(ids, finish_erasing(library_ref.path, FIRST_PATIENCE))


def finish_erasing(library: Path, patience: float = LATER_PATIENCE) -> bool:
    """Returns whether nothing is left to erase. Another program that holds a file open can keep it from that."""
    with database.reading(library) as store:
        pending = erasures.pending(store)
    if pending is None:
        return True
    from codeagent_eval.library import searching  # Most scans have nothing to erase.

    is_search_erased = searching.erase(library, pending.session_ids, patience)
    if not (database.empty_log(library, patience) and is_search_erased):
        return False
    with database.writing(library) as store:
        erasures.finish(store, pending)
    return True


def known_ids(library_ref: LibraryRef) -> set[str]:
    """Returns the id of every indexed session, even if its source is not in use."""
    with database.reading(library_ref.path) as store:
        return {session_id for session_id, _ in sessions.family_tree(store)}


def remember_all(library_ref: LibraryRef) -> int:
    with database.writing(library_ref.path) as store:
        return forgetting.remember_all(store)
