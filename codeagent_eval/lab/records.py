"""Stores runs in the library. A trial's result is stored in the transaction that takes it off the queue."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs import holders
from codeagent_eval.lab.runs import (
    Reply,
    Run,
    RunProgress,
    RunState,
    Task,
    TaskHeading,
    Trial,
    TrialOutcome,
    TrialStatus,
    WholeTrial,
)
from codeagent_eval.store import database, jobs, lab, model_calls
from codeagent_eval.store.database import Store

_TRIAL = msgspec.json.Decoder(Trial)


class Spending(Struct, frozen=True):
    """Holds what a run has cost so far."""

    cost_usd: float | None
    """This covers every call whose tokens were reported, judges' too. It is `None` if one has no price."""
    unconfirmed_usd: float
    """This is the most that the other calls can have cost: those in flight, lost, or answered without a count."""
    is_estimate: bool = False


class Results(Struct, frozen=True):
    """Holds a run with its tasks' headings and its trials, but without the replies and details of the trials."""

    progress: RunProgress
    headings: list[TaskHeading]
    trials: list[Trial]
    spending: Spending

    @property
    def run(self) -> Run:
        return self.progress.run


class Records:
    """Reads and writes one run in the library."""

    def __init__(self, library: Path, run_id: str) -> None:
        self.library = library
        self.id = run_id
        self.queue = _queue_of(run_id)

    @property
    def gone(self) -> str:
        return tr("The run {id} has been deleted.", id=self.id)

    def create(self, run: Run, tasks: Sequence[Task], trials: Sequence[WholeTrial]) -> None:
        with database.writing(self.library) as store:
            lab.add_run(store, run.id, run.created_at, _json_text(run))
            lab.add_tasks(store, run.id, ((_json_text(task.heading), _json_text(task.data)) for task in tasks))
            rows = (
                (trial.trial.number, trial.trial.status.value, _json_text(trial.trial), _json_text(trial.detail))
                for trial in trials
            )
            lab.add_trials(store, run.id, rows)

    def run(self) -> Run:
        with database.reading(self.library) as store:
            return self._run(store)

    def exists(self) -> bool:
        with database.reading(self.library) as store:
            return bool(lab.runs(store, self.id))

    def results(self) -> Results:
        with database.reading(self.library) as store:
            run = self._run(store)
            trials = self._trials(store)
            progress = _progress(run, Counter(trial.status for trial in trials), holders.busy_queues(store))
            headings = [msgspec.json.decode(data, type=TaskHeading) for data in lab.headings(store, self.id)]
            return Results(progress, headings, trials, _spending(model_calls.spent_for(store, self.id)))

    def whole(self, numbers: Sequence[int]) -> tuple[list[WholeTrial], dict[int, Raw]]:
        """Returns these trials with their replies and details, and the data of their tasks by position."""
        with database.reading(self.library) as store:
            trials = self._whole(store, numbers)
            tasks = lab.tasks(store, self.id, {trial.trial.task for trial in trials})
        return trials, {position: Raw(data) for position, data in tasks.items()}

    def change_run(self, **changes: Any) -> None:
        with database.writing(self.library, durable=False) as store:
            self._change_run(store, **changes)

    def enqueue(self, *, retry: bool, **changes: Any) -> None:
        """Queues the pending trials and, with `retry`, those that can be tried again.

        `changes` are applied to the run.
        """
        with database.writing(self.library, durable=False) as store:
            self._change_run(store, is_cancelled=False, note="", **changes)
            wanted = [trial for trial in self._trials(store) if retry and trial.outcome.can_retry]
            for trial in wanted:
                self._set(store, trial, structs.replace(trial, outcome=TrialOutcome(status=TrialStatus.PENDING)))
            wanted = [trial for trial in self._trials(store) if trial.status is TrialStatus.PENDING]
            jobs.add(store, self.queue, dict.fromkeys((str(trial.number) for trial in wanted), ""))

    def cancel(self) -> None:
        """Empties the run's queue, and keeps the results so far."""
        with database.writing(self.library) as store:
            self._change_run(store, is_cancelled=True, note="")
            jobs.clear(store, self.queue)

    def delete(self, store: Store) -> None:
        jobs.clear(store, self.queue)
        lab.delete_run(store, self.id)

    def keep_replies(self, number: int, replies: Sequence[Reply]) -> None:
        with database.writing(self.library) as store:
            lab.set_replies(store, self.id, number, TrialStatus.PENDING, _json_text(replies))

    def finish(self, store: Store, trial: Trial, detail: Raw | None) -> None:
        written = None if detail is None else _json_text(detail)
        lab.set_trial(store, self.id, trial.number, TrialStatus.PENDING, trial.status, _json_text(trial), written)

    def amend(self, number: int, change: Callable[[WholeTrial], tuple[TrialOutcome, Raw]]) -> None:
        """Changes the outcome of a finished trial, as when a person scores it."""
        with database.writing(self.library) as store:
            for whole in self._whole(store, [number]):
                if whole.trial.status is TrialStatus.PENDING:
                    raise InputError(tr("This trial is being run again. Score it when that is done."))
                outcome, detail = change(whole)
                self._set(store, whole.trial, structs.replace(whole.trial, outcome=outcome), _json_text(detail))

    def _run(self, store: Store) -> Run:
        for data in lab.runs(store, self.id):
            return msgspec.json.decode(data, type=Run)
        raise InputError(self.gone)

    def _change_run(self, store: Store, **changes: Any) -> None:
        lab.set_run(store, self.id, _json_text(structs.replace(self._run(store), **changes)))

    def _trials(self, store: Store) -> list[Trial]:
        return list(map(_TRIAL.decode, lab.trials(store, self.id)))

    def _whole(self, store: Store, numbers: Sequence[int]) -> list[WholeTrial]:
        return [
            WholeTrial(_TRIAL.decode(data), msgspec.json.decode(replies, type=list[Reply]), Raw(detail))
            for data, replies, detail in lab.whole_trials(store, self.id, numbers)
        ]

    def _set(self, store: Store, before: Trial, after: Trial, detail: str | None = None) -> None:
        lab.set_trial(store, self.id, before.number, before.status, after.status, _json_text(after), detail)


