"""Indexes the newest sessions alone, so that an empty library soon has something to list."""

from codeagent_eval.library.index import planning
from codeagent_eval.library.index.indexing import index_batch
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import database


def index_newest(library_ref: LibraryRef) -> None:
    """Does the first batch of what `refresh` would, in this process. The `refresh` that follows reports problems."""
    with database.held_open(library_ref.path):
        changed = planning.plan(library_ref).changed
        for batch in planning.batches(library_ref, changed, not planning.defers_syntax_check(changed))[:1]:
            index_batch(batch)
