"""Defines the passes that grade rows again whose files have not changed."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.events import Event, SyntaxProgress
from codeagent_eval.library.passes import Pass, by_session
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, grades
from codeagent_eval.store.grades import GradedRow

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading

_Rows = dict[str, list[GradedRow]]


class _GradePass(Pass[list[GradedRow]]):
    def run(self, reading: "SharedReading", jobs: _Rows) -> None:
        from codeagent_eval.library.index.regrading import regrade  # Only the process that grades needs it.

        regrade(reading, [row for rows in jobs.values() for row in rows])


class SyntaxPass(_GradePass):
    """Checks the syntax of written files, which a bulk import leaves out."""

    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> _Rows:
        with database.reading(library_ref.path) as store:
            return by_session(grades.unchecked(store, collections.find(store, library_ref.collection)), only)

    def progress(self, done: int, total: int) -> Event:
        return SyntaxProgress(done, total)


class DuePass(_GradePass):
    """Grades the rows that silence, the user's labels or a repository have made due."""

    def __init__(self, progress: Callable[[int, int], Event]) -> None:
        """`progress` is that of the work which made the rows due."""
        self._progress = progress

    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> _Rows:
        with database.reading(library_ref.path) as store:
            return by_session(grades.due(store, collections.find(store, library_ref.collection), now_ms()), only)

    def progress(self, done: int, total: int) -> Event:
        return self._progress(done, total)
