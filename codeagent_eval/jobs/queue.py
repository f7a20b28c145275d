"""Work that outlives the process: a queue in the library, which the window and the command line can share."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from pathlib import Path

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs import holders
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.store import database, jobs
from codeagent_eval.store.database import Store
from codeagent_eval.store.jobs import Job

log = logging.getLogger(__name__)
# A runner renews its hold well within this. When one dies unseen, its jobs are free again after it.
HOLD_MS = 12_000
_RENEW_SECONDS, _POLL_SECONDS = 2.0, 0.1
_MOST_STARTS, _FAILURES_IN_A_ROW, _BATCH = 3, 3, 50
IN_BATCHES = 0
"""As `at_once`, for work of a millisecond or two that holds the GIL: one thread does it, many jobs to a transaction."""
Work = Callable[[Job, CancelToken], str]
"""Returns the outcome to store. Raises `AppError` to fail the job, or `Paused`."""
Record = Callable[[Store, Job], object]
"""Stores a job's outcome or error in the queue's stead, in the transaction that finishes the job."""


class Paused(AppError):
    """The other jobs would fail too, so they stay in the queue."""


class Queue:
    def __init__(self, library: Path, name: str, record: Record | None = None) -> None:
        self._library, self._name, self._record = library, name, record

    def add(self, payloads: Mapping[str, str]) -> None:
        """By subject."""
        with database.writing(self._library) as store:
            jobs.add(store, self._name, payloads)

    def jobs(self) -> list[Job]:
        with database.reading(self._library) as store:
            return jobs.of_queue(store, self._name)

    def clear(self) -> list[Job]:
        """Returns what it held. A runner elsewhere stops: with a `record` at once, or else after its jobs in hand."""
        with database.writing(self._library) as store:
            held = jobs.of_queue(store, self._name)
            jobs.clear(store, self._name)
        return held

    def run(
        self, work: Work, at_once: int, on_progress: Callable[[int, int], object], cancel: CancelToken
    ) -> list[Job]:
        """Until none is left, and then empties the queue and returns its jobs. However it ends, no job is lost."""
        with database.held_open(self._library) as store:
            shift = _Shift(store, self._name, self._record)
            try:
                with ThreadPoolExecutor(at_once or 1) as pool:
                    try:
                        return shift.run(
                            lambda job: pool.submit(copy_context().run, work, job, shift.stop),
                            at_once,
                            on_progress,
                            cancel,
                        )
                    finally:
                        shift.stop.cancel()
            finally:
                shift.give_back()


class _Shift:
    """One runner's turn at a queue. Finishing jobs and taking the next is one transaction."""

    def __init__(self, store: Store, name: str, record: Record | None) -> None:
        self._store, self._name, self._record = store, name, record
        self._holder, self.stop = holders.new_holder(), CancelToken()
        self._running: dict[Future[str], Job] = {}
        self._own: list[Job] = []
        self._pause: Paused | None = None

    def run(
        self,
        start: Callable[[Job], Future[str]],
        at_once: int,
        on_progress: Callable[[int, int], object],
        cancel: CancelToken,
    ) -> list[Job]:
        store, renewed, told = self._store, -math.inf, None
        at_once, until = (_BATCH, ALL_COMPLETED) if at_once == IN_BATCHES else (at_once, FIRST_COMPLETED)
        while True:
            done = wait(self._running, _POLL_SECONDS, until).done
            cancel.check()
            is_due = time.monotonic() - renewed >= _RENEW_SECONDS
            if not (done or is_due):
                cancel.sleep(0 if self._running else _POLL_SECONDS)
                continue
            ended = [job for future in self._running if future in done and (job := self._ended(future))]
            # Whoever has a `record` can do a job again. Others may have paid for it.
            with store.transaction(durable=bool(ended) and not self._record):
                for job in ended:
                    self._finish(job)
                if is_due:
                    renewed = time.monotonic()
                    jobs.renew(store, self._holder, now_ms() + HOLD_MS)
                    holders.free_jobs_of_the_dead(store)
                room = 0 if self._pause else at_once - len(self._running) + len(done)
                taken = self._take(room, is_batch=until == ALL_COMPLETED)
                finished, total = jobs.counts(store, self._name)
                every = self._empty() if finished == total and len(done) == len(self._running) else None
            self._running = {future: job for future, job in self._running.items() if future not in done}
            self._running |= {start(job): job for job in taken}
            if self._record and not total:  # cleared from elsewhere, and what is in hand can be done again
                return self._own
            if told != (finished, total):
                on_progress(*(told := (finished, total)))
            if every is not None:  # another runner may have emptied the queue first
                return list({job.id: job for job in (*every, *self._own)}.values())
            if self._pause and not self._running:
                raise self._pause

    def give_back(self) -> None:
        with self._store.transaction():
            for future, job in self._running.items():
                if future.done() and future.exception() is None:
                    self._finish(job._replace(outcome=future.result()))
            jobs.give_back(self._store, self._holder)

    def _ended(self, future: Future[str]) -> Job | None:
        """`None` for one that paused the queue. The others in hand are then seen through."""
        outcome = error = None
        try:
            outcome = future.result()
        except Cancelled:
            raise
        except Paused as pause:
            self._pause = self._pause or pause
            return None
        except AppError as failure:
            error = str(failure)
        except Exception as failure:  # or one job's fault would hold up the queue for ever
            log.exception("A queued job failed")
            error = tr("Something unexpected went wrong: {error}", error=excerpt(repr(failure), 300))
        return self._running[future]._replace(outcome=outcome, error=error)

    def _finish(self, job: Job) -> None:
        if self._record:
            self._record(self._store, job)
            job = job._replace(outcome=job.outcome and "")
        jobs.finish(self._store, job.id, job.outcome, job.error)
        self._own.append(job)
        if sum(bool(each.error) for each in self._own[-_FAILURES_IN_A_ROW:]) == _FAILURES_IN_A_ROW:
            self._pause = self._pause or Paused(tr("{n} in a row failed. {why}", n=_FAILURES_IN_A_ROW, why=job.error))

    def _take(self, room: int, *, is_batch: bool) -> list[Job]:
        now, taken = now_ms(), list[Job]()
        while len(taken) < room and (job := jobs.take(self._store, self._name, self._holder, now, now + HOLD_MS)):
            if job.starts >= _MOST_STARTS:
                self._finish(job._replace(error=tr("The app stopped {n} times during this one.", n=job.starts)))
            else:
                taken.append(job)
                if is_batch and job.starts:  # it may be what stopped the app, and must not take the others with it
                    break
        return taken

    def _empty(self) -> list[Job]:
        held = jobs.of_queue(self._store, self._name)
        jobs.clear(self._store, self._name)
        return held
