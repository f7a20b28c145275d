"""Defines a queue of jobs in the library, which outlives the process. The window and the command line can share it."""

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
_RENEW_SECONDS = 2.0
_POLL_SECONDS = 0.1
_MAX_STARTS = 3
_FAILURES_IN_A_ROW = 3
_BATCH = 50
IN_BATCHES = 0
"""Pass this as `at_once` for very short jobs that hold the GIL. One thread then does many in each transaction."""
Work = Callable[[Job, CancelToken], str]
"""It does one job and returns the outcome to store. It raises `AppError` to fail the job, or `Paused`."""
Record = Callable[[Store, Job], object]
"""It stores a job's outcome or error outside the queue, in the transaction that finishes the job."""


class Paused(AppError):
    """Stops a queue because the other jobs would fail too. They stay in the queue."""


class Queue:
    """Gives access to one named queue. Callers `add` jobs and then `run` them, in this process or a later one."""

    def __init__(self, library: Path, name: str, record: Record | None = None) -> None:
        self._library = library
        self._name = name
        self._record = record

    def add(self, payloads: Mapping[str, str]) -> None:
        """Adds a job for each subject, with its payload."""
        with database.writing(self._library) as store:
            jobs.add(store, self._name, payloads)

    def jobs(self) -> list[Job]:
        with database.reading(self._library) as store:
            return jobs.of_queue(store, self._name)

    def clear(self) -> list[Job]:
        """Empties the queue and returns its jobs.

        A runner in another process stops at once if it has a `record`, and otherwise after its running jobs.
        """
        with database.writing(self._library) as store:
            return _empty(store, self._name)

    def run(
        self, work: Work, at_once: int, on_progress: Callable[[int, int], object], cancel: CancelToken
    ) -> list[Job]:
        """Runs jobs until none is left, then empties the queue and returns them. However it ends, no job is lost."""
        with database.held_open(self._library) as store:
            runner = _QueueRunner(store, self._name, self._record)
            try:
                with ThreadPoolExecutor(at_once or 1) as pool:
                    try:
                        return runner.run(
                            lambda job: pool.submit(copy_context().run, work, job, runner.stop),
                            at_once,
                            on_progress,
                            cancel,
                        )
                    finally:
                        runner.stop.cancel()
            finally:
                runner.release_jobs()


class _QueueRunner:
    """Works on a queue for one call of `Queue.run`. Finishing jobs and taking the next is one transaction."""

    def __init__(self, store: Store, name: str, record: Record | None) -> None:
        self._store = store
        self._name = name
        self._record = record
        self._holder = holders.new_holder()
        self.stop = CancelToken()
        self._running: dict[Future[str], Job] = {}
        self._finished_here: list[Job] = []
        self._pause: Paused | None = None

    def run(
        self,
        start: Callable[[Job], Future[str]],
        at_once: int,
        on_progress: Callable[[int, int], object],
        cancel: CancelToken,
    ) -> list[Job]:
        is_batch = at_once == IN_BATCHES
        capacity = _BATCH if is_batch else at_once
        renewed_at = -math.inf
        reported = None
        while True:
            done = wait(self._running, _POLL_SECONDS, ALL_COMPLETED if is_batch else FIRST_COMPLETED).done
            cancel.check()
            must_renew = time.monotonic() - renewed_at >= _RENEW_SECONDS
            if not (done or must_renew):
                cancel.sleep(0 if self._running else _POLL_SECONDS)
                continue
            ended = [job for future in self._running if future in done and (job := self._ended(future))]
            still_running = {future: job for future, job in self._running.items() if future not in done}
            # A job with a `record` can be done again after a crash. The others may have cost money.
            with self._store.transaction(durable=bool(ended) and not self._record):
                for job in ended:
                    self._finish(job)
                if must_renew:
                    renewed_at = time.monotonic()
                    self._renew_holds()
                taken = self._take(0 if self._pause else capacity - len(still_running), is_batch=is_batch)
                finished, total = jobs.counts(self._store, self._name)
                is_complete = finished == total and not still_running
                removed = _empty(self._store, self._name) if is_complete else []
            self._running = still_running
            self._running |= {start(job): job for job in taken}
            if self._record and not total:  # Another process cleared the queue, and running jobs can be done again.
                return self._finished_here
            if reported != (finished, total):
                reported = (finished, total)
                on_progress(finished, total)
            if is_complete:  # Another runner may have emptied the queue first, so this one's jobs are added.
                return list({job.id: job for job in (*removed, *self._finished_here)}.values())
            if self._pause and not self._running:
                raise self._pause

    def _renew_holds(self) -> None:
        jobs.renew(self._store, self._holder, now_ms() + HOLD_MS)
        holders.release_abandoned_jobs(self._store)

    def release_jobs(self) -> None:
        """Stores the outcomes that have arrived, and returns this runner's other jobs to the queue."""
        with self._store.transaction():
            for future, job in self._running.items():
                if future.done() and future.exception() is None:
                    self._finish(job._replace(outcome=future.result()))
            jobs.give_back(self._store, self._holder)

    def _ended(self, future: Future[str]) -> Job | None:
        """Returns the job with its outcome or error, or `None` if it paused the queue."""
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
        except Exception as failure:  # Otherwise a bug in one job would block the queue for ever.
            log.exception("A queued job failed")
            error = tr("Something unexpected went wrong: {error}", error=excerpt(repr(failure), 300))
        return self._running[future]._replace(outcome=outcome, error=error)

    def _finish(self, job: Job) -> None:
        if self._record:
            self._record(self._store, job)
            job = job._replace(outcome=job.outcome and "")
        jobs.finish(self._store, job.id, job.outcome, job.error)
        self._finished_here.append(job)
        latest = self._finished_here[-_FAILURES_IN_A_ROW:]
        if len(latest) == _FAILURES_IN_A_ROW and all(finished.error for finished in latest):
            self._pause = self._pause or Paused(tr("{n} in a row failed. {why}", n=_FAILURES_IN_A_ROW, why=job.error))

    def _take(self, room: int, *, is_batch: bool) -> list[Job]:
        now = now_ms()
        taken: list[Job] = []
        while len(taken) < room and (job := jobs.take(self._store, self._name, self._holder, now, now + HOLD_MS)):
            if job.starts >= _MAX_STARTS:
                self._finish(job._replace(error=tr("The app stopped {n} times during this job.", n=job.starts)))
            else:
                taken.append(job)
                if is_batch and job.starts:  # It may have crashed the app, so no more jobs join its batch.
                    break
        return taken


def _empty(store: Store, name: str) -> list[Job]:
    """Removes all of a queue's jobs, and returns them."""
    removed = jobs.of_queue(store, name)
    jobs.clear(store, name)
    return removed
