"""Runs the queue of deep evaluations: those that the user orders in bulk, and the automatic ones."""

import time

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.model.events import BulkProgress, CallWaiting, EvaluationFinished, Event, JudgeNote
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import in_sequence
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import bulk
from codeagent_eval.service.plans import plan_for_many
from codeagent_eval.ui.state.consent import ConsentDialog
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.waits import Wait
from codeagent_eval.ui.widgets.workers import Workers

_RUN, _ESTIMATE, _LOOK = "bulk run", "bulk estimate", "bulk look"
_AUTOMATIC_MS = 60_000


class Bulk(QObject):
    changed = Signal()

    def __init__(
        self, window: QWidget, session_state: SessionState, workers: Workers, theme: Theme, toast: Toast
    ) -> None:
        super().__init__(window)
        self._window, self._session_state, self._workers = window, session_state, workers
        self._theme, self._toast = theme, toast
        self._since = time.time() * 1000
        self._offered: set[tuple[str, int | None]] = set()
        self._start_over()
        workers.published.connect(self._on_event)
        session_state.list_changed.connect(self._on_list)
        self._timer = QTimer(self, interval=_AUTOMATIC_MS)
        self._timer.timeout.connect(self.look_for_endings)
        self._timer.start()

    @property
    def is_busy(self) -> bool:
        return self.is_estimating or self.progress is not None or self.waiting > 0

    def propose(self, summaries: list[Summary]) -> None:
        sessions = self._sessions

        def estimate(cancel: CancelToken) -> list[bulk.BulkPlan]:
            chosen = bulk.unjudged(sessions, summaries)
            bulk.check_nothing_else_waits(sessions, chosen)
            return [bulk.estimate(sessions, chosen, bulk.BulkOptions(), cancel)]

        def ask(batches: list[bulk.BulkPlan]) -> None:
            skipped = len(summaries) - len(batches[0].summaries)
            if skipped == len(summaries):
                self._end_estimate(tr("Each of these is empty, or has been judged since it last changed."))
            else:
                self._ask(batches, is_new=True, skipped=skipped)

        self._set_estimating(True)
        self._workers.run(estimate, ask, self._end_estimate, key=_ESTIMATE)

    def resume(self) -> None:
        sessions = self._sessions
        self._set_estimating(True)
        self._workers.run(
            lambda cancel: bulk.estimate_waiting(sessions, cancel),
            lambda batches: self._ask(batches, is_new=False),
            self._end_estimate,
            key=_ESTIMATE,
        )

    def cancel(self) -> None:
        """An estimate, or else the whole queue."""
        if self.is_estimating:
            self._workers.cancel(_ESTIMATE)
            self._set_estimating(False)
            return
        sessions = self._sessions
        self._workers.cancel(_RUN)
        self._workers.run(lambda _: bulk.cancel_all(sessions), self._on_ended)

    def look_for_endings(self) -> None:
        """Queues each session that has ended needing attention, once, if the user has asked for that."""
        sessions, settings = self._sessions, self._session_state.app.settings
        if not (settings.auto_evaluate and settings.judge.is_set_up):
            self._since = time.time() * 1000
            return
        ended = (
            bulk.ended_badly(self._session_state.overview.sessions, self._since) if sessions.scope.is_everyday else []
        )
        if fresh := [each for each in ended if (each.id, each.updated_at) not in self._offered]:
            self._offered.update((each.id, each.updated_at) for each in fresh)
            order = bulk.BulkOptions(automatic=True)
            self._workers.run(
                lambda _: bulk.enqueue(sessions, bulk.unjudged(sessions, fresh), order),
                lambda _: self._look_at_queue(),
            )

    def _start_over(self) -> None:
        for key in (_RUN, _ESTIMATE):
            self._workers.cancel(key)
        self._sessions = self._session_state.sessions
        self.is_estimating, self.waiting, self.problem = False, 0, ""
        self.progress: tuple[int, int] | None = None
        self.wait: Wait | None = None
        self.note = ""
        self._look_at_queue()

    def _on_list(self) -> None:
        if self._sessions is not self._session_state.sessions:
            self._start_over()

    def _look_at_queue(self) -> None:
        sessions = self._sessions
        self._workers.run(lambda _: bulk.waiting(sessions), self._on_looked, lambda _: None, key=_LOOK)

    def _on_looked(self, waiting: dict[bulk.BulkOptions, list[str]]) -> None:
        """What the user ordered is resumed only by the user."""
        self.waiting = sum(map(len, waiting.values()))
        is_automatic = self._session_state.app.settings.auto_evaluate and all(each.automatic for each in waiting)
        if waiting and is_automatic and not (self.progress or self.problem or self.is_estimating):
            self._run([], is_new=False)
        self.changed.emit()

    def _set_estimating(self, is_estimating: bool) -> None:
        self.is_estimating = is_estimating
        self.changed.emit()

    def _end_estimate(self, message: str) -> None:
        self._set_estimating(False)
        self._toast.inform(message)
        self._look_at_queue()  # the command line may have filled it

    def _ask(self, batches: list[bulk.BulkPlan], *, is_new: bool, skipped: int = 0) -> None:
        n = sum(len(each.summaries) for each in batches)
        lead = tr("A shortened copy of each is sent, with its code and file paths, and without the secrets found.")
        if skipped:
            left_out = trn("{n} more is empty or already judged.", "{n} more are empty or already judged.", skipped)
            lead = in_sequence(lead, left_out)
        plan = plan_for_many([each.plan for each in batches], len(batches))
        title = trn("Deep evaluate {n} session?", "Deep evaluate {n} sessions?", n)
        dialog = ConsentDialog(self._window, self._theme, plan, title, lead)
        dialog.accepted.connect(lambda: self._run(batches, is_new=is_new))
        dialog.rejected.connect(lambda: self._set_estimating(False))
        dialog.open()

    def _run(self, batches: list[bulk.BulkPlan], *, is_new: bool) -> None:
        sessions = self._sessions

        def run(cancel: CancelToken) -> bulk.BulkTotals:
            for each in batches:
                each.judges.approve(each.plan.destinations)
                if is_new:
                    bulk.enqueue(sessions, each.summaries, each.order)
            return bulk.run(sessions, batches, cancel)

        self.progress, self.problem = (0, sum(len(each.summaries) for each in batches) or self.waiting), ""
        self._set_estimating(False)
        self._workers.run(run, self._on_ended, self._on_paused, key=_RUN)

    def _on_event(self, event: Event) -> None:
        if self.progress is None:
            return
        match event:
            case BulkProgress(done, total):
                self.progress, self.wait = (done, total), None
            case CallWaiting():
                self.wait = Wait.of(event)
            case JudgeNote(text=text):
                self.note = text
            case EvaluationFinished():
                self._session_state.reload_list()
            case _:
                return
        self.changed.emit()

    def _on_paused(self, reason: str) -> None:
        self.progress, self.wait, self.note, self.problem = None, None, "", reason
        self._look_at_queue()

    def _on_ended(self, tally: bulk.BulkTotals) -> None:
        self._start_over()
        self._session_state.reload_list()
        self.changed.emit()
        if not tally.failed:
            self._toast.inform(tally.words())
            return
        titles = {each.id: each.display_title for each in self._session_state.overview.sessions}
        reasons = [f"{titles.get(each.session_id, each.session_id)}\n{each.reason}" for each in tally.failed]
        self._toast.warn(tally.words(), lambda: MessageDialog(self._window, tally.words(), reasons).open())
