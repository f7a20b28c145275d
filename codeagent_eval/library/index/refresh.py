"""Brings the index up to date with the sources.

Most scans find nothing to do, so `indexing` and `regrading` are imported only where they have work.
"""

from collections.abc import Collection

from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import IndexProgress, RepositoryProgress, SyntaxProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner, in_parallel
from codeagent_eval.library.index import planning
from codeagent_eval.library.index.backlog import Backlog, backlog_of
from codeagent_eval.library.index.forks import settle
from codeagent_eval.library.index.projects import group_projects
from codeagent_eval.library.progress import run_batches
from codeagent_eval.library.reading import entry_key
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.scan import Location
from codeagent_eval.store import database

_Progress = type[IndexProgress | SyntaxProgress | RepositoryProgress]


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
    """This is set if this scan left the syntax check to `check_syntax`."""
    started_at: int
    active_files: list[str]
    """These are the files that are most likely to be written next."""
    has_ungraded: bool = False
    """This is set if some sessions have only been counted."""


def refresh(
    library_ref: LibraryRef,
    runner: Runner,
    bus: EventBus,
    cancel: CancelToken,
    touched: Collection[str] | None = None,
    only_usage: bool = False,
) -> Refresh:
    """Scans and indexes the sources. It is safe to cancel or kill, since each batch is one transaction."""
    started_at = now_ms()
    with database.held_open(library_ref.path):
        plan = runner.call(cancel, planning.plan, library_ref, touched, only_usage)
        is_bulk = planning.defers_syntax_check(plan.changed)
        problems = plan.problems | _index(_batches(library_ref, plan, plan.changed, is_bulk), runner, bus, cancel)
        runner.call(cancel, group_projects, library_ref, not plan.is_partial)
        if forks := runner.call(cancel, settle, library_ref):
            problems |= _index(_batches(library_ref, plan, forks, is_bulk), runner, bus, cancel)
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
    )


def _batches(
    library_ref: LibraryRef, plan: planning.ScanPlan, entries: list[SourceEntry], is_bulk: bool
) -> list[planning.IndexBatch]:
    to_grade = [entry for entry in entries if entry_key(entry) not in plan.ungraded]
    to_count = [entry for entry in entries if entry_key(entry) in plan.ungraded]
    return planning.batches(library_ref, to_grade, not is_bulk) + planning.batches(
        library_ref, to_count, only_usage=True
    )


def regrade_due(
    library_ref: LibraryRef, progress: _Progress, runner: Runner, bus: EventBus, cancel: CancelToken
) -> Backlog:
    """Grades the rows that are due again, and returns what is left for later."""
    backlog = backlog_of(library_ref)
    if backlog.next_due is None or backlog.next_due > now_ms():
        return backlog
    _regrade(library_ref, progress, runner, bus, cancel)
    return backlog_of(library_ref)


def check_syntax(library_ref: LibraryRef, runner: Runner, bus: EventBus, cancel: CancelToken) -> None:
    """Checks the syntax of written files, which a bulk import leaves out. It is as safe to cancel as `refresh`."""
    with database.held_open(library_ref.path):
        _regrade(library_ref, SyntaxProgress, runner, bus, cancel, for_syntax=True)


def _regrade(
    library_ref: LibraryRef,
    progress: _Progress,
    runner: Runner,
    bus: EventBus,
    cancel: CancelToken,
    *,
    for_syntax: bool = False,
) -> None:
    from codeagent_eval.library.index import regrading

    work = runner.call(cancel, regrading.syntax_work if for_syntax else regrading.due_work, library_ref)
    total = sum(len(batch.rows) for batch in work)
    run_batches(regrading.regrade, work, total, progress, runner, bus, cancel)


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
