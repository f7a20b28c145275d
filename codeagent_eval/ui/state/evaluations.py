"""Tracks the deep evaluations in progress, of which each session has at most one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from codeagent_eval.core.model.evaluation import Evaluation, Fallback, Review, Tier
from codeagent_eval.core.model.events import (
    CallWaiting,
    EvaluationEvent,
    Event,
    JudgeNote,
    ReviewerAnswered,
    TierFailed,
    TierStarted,
)
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.waits import Wait
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.service.evaluating import PreparedEvaluation


@dataclass
class RunningEvaluation:
    """Holds the progress of one evaluation, as the judges' events have reported it."""

    summary: Summary
    announce: bool = False
    """It is set if the run was started from outside the window, so the user may not be looking."""
    tier: Tier | None = None
    reviews: dict[str, Review] = field(default_factory=dict)
    fallbacks: list[Fallback] = field(default_factory=list)
    waits: dict[str, Wait] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Evaluations(QObject):
    """Prepares, sends and cancels evaluations on worker threads, and signals their progress."""

    changed = Signal()
    running_changed = Signal()
    """It is emitted, along with `changed`, when an evaluation begins or ends."""
    finished = Signal(object, object)
    """It carries the `RunningEvaluation` and its `Evaluation`."""
    failed = Signal(str, bool)
    """It carries the reason, and whether the run was to be announced."""
    consent_needed = Signal(object, object)
    """It carries the `RunningEvaluation` and its `PreparedEvaluation`. Answer with `send` or `cancel`."""

    def __init__(self, session_state: SessionState, workers: Workers) -> None:
        super().__init__()
        self._session_state = session_state
        self._workers = workers
        self.running: dict[str, RunningEvaluation] = {}
        self.running_changed.connect(self.changed)
        workers.published.connect(self._on_event)

    @property
    def selected_run(self) -> RunningEvaluation | None:
        selected = self._session_state.selected
        return self.running.get(selected.id) if selected else None

    def start(
        self,
        summary: Summary,
        *,
        tier: Tier | None = None,
        rubric: str = DEFAULT_RUBRIC,
        announce: bool = False,
        again: bool = False,
        preview: bool = False,
    ) -> None:
        """Starts an evaluation. `again` bypasses the cache, and `preview` asks the user even if already approved."""
        if summary.id in self.running:
            self.running[summary.id].announce |= announce
            return
        run = self.running[summary.id] = RunningEvaluation(summary, announce)
        sessions = self._session_state.sessions

        def prepare(cancel: CancelToken) -> "PreparedEvaluation":
            from codeagent_eval.service import evaluating  # not at start-up

            options = evaluating.EvaluationOptions(
                tiers=(tier,) if tier else evaluating.CASCADE, rubric=rubric, again=again
            )
            return evaluating.prepare(sessions, summary, options, evaluating.judges_for(sessions.app, options), cancel)

        def proceed(prepared: "PreparedEvaluation") -> None:
            if prepared.plan.needs_approval or (preview and prepared.plan.requests):
                self.consent_needed.emit(run, prepared)
            else:
                self.send(run, prepared)

        self._workers.run(prepare, proceed, lambda error: self._fail(run, error), key=f"evaluate {summary.id}")
        self.running_changed.emit()

    def send(self, run: RunningEvaluation, prepared: "PreparedEvaluation") -> None:
        """Runs a prepared evaluation, once the user has agreed or need not be asked."""
        sessions = self._session_state.sessions

        def evaluate(cancel: CancelToken) -> Evaluation:
            from codeagent_eval.service import evaluating
            from codeagent_eval.service.plans import Consent

            return evaluating.evaluate(sessions, prepared, Consent.AGREED, cancel)

        if self.running.get(run.summary.id) is run:
            self._workers.run(
                evaluate,
                lambda result: self._finish(run, result),
                lambda error: self._fail(run, error),
                key=f"evaluate {run.summary.id}",
            )

    def start_current(self) -> None:
        """Evaluates the current session. It scans first, since that may have begun a moment ago."""
        sessions = self._session_state.sessions

        def find(cancel: CancelToken) -> Summary:
            sessions.refresh(cancel)
            return sessions.find(None)

        self._workers.run(
            find,
            lambda summary: self.start(summary, announce=True),
            lambda error: self.failed.emit(error, True),
            key="find current",
        )

    def cancel(self, session_id: str) -> None:
        self._workers.cancel(f"evaluate {session_id}")
        if self.running.pop(session_id, None):
            self.running_changed.emit()

    def cancel_all(self) -> None:
        self._workers.cancel("find current")
        for session_id in list(self.running):
            self.cancel(session_id)

    def _on_event(self, event: Event) -> None:
        if not isinstance(event, EvaluationEvent) or not (run := self.running.get(event.subject)):
            return
        match event:
            case TierStarted(tier=tier):
                run.tier = tier
                run.waits = {}
            case CallWaiting(name=name):
                run.waits[name] = Wait.of(event)
            case JudgeNote(text=text):
                run.notes.append(text)
            case ReviewerAnswered(review=review):
                run.reviews[review.id] = review
                run.waits.pop(review.name, None)
            case TierFailed(fallback=fallback):
                run.fallbacks.append(fallback)
            case _:
                return
        self.changed.emit()

    def _finish(self, run: RunningEvaluation, result: Evaluation) -> None:
        del self.running[run.summary.id]
        self._session_state.add_result(result)
        self.running_changed.emit()
        self.finished.emit(run, result)

    def _fail(self, run: RunningEvaluation, error: str) -> None:
        del self.running[run.summary.id]
        self.running_changed.emit()
        self.failed.emit(error, run.announce)
