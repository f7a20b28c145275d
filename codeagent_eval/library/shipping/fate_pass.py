"""Defines the pass that finds out what became of each session's work."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from codeagent_eval.core.model.events import RepositoryProgress
from codeagent_eval.library.passes import Pass
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shipping import planning
from codeagent_eval.library.shipping.planning import Pending
from codeagent_eval.sources.reader import SourceEntry

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading


class FatePass(Pass[Pending]):
    """Matches sessions with their repositories.

    A session with no repository is read only for `everything`, since that only makes its files and commits findable.
    """

    def __init__(self, *, everything: bool) -> None:
        self._everything = everything

    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> dict[str, Pending]:
        return planning.outstanding(library_ref, self._everything, only)

    def in_order(self, jobs: dict[str, Pending], entries: Mapping[str, SourceEntry]) -> list[str]:
        """Keeps each repository's sessions together, since a batch reads the history of each that it has."""
        return list(jobs)

    def run(self, reading: "SharedReading", jobs: dict[str, Pending]) -> None:
        from codeagent_eval.library.shipping.saving import link_batch  # Only the process that matches needs it.

        link_batch(reading, jobs)

    def progress(self, done: int, total: int) -> RepositoryProgress:
        return RepositoryProgress(done, total)
