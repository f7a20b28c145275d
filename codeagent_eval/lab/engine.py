"""Plays a run's trials from the durable queue, whatever their kind."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import msgspec
from msgspec import Raw, structs

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.logs.operations import elapsed_ms
from codeagent_eval.core.model.costs import total_cost
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.phrases import Words, words_of
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.queue import Paused, Queue
from codeagent_eval.lab.calling import Caller
from codeagent_eval.lab.kind import Attempt, SuiteKind
from codeagent_eval.lab.records import Records
from codeagent_eval.lab.runs import Trial, TrialOutcome, TrialStatus, WholeTrial
from codeagent_eval.lab.sandbox.interface import Mounts, Sandbox
from codeagent_eval.lab.trial_sessions import TrialSessions
from codeagent_eval.llm.messages import Fault, ModelError
from codeagent_eval.store.database import Store
from codeagent_eval.store.jobs import Job

Lend = Callable[[CancelToken, Mounts], AbstractContextManager[Sandbox]]
_FINISHED = msgspec.json.Decoder(tuple[Trial, Raw])


class Engine:
    """Plays the queued trials of one run on several threads, and stores each outcome and session."""

    def __init__(self, records: Records, kind: SuiteKind, caller: Caller, lend: Lend, sessions: TrialSessions) -> None:
        self._records = records
        self._kind = kind
        self._caller = caller
        self._lend = lend
        self._sessions = sessions
        results = records.results()
        self._run = results.run
        self._headings = results.headings
        self._trials = {trial.number: trial for trial in results.trials}
        waiting, self._tasks = records.whole(
            [trial.number for trial in results.trials if trial.status is TrialStatus.PENDING]
        )
        self._waiting = {whole.trial.number: whole for whole in waiting}

    def play(self, at_once: int, on_progress: Callable[[int, int], object], cancel: CancelToken) -> None:
        """Plays the queue until it is empty. Raises `Paused` or `Cancelled` with the rest still queued."""
        total = len(self._trials)
        queue = Queue(self._records.library, self._records.queue, self._record)
        try:
            queue.run(self._work, at_once, lambda done, queued: on_progress(total - queued + done, total), cancel)
        except Paused as pause:
            self._records.change_run(note=str(pause))
            raise
        finally:
            if not self._records.exists():  # A trial may have written its session after the run was deleted.
                self._sessions.delete()

    def _work(self, job: Job, stop: CancelToken) -> str:
        stop.check()
        before = self._current_trial(job)
        started = time.monotonic()
        number = before.trial.number
        task = before.trial.task
        attempt = Attempt(
            self._run,
            before,
            self._tasks[task],
            self._caller,
            lambda mounts: self._lend(stop, mounts),
            lambda replies: self._records.keep_replies(number, replies),
            stop,
        )
        try:
            outcome = self._kind.play(attempt)
        except AppError as error:
            if isinstance(error, ModelError) and error.fault is Fault.BUDGET:
                raise Paused(str(error)) from None
            outcome = _error(words_of(error))
        trial = structs.replace(
            before.trial, outcome=outcome, duration_ms=elapsed_ms(started), api_issues=len(attempt.api_issues)
        )
        model = attempt.contestant.model
        if model or attempt.steps or attempt.log:
            name = self._caller.endpoint_of(model).model if model else None
            self._sessions.write(attempt, self._headings[task], name, outcome)
            trial = _with_replies(trial, attempt)
        if attempt.contestant.command:
            trial = self._with_logged_cost(trial, attempt)
        return msgspec.json.encode((trial, attempt.detail)).decode()

    def _with_logged_cost(self, trial: Trial, attempt: Attempt) -> Trial:
        """Returns the trial with the tokens and cost that the log of the user's own agent shows."""
        spend = self._caller.prices.spend(attempt.log.usage if attempt.log else [])
        return structs.replace(
            trial,
            has_replies=True,
            tokens=spend.tokens,
            cost_usd=spend.cost_usd,
            known_cost_usd=spend.known_cost_usd if spend.unpriced_models else None,
            cost_is_estimate=bool(spend.estimates),
        )

    def _current_trial(self, job: Job) -> WholeTrial:
        """Returns the trial as it is stored now. Another process may have paid for its reply since this one began."""
        known = self._waiting.pop(int(job.subject), None)
        if known and not self._run.contestants[known.trial.contestant].model:
            return known
        trials, tasks = self._records.whole([int(job.subject)])
        if not trials:
            raise Paused(self._records.gone)
        self._tasks |= tasks
        return trials[0]

    def _record(self, store: Store, job: Job) -> None:
        if job.outcome:
            self._records.finish(store, *_FINISHED.decode(job.outcome))
        else:
            trial = structs.replace(self._trials[int(job.subject)], outcome=_error(job.error or ""))
            self._records.finish(store, trial, None)


def _error(reason: Words) -> TrialOutcome:
    return TrialOutcome(status=TrialStatus.ERROR, why=reason, can_retry=True)


def _with_replies(trial: Trial, attempt: Attempt) -> Trial:
    replies = attempt.replies
    if not replies:
        return structs.replace(trial, has_session=True)
    tokens = [reply.completion.tokens for reply in replies if reply.completion.tokens]
    return structs.replace(
        trial,
        has_session=True,
        has_replies=True,
        tokens=Tokens.sum(tokens) if len(tokens) == len(replies) else None,
        cost_usd=total_cost(reply.cost_usd for reply in replies),
        cost_is_estimate=any(reply.cost_is_estimate for reply in replies),
        was_cut_off=any(reply.completion.cut_off for reply in replies),
    )
