"""Mines lessons from the stored sightings. It reads no log."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.model.lessons import MinedLesson
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import language
from codeagent_eval.lessons.mining import mine, most_costly_first
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import database, sightings

_SELECTIONS_KEPT = 4
_MINED_FROM = attrgetter("id", "started_at", "parent_id", "copy_of", "project_label")


class _Mined(Struct):
    inputs: int
    """This is a hash of all that the lessons were mined from."""
    lessons: list[MinedLesson]


def mined_lessons(
    library_ref: LibraryRef, summaries: Iterable[Summary], check_cancelled: Callable[[], None]
) -> list[MinedLesson]:
    """Returns the lessons of each repository among the sessions, the most costly first.

    A repository is mined again only if its sessions or their sightings have changed.
    """
    by_repository: dict[str, list[Summary]] = defaultdict(list)
    for summary in summaries:
        by_repository[summary.project_path or ""].append(summary)
    found = []
    with database.reading(library_ref.path) as store:
        row_ids = sightings.row_ids(store)
        for path, rows in by_repository.items():
            check_cancelled()
            if not path or len(rows) < 2:
                continue
            ids = [row.id for row in rows]
            inputs = hash((language(), *map(_MINED_FROM, rows), *map(row_ids.get, ids)))
            recent = _recently_mined(library_ref.path, path)
            mined = next((each for each in recent[:] if each.inputs == inputs), None)
            if mined is None:
                mined = _Mined(inputs, mine(rows, sightings.load(store, ids)))
                recent[:] = [mined, *recent[: _SELECTIONS_KEPT - 1]]
            found += mined.lessons
    return most_costly_first(found)


@lru_cache(maxsize=4096)
def _recently_mined(library: Path, repository: str) -> list[_Mined]:
    """Returns the list in which a repository's latest results are kept."""
    return []
