"""Runs the queue of deep evaluations: those that the user orders in bulk, and the automatic ones."""

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.model.events import BulkProgress, CallWaiting, EvaluationFinished, Event, JudgeNote
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.service import auto_evaluation, bulk
from codeagent_eval.service.plans import Consent
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.waits import Wait
from codeagent_eval.ui.widgets.workers import Workers

_RUN = "bulk run"
_ESTIMATE = "bulk estimate"
_READ_QUEUE = "bulk queue"
_AUTOMATIC_MS = 60_000


class Bulk(QObject):
    """Estimates, runs and cancels the queue of evaluations, and holds its progress for the bar under the list."""

    changed = Signal()

    def __init__(
        self, window: QWidget, session_state: SessionState, workers: Workers, theme: Theme, toast: Toast
    ) -> None:
        super().__init__(window)
        self._window = window
        self._session_state = session_state
        self._workers = workers
        self._theme = theme
        self._toast = toast
        self.automatic = auto_evaluation.AutoEvaluation()
        self._reset()
        workers.published.connect(self._on_event)
        session_state.list_changed.connect(self._on_list)
        self._timer = QTimer(self, interval=_AUTOMATIC_MS)
        self._timer.timeout.connect(self.queue_ended_sessions)
        self._timer.start()

    @property
    def is_busy(self) -> bool:
        return self.is_estimating or self.progress is not None or self.waiting > 0

    def propose(self, summaries: list[Summary]) -> None:
        """Estimates the cost of evaluating these sessions, and asks the user whether to go ahead."""
        sessions = self._sessions

        def ask(proposal: bulk.BulkProposal) -> None:
            if proposal.session_count:
                self._ask(proposal)
            else:
                self._end_estimate(tr("Each of these is empty, or has been judged since it last changed."))

        self._set_estimating(True)
        self._workers.run(
            lambda cancel: bulk.propose(sessions, summaries, bulk.BulkOptions(), cancel),
            ask,
            self._end_estimate,
            key=_ESTIMATE,
        )

    def resume(self) -> None:
        """Estimates the cost of what is left in the queue, and asks the user whether to go on."""
        sessions = self._sessions
        self._set_estimating(True)
        self._workers.run(
            lambda cancel: bulk.propose_resuming(sessions, cancel),
            self._ask,
            self._end_estimate,
            key=_ESTIMATE,
        )

    def cancel(self) -> None:
        """Cancels the estimate if one is running, and otherwise the whole queue."""
        if self.is_estimating:
            self._workers.cancel(_ESTIMATE)
            self._set_estimating(False)
            return
        sessions = self._sessions
        self._workers.cancel(_RUN)
        self._workers.run(lambda _: bulk.cancel_all(sessions), self._on_ended)

    def queue_ended_sessions(self) -> None:
        """Queues each session that has ended needing attention, once, if the user has asked for that."""
        sessions = self._sessions
        if due := self.automatic.take_due(sessions, self._session_state.listing.sessions):
            self._workers.run(lambda _: auto_evaluation.enqueue(sessions, due), lambda _: self._read_queue())

    def _reset(self) -> None:
        for key in (_RUN, _ESTIMATE):
            self._workers.cancel(key)
        self._sessions = self._session_state.sessions
        self.is_estimating = False
        self.waiting = 0
        self.problem = ""
        self.progress: tuple[int, int] | None = None
        self.wait: Wait | None = None
        self.note = ""
        self._read_queue()

    def _on_list(self) -> None:
        if self._sessions is not self._session_state.sessions:
            self._reset()

    def _read_queue(self) -> None:
        sessions = self._sessions
        self._workers.run(lambda _: bulk.waiting(sessions), self._on_queue_read, lambda _: None, key=_READ_QUEUE)

    def _on_queue_read(self, waiting: dict[bulk.BulkOptions, list[str]]) -> None:
        self.waiting = sum(map(len, waiting.values()))
        is_idle = not (self.progress or self.problem or self.is_estimating)
        if is_idle and auto_evaluation.may_run_queue(self._session_state.app.settings, waiting):
            self._run(bulk.BulkProposal(), Consent.NOT_ASKED)
        self.changed.emit()

    def _set_estimating(self, is_estimating: bool) -> None:
        self.is_estimating = is_estimating
        self.changed.emit()

    def _end_estimate(self, message: str) -> None:
        self._set_estimating(False)
        self._toast.inform(message)
        self._read_queue()  # the command line may have filled it

    def _ask(self, proposal: bulk.BulkProposal) -> None:
        introduction = tr(
            "A shortened copy of each is sent, with its code and file paths, and without the secrets found."
        )
        if skipped := proposal.skipped:
            left_out = trn("{n} more is empty or already judged.", "{n} more are empty or already judged.", skipped)
            introduction = join_sentences(introduction, left_out)
        title = trn("Deep evaluate {n} session?", "Deep evaluate {n} sessions?", proposal.session_count)
        dialog = ConsentDialog(self._window, self._theme, proposal.plan, title, introduction)
        dialog.accepted.connect(lambda: self._run(proposal, Consent.AGREED))
        dialog.rejected.connect(lambda: self._set_estimating(False))
        dialog.open()

    def _run(self, proposal: bulk.BulkProposal, consent: Consent) -> None:
        sessions = self._sessions
        self.progress = (0, proposal.session_count or self.waiting)
        self.problem = ""
        self._set_estimating(False)
        self._workers.run(
            lambda cancel: bulk.run(sessions, proposal, consent, cancel), self._on_ended, self._on_paused, key=_RUN
        )

    def _on_event(self, event: Event) -> None:
        if self.progress is None:
            return
        match event:
            case BulkProgress(done, total):
                self.progress = (done, total)
                self.wait = None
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
        self.progress = None
        self.wait = None
        self.note = ""
        self.problem = reason
        self._read_queue()

    def _on_ended(self, totals: bulk.BulkTotals) -> None:
        self._reset()
        self._session_state.reload_list()
        self.changed.emit()
        if not totals.failed:
            self._toast.inform(totals.words())
            return
        titles = {summary.id: summary.display_title for summary in self._session_state.listing.sessions}
        reasons = [
            f"{titles.get(failure.session_id, failure.session_id)}\n{failure.reason}" for failure in totals.failed
        ]
        self._toast.warn(totals.words(), lambda: MessageDialog(self._window, totals.words(), reasons).open())