def progress_of_runs(library: Path) -> list[RunProgress]:
    """Returns the progress of every run, newest first."""
    counts: dict[str, Counter[TrialStatus]] = defaultdict(Counter)
    with database.reading(library) as store:
        for run_id, status, n in lab.status_counts(store):
            counts[run_id][TrialStatus(status)] = n
        runs = [msgspec.json.decode(data, type=Run) for data in lab.runs(store)]
        busy = holders.busy_queues(store)
    return [_progress(run, counts[run.id], busy) for run in runs]


def _progress(run: Run, counts: Counter[TrialStatus], busy: set[str]) -> RunProgress:
    if not counts[TrialStatus.PENDING]:
        return RunProgress(run, RunState.FINISHED, counts)
    idle = RunState.CANCELLED if run.is_cancelled else RunState.PAUSED
    return RunProgress(run, RunState.RUNNING if _queue_of(run.id) in busy else idle, counts)


def _spending(groups: list[tuple[bool, float, int, bool]]) -> Spending:
    found = {bool(is_reported): (round(cost, 10), unpriced) for is_reported, cost, unpriced, _ in groups}
    is_estimate = any(estimated for *_, estimated in groups)
    cost, unpriced = found.get(True, (0.0, 0))
    is_unknown = unpriced or (found and True not in found)
    return Spending(None if is_unknown else cost, found.get(False, (0.0, 0))[0], is_estimate)


def _queue_of(run_id: str) -> str:
    return f"lab {run_id}"


def _json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()
