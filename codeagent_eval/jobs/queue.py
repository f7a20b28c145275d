"""Work that outlives the process: a queue in the library, which the window and the command line can share."""

import logging
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from pathlib import Path

from codeagent_eval.core.clock import now_ms
from codeagent_eval.core.errors import AppError, Cancelled
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.store import database, jobs
from codeagent_eval.store.jobs import Job

log = logging.getLogger(__name__)
# A runner renews its hold well within this. When one dies, its jobs are free again after it.
HOLD_MS = 12_000
_RENEW_SECONDS, _POLL_SECONDS = 2.0, 0.1
_MOST_STARTS, _FAILURES_IN_A_ROW = 3, 3
Work = Callable[[Job, CancelToken], str]
"""Returns the outcome to store. Raises `AppError` to fail the job, or `Paused`."""


class Paused(AppError):
    """The other jobs would fail too, so they stay in the queue."""


class Queue:
    def __init__(self, library: Path, name: str) -> None:
        self._library, self._name = library, name

    def add(self, payloads: Mapping[str, str]) -> None:
        """By subject."""
        with database.writing(self._library) as store:
            jobs.add(store, self._name, payloads)

    def jobs(self) -> list[Job]:
        with database.reading(self._library) as store:
            return jobs.of_queue(store, self._name)

    def clear(self) -> list[Job]:
        """Returns what it held. A runner in another process stops after the jobs that it has in hand."""
        with database.writing(self._library) as store:
            held = jobs.of_queue(store, self._name)
            jobs.clear(store, self._name)
        return held

    def run(
        self, work: Work, at_once: int, on_progress: Callable[[int, int], object], cancel: CancelToken
    ) -> list[Job]:
        """Until none is left, and then empties the queue and returns its jobs. However it ends, no job is lost."""
        holder, stop = uuid.uuid4().hex, CancelToken()
        running: dict[Future[str], Job] = {}
        own: list[Job] = []
        renewed, told = -_RENEW_SECONDS, None
        try:
            with ThreadPoolExecutor(at_once) as pool:
                try:
                    while True:
                        done = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
                        for future in done:
                            self._finish(running.pop(future), future, own)
                        cancel.check()
                        if not done and time.monotonic() - renewed < _RENEW_SECONDS:
                            cancel.sleep(0 if running else _POLL_SECONDS)
                            continue
                        renewed = time.monotonic()
                        taken, finished, total = self._take(holder, at_once - len(running))
                        running |= {pool.submit(copy_context().run, work, job, stop): job for job in taken}
                        if told != (finished, total):
                            on_progress(*(told := (finished, total)))
                        if not running and finished == total and (ended := self._end()) is not None:
                            # Another runner may have emptied the queue first.
                            return list({job.id: job for job in (*ended, *own)}.values())
                finally:
                    stop.cancel()
        finally:
            self._give_back(holder, running)

    def _take(self, holder: str, room: int) -> tuple[list[Job], int, int]:
        """With how many jobs have finished, and how many there are."""
        now, taken = now_ms(), list[Job]()
        with database.writing(self._library, durable=False) as store:
            jobs.renew(store, holder, now + HOLD_MS)
            while len(taken) < room and (job := jobs.take(store, self._name, holder, now, now + HOLD_MS)):
                if job.starts >= _MOST_STARTS:
                    jobs.finish(store, job.id, None, tr("The app stopped {n} times during this one.", n=job.starts))
                else:
                    taken.append(job)
            return taken, *jobs.counts(store, self._name)

    def _finish(self, job: Job, future: Future[str], own: list[Job]) -> None:
        """Adds it to this runner's `own`."""
        outcome = error = None
        try:
            outcome = future.result()
        except (Paused, Cancelled):
            raise
        except AppError as failure:
            error = str(failure)
        except Exception as failure:  # or one job's fault would hold up the queue for ever
            log.exception("A queued job failed")
            error = tr("Something unexpected went wrong: {error}", error=excerpt(repr(failure), 300))
        with database.writing(self._library) as store:
            jobs.finish(store, job.id, outcome, error)
            finished, total = jobs.counts(store, self._name)
        own.append(job._replace(outcome=outcome, error=error))
        if sum(bool(each.error) for each in own[-_FAILURES_IN_A_ROW:]) == _FAILURES_IN_A_ROW and finished < total:
            raise Paused(tr("{n} in a row failed. {reason}", n=_FAILURES_IN_A_ROW, reason=error))

    def _end(self) -> list[Job] | None:
        """`None` if a job was added a moment ago."""
        with database.writing(self._library) as store:
            held = jobs.of_queue(store, self._name)
            if any(job.is_open for job in held):
                return None
            jobs.clear(store, self._name)
        return held

    def _give_back(self, holder: str, running: Mapping[Future[str], Job]) -> None:
        with database.writing(self._library) as store:
            for future, job in running.items():
                if future.done() and future.exception() is None:
                    jobs.finish(store, job.id, future.result(), None)
            jobs.give_back(store, holder)
