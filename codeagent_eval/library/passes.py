"""Runs passes: the kinds of work that follow a scan, and that must read each session's log again.

Passes that are run together go through the sessions once, batch by batch, and share each batch's `SharedReading`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import Event
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner
from codeagent_eval.library.progress import run_batches
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, sessions

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading


class _OfSession(Protocol):
    @property
    def session_id(self) -> str: ...


Job = TypeVar("Job")
Row = TypeVar("Row", bound=_OfSession)
_BATCH_BYTES = 5_000_000  # A process holds the whole batch, which takes several times its size.
_BATCH_SESSIONS = 200
_NO_ENTRY = SourceEntry(agent="", path="", stamp="", size=0, modified=0)


class Pass(ABC, Generic[Job]):
    """Describes one kind of work. It is sent to child processes, so `run` should import what only it needs."""

    @abstractmethod
    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> dict[str, Job]:
        """Returns what is left to do, by session id. `only` limits that to some sessions."""

    @abstractmethod
    def run(self, reading: "SharedReading", jobs: dict[str, Job]) -> None:
        """Does the jobs of one batch, and saves them in a transaction, so that it is safe to kill."""

    @abstractmethod
    def progress(self, done: int, total: int) -> Event: ...

    def in_order(self, jobs: dict[str, Job], entries: Mapping[str, SourceEntry]) -> list[str]:
        """Returns the sessions in the order in which to take them, which by default is the newest first."""
        return sorted(jobs, key=lambda session_id: entries[session_id].modified, reverse=True)


class _Batch(Struct):
    library_ref: LibraryRef
    session_count: int
    work: list[tuple[Pass[Any], dict[str, Any]]]
    """It holds each pass that has any jobs in this batch, with those jobs."""


def by_session(rows: Iterable[Row], only: list[str] | None) -> dict[str, list[Row]]:
    """Groups rows of the index into jobs, as `Pass.outstanding` returns them."""
    found: dict[str, list[Row]] = {}
    for row in rows:
        found.setdefault(row.session_id, []).append(row)
    return found if only is None else {key: found[key] for key in only if key in found}


def run_passes(
    library_ref: LibraryRef,
    passes: Sequence[Pass[Any]],
    runner: Runner,
    bus: EventBus,
    cancel: CancelToken,
    only: list[str] | None = None,
    postponed: Collection[str] = (),
) -> list[bool]:
    """Runs the passes in their order on each batch, and returns whether each had any work.

    The first that has work reports the progress. If one fails, the others are finished before its error is raised.
    The sessions whose paths are `postponed` are left for another run.
    """
    try:
        with database.held_open(library_ref.path):
            batches, has_work = runner.call(cancel, _plan, library_ref, passes, only, postponed)
            if batches:
                total = sum(batch.session_count for batch in batches)
                run_batches(_run_batch, batches, total, passes[has_work.index(True)].progress, runner, bus, cancel)
        return has_work
    except Exception as error:
        if len(passes) > 1 and not isinstance(error, Cancelled):
            _finish_each_alone(library_ref, passes, runner, bus, cancel, only, postponed)
        raise


def run_here(work: Pass[Any], reading: "SharedReading", session_ids: list[str]) -> bool:
    """Runs a pass on a few sessions in this process, and returns whether it had any work."""
    if jobs := work.outstanding(reading.library_ref, session_ids):
        work.run(reading, jobs)
    return bool(jobs)


def _finish_each_alone(
    library_ref: LibraryRef,
    passes: Sequence[Pass[Any]],
    runner: Runner,
    bus: EventBus,
    cancel: CancelToken,
    only: list[str] | None,
    postponed: Collection[str],
) -> None:
    for each in passes:
        try:
            run_passes(library_ref, [each], runner, bus, cancel, only, postponed)
        except Exception:  # The caller raises the first error.
            cancel.check()


def _plan(
    library_ref: LibraryRef, passes: Sequence[Pass[Any]], only: list[str] | None, postponed: Collection[str]
) -> tuple[list[_Batch], list[bool]]:
    work = [(each, each.outstanding(library_ref, only)) for each in passes]
    entries = _entries(library_ref, list({session_id for _, jobs in work for session_id in jobs}))
    if postponed:
        work = [(each, {key: jobs[key] for key in jobs if entries[key].path not in postponed}) for each, jobs in work]
    ordered = {key: entries[key] for each, jobs in work for key in each.in_order(jobs, entries)}
    batches = []
    for ids in _split(ordered):
        shares = [(each, {key: jobs[key] for key in ids if key in jobs}) for each, jobs in work]
        batches.append(_Batch(library_ref, len(ids), [(each, jobs) for each, jobs in shares if jobs]))
    return batches, [bool(jobs) for _, jobs in work]


def _entries(library_ref: LibraryRef, session_ids: list[str]) -> dict[str, SourceEntry]:
    if not session_ids:
        return {}
    with database.reading(library_ref.path) as store:
        stored = sessions.entries(store, collections.find(store, library_ref.collection), session_ids)
    decode = msgspec.json.Decoder(SourceEntry).decode
    return {key: decode(stored[key]) if key in stored else _NO_ENTRY for key in session_ids}


def _split(entries: dict[str, SourceEntry]) -> list[list[str]]:
    """Splits the sessions into batches that are small enough to hold in memory."""
    batches: list[list[str]] = []
    size = 0
    for session_id, entry in entries.items():
        if not batches or size + entry.size > _BATCH_BYTES or len(batches[-1]) >= _BATCH_SESSIONS:
            batches.append([])
            size = 0
        batches[-1].append(session_id)
        size += entry.size
    return batches


def _run_batch(batch: _Batch) -> int:
    from codeagent_eval.library.shared_reading import SharedReading  # Only the process that reads the logs needs it.

    reading = SharedReading(batch.library_ref)
    for each, jobs in batch.work:
        each.run(reading, jobs)
    return batch.session_count
