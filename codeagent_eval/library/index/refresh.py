"""Brings the index up to date with the sources.

Most scans find nothing to do, so `indexing` is imported only where it has work.
"""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import IndexProgress, RepositoryProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner, in_parallel
from codeagent_eval.library.index import planning
from codeagent_eval.library.index.backlog import Backlog, backlog_of
from codeagent_eval.library.index.forks import settle
from codeagent_eval.library.index.grade_passes import DuePass
from codeagent_eval.library.index.projects import group_projects
from codeagent_eval.library.passes import Pass, run_passes
from codeagent_eval.library.reading import entry_key
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.scan import Location
from codeagent_eval.store import database

_Progress = type[IndexProgress | RepositoryProgress]


class Refresh(Struct, frozen=True):
    """Reports what a scan found, and what work it left for later."""

    locations: tuple[Location, ...]
    found: list[Location]
    problems: dict[str, str]
    """It says what could not be read, by path."""
    is_partial: bool
    """This is set if only some files were looked at, so that `found` and `problems` are incomplete."""
    backlog: Backlog
    was_bulk: bool
    """This is set if this scan read so much that the list should not wait for the passes that follow."""
    started_at: int
    active_files: list[str]
    """These are the files that are most likely to be written next."""
    has_ungraded: bool = False
    """This is set if some sessions have only been counted."""
    live: Sequence[SourceEntry] = ()
    """These large live sessions were left to the caller, whether or not they have changed."""


def refresh(
    library_ref: LibraryRef,
    runner: Runner,
    bus: EventBus,
    cancel: CancelToken,
    touched: Collection[str] | None = None,
    only_usage: bool = False,
    along: Pass[Any] | None = None,
    leave_live: bool = False,
) -> Refresh:
    """Scans and indexes the sources. It is safe to cancel or kill, since each batch is one transaction.

    A pass that is run `along` with it is given each session that is read, and need not read it again.
    """
    started_at = now_ms()
    with database.held_open(library_ref.path):
        plan = runner.call(cancel, planning.plan, library_ref, touched, only_usage)
        live = plan.live if leave_live else []
        plan.changed = [entry for entry in plan.changed if entry not in live]
        is_bulk = planning.defers_syntax_check(plan.changed)
        problems = plan.problems | _index(
            _batches(library_ref, plan, plan.changed, is_bulk, along), runner, bus, cancel
        )
        runner.call(cancel, group_projects, library_ref, not plan.is_partial)
        if forks := runner.call(cancel, settle, library_ref):
            problems |= _index(_batches(library_ref, plan, forks, is_bulk, along), runner, bus, cancel)
            runner.call(cancel, settle, library_ref)
        backlog = regrade_due(library_ref, IndexProgress, runner, bus, cancel)
    return Refresh(
        library_ref.locations,
        plan.found,
        problems,
        plan.is_partial,
        backlog,
        is_bulk,
        started_at,
        plan.active_files,
        bool(plan.ungraded),
        live,
    )


def _batches(
    library_ref: LibraryRef, plan: planning.ScanPlan, entries: list[SourceEntry], is_bulk: bool, along: Pass[Any] | None
) -> list[planning.IndexBatch]:
    to_grade = [entry for entry in entries if entry_key(entry) not in plan.ungraded]
    to_count = [entry for entry in entries if entry_key(entry) in plan.ungraded]
    # A pass can use the grade's findings only if those include the syntax check's.
    graded = planning.batches(library_ref, to_grade, check_syntax=along is not None or not is_bulk)
    for batch in graded:
        batch.along = along
    return graded + planning.batches(library_ref, to_count, only_usage=True)


def regrade_due(
    library_ref: LibraryRef, progress: _Progress, runner: Runner, bus: EventBus, cancel: CancelToken
) -> Backlog:
    """Grades the rows that are due again, and returns what is left for later."""
    backlog = backlog_of(library_ref)
    if backlog.next_due is None or backlog.next_due > now_ms():
        return backlog
    run_passes(library_ref, [DuePass(progress)], runner, bus, cancel)
    return backlog_of(library_ref)


def _index(batches: list[planning.IndexBatch], runner: Runner, bus: EventBus, cancel: CancelToken) -> dict[str, str]:
    done = 0
    total = sum(len(batch.entries) for batch in batches)
    problems: dict[str, str] = {}
    with in_parallel(runner, cancel, _index_batch, batches) as results:
        for count, found in results:
            done += count
            problems |= found
            bus.publish(IndexProgress(done, total))
    return problems


def _index_batch(batch: planning.IndexBatch) -> tuple[int, dict[str, str]]:
    from codeagent_eval.library.index.indexing import index_batch

    return index_batch(batch)
