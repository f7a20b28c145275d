"""Reads and writes the durable queues of jobs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from peewee import SQL, fn

from codeagent_eval.store.database import Store, listed, named
from codeagent_eval.store.models import JobRow

_IS_OPEN = SQL("(outcome IS NULL AND error IS NULL)")  # spelt as its index is, or SQLite would not use that


class Job(NamedTuple):
    id: int
    subject: str
    payload: str
    starts: int
    outcome: str | None
    error: str | None

    @property
    def is_open(self) -> bool:
        return self.outcome is None and self.error is None


_COLUMNS = [getattr(JobRow, name) for name in Job._fields]


def add(store: Store, queue: str, payloads: Mapping[str, str]) -> None:
    """Queues a job for each subject. One that is waiting keeps its place, and one that has finished starts again."""
    store.run(JobRow.delete().where(JobRow.queue == queue, JobRow.subject.in_(listed(payloads)), ~_IS_OPEN))
    store.upsert_rows(
        [JobRow.queue, JobRow.subject],
        [JobRow.payload],
        [(queue, subject, payload) for subject, payload in payloads.items()],
    )


def of_queue(store: Store, queue: str) -> list[Job]:
    return [Job(*row) for row in store.rows(JobRow.select(*_COLUMNS).where(JobRow.queue == queue).order_by(JobRow.id))]


def counts(store: Store, queue: str) -> tuple[int, int]:
    """Returns how many of the queue's jobs are finished, and how many there are."""
    every = JobRow.select(fn.count()).where(JobRow.queue == queue)
    total, still_open = store.rows(every.select(fn.count(), every.where(_IS_OPEN)))[0]
    return total - still_open, total


def holders(store: Store, now: int) -> list[tuple[str, str]]:
    """Returns each queue that has jobs in progress, with the runner that holds them."""
    held = JobRow.select(JobRow.queue, JobRow.holder).where(JobRow.holder.is_null(False), JobRow.held_until > now)
    return store.rows(held.distinct())


def take(store: Store, queue: str, holder: str, now: int, until: int) -> Job | None:
    for row in store.repeat(_first_free, queue=queue, now=now):
        store.repeat(_hold, job=row[0], holder=holder, until=until)
        return Job(*row)
    return None


def renew(store: Store, holder: str, until: int) -> None:
    store.run(JobRow.update(held_until=until).where(JobRow.holder == holder))


def finish(store: Store, job: int, outcome: str | None, error: str | None) -> None:
    store.repeat(_finish, job=job, outcome=outcome, error=error)


def give_back(store: Store, holder: str) -> None:
    store.run(JobRow.update(holder=None, held_until=0, starts=JobRow.starts - 1).where(JobRow.holder == holder))


def clear(store: Store, queue: str) -> None:
    store.run(JobRow.delete().where(JobRow.queue == queue))


def _first_free() -> Any:
    free = JobRow.select(*_COLUMNS).where(JobRow.queue == named("queue"), _IS_OPEN, JobRow.held_until <= named("now"))
    return free.order_by(JobRow.id).limit(SQL("1"))


def _hold() -> Any:
    held = JobRow.update(holder=named("holder"), held_until=named("until"), starts=JobRow.starts + SQL("1"))
    return held.where(JobRow.id == named("job"))


def _finish() -> Any:
    finished = JobRow.update(outcome=named("outcome"), error=named("error"), holder=SQL("NULL"))
    return finished.where(JobRow.id == named("job"))
