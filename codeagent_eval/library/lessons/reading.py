"""Mines lessons from the stored sightings. It reads no log."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from codeagent_eval.core.model.lessons import MinedLesson
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.lessons.mining import mine, most_costly_first
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import database, sightings


def mined_lessons(
    library_ref: LibraryRef, summaries: Iterable[Summary], check_cancelled: Callable[[], None]
) -> list[MinedLesson]:
    """Returns the lessons of each repository among the sessions, the most costly first."""
    by_repository: dict[str, list[Summary]] = defaultdict(list)
    for summary in summaries:
        if path := summary.project_path:
            by_repository[path].append(summary)
    found = []
    with database.reading(library_ref.path) as store:
        for rows in by_repository.values():
            check_cancelled()
            if len(rows) > 1:
                found += mine(rows, sightings.load(store, [row.id for row in rows]))
    return most_costly_first(found)
