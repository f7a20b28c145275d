"""Defines the Lab's tables and the queries on them. Each `data` is JSON, whose shape the `lab` package knows."""

from collections.abc import Iterable, Sequence
from typing import Any

from peewee import CompositeKey, IntegerField, Model, TextField, fn

from codeagent_eval.store.database import Store, listed, named


class _Run(Model):
    id = TextField(primary_key=True)
    created_at = IntegerField()
    data = TextField()

    class Meta:
        table_name = "lab_runs"


class _Task(Model):
    """Holds a copy of a task, so that a run outlives its suite's file."""

    run = TextField()
    position = IntegerField()
    heading = TextField()
    data = TextField()

    class Meta:
        table_name = "lab_tasks"
        primary_key = CompositeKey("run", "position")


class _Trial(Model):
    """Holds one trial. `data` is what a table of trials shows, and `detail` is the rest."""

    run = TextField()
    number = IntegerField()
    status = TextField()
    data = TextField()
    replies = TextField()
    detail = TextField()

    class Meta:
        table_name = "lab_trials"
        primary_key = CompositeKey("run", "number")


class _Evaluator(Model):
    name = TextField(primary_key=True)
    data = TextField()

    class Meta:
        table_name = "lab_evaluators"


def add_run(store: Store, run: str, created_at: int, data: str) -> None:
    store.run(_Run.insert(id=run, created_at=created_at, data=data))


def set_run(store: Store, run: str, data: str) -> None:
    store.run(_Run.update(data=data).where(_Run.id == run))


def runs(store: Store, run: str | None = None) -> list[str]:
    """Returns the data of one run, or of all runs with the newest first."""
    query = _Run.select(_Run.data).order_by(_Run.created_at.desc())
    return [data for (data,) in store.rows(query.where(_Run.id == run) if run else query)]


def delete_run(store: Store, run: str) -> None:
    store.run(_Run.delete().where(_Run.id == run))


def add_tasks(store: Store, run: str, tasks: Iterable[tuple[str, str]]) -> None:
    """Stores tasks, each given as its heading and its data."""
    fields = [_Task.run, _Task.position, _Task.heading, _Task.data]
    store.insert_rows(fields, [(run, position, *task) for position, task in enumerate(tasks)])


def headings(store: Store, run: str) -> list[str]:
    query = _Task.select(_Task.heading).where(_Task.run == run).order_by(_Task.position)
    return [heading for (heading,) in store.rows(query)]


def tasks(store: Store, run: str, positions: Iterable[int]) -> dict[int, str]:
    query = _Task.select(_Task.position, _Task.data).where(_Task.run == run, _Task.position.in_(listed(positions)))
    return dict(store.rows(query))


def add_trials(store: Store, run: str, trials: Iterable[tuple[int, str, str, str]]) -> None:
    """Stores trials, each given as its number, status, data and detail."""
    fields = [_Trial.run, _Trial.number, _Trial.status, _Trial.data, _Trial.detail]
    store.insert_rows(fields, [(run, *trial) for trial in trials])


def trials(store: Store, run: str) -> list[str]:
    return [data for (data,) in store.rows(_Trial.select(_Trial.data).where(_Trial.run == run).order_by(_Trial.number))]


def whole_trials(store: Store, run: str, numbers: Sequence[int]) -> list[tuple[str, str, str]]:
    """Returns the data, replies and detail of each trial."""
    query = _Trial.select(_Trial.data, _Trial.replies, _Trial.detail).order_by(_Trial.number)
    return store.rows(query.where(_Trial.run == run, _Trial.number.in_(listed(numbers))))


def set_trial(store: Store, run: str, number: int, was: str, status: str, data: str, detail: str | None) -> None:
    """Updates a trial if its status is still `was`, so that only one runner wins. A `detail` of `None` is not set."""
    store.repeat(_set_trial, run=run, number=number, was=was, status=status, data=data, detail=detail)


def _set_trial() -> Any:
    query = _Trial.update(
        status=named("status"), data=named("data"), detail=fn.coalesce(named("detail"), _Trial.detail)
    )
    return query.where(_Trial.run == named("run"), _Trial.number == named("number"), _Trial.status == named("was"))


def set_replies(store: Store, run: str, number: int, status: str, replies: str) -> None:
    query = _Trial.update(replies=replies)
    store.run(query.where(_Trial.run == run, _Trial.number == number, _Trial.status == status))


def status_counts(store: Store) -> list[tuple[str, str, int]]:
    """Returns the number of trials for each run and status."""
    return store.rows(_Trial.select(_Trial.run, _Trial.status, fn.count()).group_by(_Trial.run, _Trial.status))


def evaluators(store: Store) -> list[str]:
    return [data for (data,) in store.rows(_Evaluator.select(_Evaluator.data).order_by(fn.lower(_Evaluator.name)))]


def save_evaluator(store: Store, name: str, data: str) -> None:
    store.insert_rows([_Evaluator.name, _Evaluator.data], [(name, data)])


def delete_evaluator(store: Store, name: str) -> bool:
    return bool(store.run(_Evaluator.delete().where(_Evaluator.name == name)))
