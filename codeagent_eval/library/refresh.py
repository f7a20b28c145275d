"""Brings the index up to date with the sources."""

from collections.abc import Collection

from msgspec import Struct

from codeagent_eval.core.bus import EventBus
from codeagent_eval.core.events import IndexProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner, in_parallel
from codeagent_eval.library import planning
from codeagent_eval.library.indexing import index_batch
from codeagent_eval.library.settling import settle
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.sources.reader import Entry
from codeagent_eval.sources.scan import Location
from codeagent_eval.store import database


class Refresh(Struct, frozen=True):
    locations: tuple[Location, ...]
    found: list[Location]
    problems: dict[str, str]
    """What could not be read, by path."""
    is_partial: bool
    """Whether only some files were looked at, so that `found` and `problems` are not the whole story."""


def refresh(
    shelf: Shelf, runner: Runner, bus: EventBus, cancel: CancelToken, touched: Collection[str] | None = None
) -> Refresh:
    """Safe to cancel or kill at any point: each batch is one transaction, and the next run does the rest."""
    with database.held_open(shelf.library):
        plan = runner.call(cancel, planning.plan, shelf, touched)
        problems = plan.problems | _index(shelf, plan.changed, runner, bus, cancel)
        if forks := runner.call(cancel, settle, shelf):
            problems |= _index(shelf, forks, runner, bus, cancel)
            runner.call(cancel, settle, shelf)
    return Refresh(shelf.locations, plan.found, problems, plan.is_partial)


def _index(shelf: Shelf, entries: list[Entry], runner: Runner, bus: EventBus, cancel: CancelToken) -> dict[str, str]:
    done = 0
    problems: dict[str, str] = {}
    with in_parallel(runner, cancel, index_batch, planning.batches(shelf, entries)) as results:
        for count, found in results:
            done += count
            problems |= found
            bus.publish(IndexProgress(done, len(entries)))
    return problems
