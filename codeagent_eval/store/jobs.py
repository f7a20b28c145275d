"""Queries on the queues of jobs."""

from collections.abc import Mapping
from typing import NamedTuple

from peewee import SQL, fn

from codeagent_eval.store.database import Store, listed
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
    """A subject that is waiting keeps its place, and takes the new payload. One that has finished starts again."""
    store.run(JobRow.delete().where(JobRow.queue == queue, JobRow.subject.in_(listed(payloads)), ~_IS_OPEN))
    store.upsert_rows([JobRow.queue, JobRow.subject], [JobRow.payload], [(queue, *each) for each in payloads.items()])


def of_queue(store: Store, queue: str) -> list[Job]:
    return [Job(*row) for row in store.rows(JobRow.select(*_COLUMNS).where(JobRow.queue == queue).order_by(JobRow.id))]


def counts(store: Store, queue: str) -> tuple[int, int]:
    """Finished, and all."""
    every = JobRow.select(fn.count()).where(JobRow.queue == queue)
    total, still_open = store.rows(every.select(fn.count(), every.where(_IS_OPEN)))[0]
    return total - still_open, total


def holders(store: Store, now: int) -> list[tuple[str, str]]:
    """Each queue of which jobs are held, with who holds them."""
    held = JobRow.select(JobRow.queue, JobRow.holder).where(JobRow.holder.is_null(False), JobRow.held_until > now)
    return store.rows(held.distinct())


def take(store: Store, queue: str, holder: str, now: int, until: int) -> Job | None:
    free = JobRow.select(*_COLUMNS).where(JobRow.queue == queue, _IS_OPEN, JobRow.held_until <= now)
    for row in store.rows(free.order_by(JobRow.id).limit(1)):
        store.run(JobRow.update(holder=holder, held_until=until, starts=JobRow.starts + 1).where(JobRow.id == row[0]))
        return Job(*row)
    return None


def renew(store: Store, holder: str, until: int) -> None:
    store.run(JobRow.update(held_until=until).where(JobRow.holder == holder))


def finish(store: Store, job: int, outcome: str | None, error: str | None) -> None:
    store.run(JobRow.update(outcome=outcome, error=error, holder=None).where(JobRow.id == job))


def give_back(store: Store, holder: str) -> None:
    store.run(JobRow.update(holder=None, held_until=0, starts=JobRow.starts - 1).where(JobRow.holder == holder))


def clear(store: Store, queue: str) -> None:
    store.run(JobRow.delete().where(JobRow.queue == queue))
