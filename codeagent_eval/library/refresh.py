"""Brings the index up to date with the sources."""

import os

from msgspec import Struct

from codeagent_eval.core.bus import EventBus
from codeagent_eval.core.events import IndexProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import ProcessRunner, Runner
from codeagent_eval.library import indexing
from codeagent_eval.library.settling import settle
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.sources.reader import Entry
from codeagent_eval.sources.scan import Location

_MAX_PROCESSES = 6
_BATCHES_WORTH_A_POOL = 3


class Refresh(Struct, frozen=True):
    locations: tuple[Location, ...]
    found: list[Location]
    problems: dict[str, str]
    """What could not be read, by path."""
    changed: bool


def refresh(shelf: Shelf, runner: Runner, bus: EventBus, cancel: CancelToken) -> Refresh:
    """Safe to cancel or kill at any point: each batch is one transaction, and the next run does the rest."""
    plan = runner.call(cancel, indexing.plan, shelf)
    problems = plan.problems | _index(shelf, plan.changed, runner, bus, cancel)
    if forks := runner.call(cancel, settle, shelf):
        problems |= _index(shelf, forks, runner, bus, cancel)
        runner.call(cancel, settle, shelf)
    return Refresh(shelf.locations, plan.found, problems, bool(plan.changed or plan.list_changed or forks))


def _index(shelf: Shelf, entries: list[Entry], runner: Runner, bus: EventBus, cancel: CancelToken) -> dict[str, str]:
    batches, done = indexing.batches(shelf, entries), 0
    problems: dict[str, str] = {}
    # The pool lasts for this run only, which gives its memory back.
    pool = ProcessRunner(min(os.cpu_count() or 1, _MAX_PROCESSES, len(batches)), background=True)
    try:
        chosen = pool if len(batches) >= _BATCHES_WORTH_A_POOL else runner
        for count, found in chosen.map(cancel, indexing.index_batch, batches):
            done += count
            problems |= found
            bus.publish(IndexProgress(done, len(entries)))
    finally:
        pool.close()
    return problems
