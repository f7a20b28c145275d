"""Tells what grading is left to do, without loading the code that grades."""

from msgspec import Struct

from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, grades


class Backlog(Struct, frozen=True):
    """Says when the next row is due for grading, and whether any still lacks the syntax check."""

    next_due: int | None
    has_unchecked: bool


def backlog_of(library_ref: LibraryRef) -> Backlog:
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        return Backlog(grades.next_due(store, collection), grades.has_unchecked(store, collection))
