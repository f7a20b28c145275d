"""Defines the Candidates tab of the Compare page."""

from uuid import uuid4

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.comparison import Candidate, Comparison
from codeagent_eval.core.model.events import CallWaiting, EvaluationEvent, Event
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.compare.deciding import ComparisonAnswers, decide
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import comparing
from codeagent_eval.service.judges import JudgeOptions
from codeagent_eval.service.plans import Consent
from codeagent_eval.ui.compare.controls import Controls
from codeagent_eval.ui.compare.form import CandidateForm
from codeagent_eval.ui.compare.progress import ProgressCard
from codeagent_eval.ui.compare.sessions import AskForSession
from codeagent_eval.ui.compare.verdict import VerdictCard
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Callout, column
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.pane import page_pane
from codeagent_eval.ui.widgets.theme import L

_KEY = "compare"


class CandidatesView(QWidget):
    """Runs a comparison: it checks the form, asks for consent, shows the progress and then the result."""

    changed = Signal()

    def __init__(self, shell: Shell, ask: AskForSession) -> None:
        super().__init__()
        self._shell = shell
        self._session_state = shell.session_state
        self._workers = shell.workers
        theme = shell.theme
        self._subject: str | None = None
        """This identifies the events of the running comparison. It is `None` while none is running."""
        self._answers: ComparisonAnswers | None = None
        self._compared: tuple[str, list[Candidate]] | None = None
        self.result: Comparison | None = None
        self.form = CandidateForm(shell.session_state, shell.workers, theme, ask)
        self.controls = Controls(shell.commands)
        self.progress = ProgressCard(theme)
        self.notice = Placeholder(theme)
        self.stale = Callout(theme, "history")
        self.verdict = VerdictCard(theme)
        parts = (self.form, self.progress, self.notice, self.stale, self.verdict)
        self.scroller = page_pane(column(*parts, spacing=L), tr("Candidates"))
        self.setLayout(column(self.scroller))
        self.entry: QWidget = self.form.task

        self.form.changed.connect(self._show_state)
        self.controls.strategy.changed.connect(self._decide)
        self.notice.action.clicked.connect(lambda: shell.commands.run("judge"))
        self.notice.action.clicked.connect(self.notice.hide)
        shell.workers.published.connect(self._on_event)
        self.notice.hide()
        self._show_state()

    @property
    def is_running(self) -> bool:
        return self._subject is not None

    @property
    def can_run_again(self) -> bool:
        """Returns whether to offer a run without the cache.

        After an unscored run, a normal one asks only for the missing answers.
        """
        is_scored = self.result is not None and self.result.status != "unscored"
        return is_scored and not self.is_running and self.form.contents == self._compared

    def run(self, *, again: bool = False, preview: bool = False) -> None:
        """Starts a comparison.

        `again` bypasses the cache. With `preview`, the user is asked first even if the provider is approved.
        """
        sessions = self._session_state.sessions
        read = self.form.reader()
        task, held = self.form.contents
        try:
            comparing.check_request(task, len(held))
        except InputError as error:
            self._show_form_problem(str(error))
            return
        if not self._session_state.app.settings.judge.is_set_up:
            text = tr("Choose a model, hosted or on this machine. Nothing is sent until you have approved it.")
            self._show_placeholder("cheese", tr("Comparing candidates needs a judge"), text, tr("Set up a judge…"))
            return
        self._subject = uuid4().hex
        self.form.problem.show_message(None)
        self.notice.hide()
        self._show_state()
        self.scroller.reveal(self.progress)
        options = JudgeOptions(again=again)
        self._workers.run(
            lambda cancel: comparing.prepare(sessions, task, read(), options, cancel),
            lambda prepared: self._on_prepared(prepared, preview),
            self._show_form_problem,
            key=_KEY,
        )

    def cancel(self) -> None:
        self._workers.cancel(_KEY)
        self._stop()

    def _on_prepared(self, prepared: comparing.PreparedComparison, preview: bool) -> None:
        self.form.show_texts(prepared.candidates)
        if not (preview or prepared.plan.needs_approval):
            self._send(prepared)
            return
        introduction = tr(
            "The task and the candidates are sent without their names, and without the secrets that were found."
        )
        if prepared.plan.needs_approval:
            introduction = join_sentences(introduction, tr("You are asked once for each address."))
        title = tr("Send these candidates to the judge?")
        dialog = ConsentDialog(self._shell.dialog_parent, self._shell.theme, prepared.plan, title, introduction)
        dialog.accepted.connect(lambda: self._send(prepared))
        dialog.rejected.connect(self.cancel)
        dialog.open()

    def _send(self, prepared: comparing.PreparedComparison) -> None:
        def ask_judge(cancel: CancelToken) -> ComparisonAnswers:
            return comparing.ask_judge(sessions, prepared, subject, Consent.AGREED, cancel)

        def done(answers: ComparisonAnswers) -> None:
            self._subject = None
            self._answers = answers
            self._compared = (prepared.task, prepared.candidates)
            self._decide()
            self.scroller.reveal(self.verdict)

        sessions = self._session_state.sessions
        subject = self._subject or ""
        self.progress.show_count(0, len(prepared.candidates))
        self._workers.run(ask_judge, done, self._fail, key=_KEY)

    def _show_form_problem(self, problem: str) -> None:
        self._stop()
        self.form.problem.show_message(problem)
        self.scroller.reveal(self.form.problem)

    def _fail(self, error: str) -> None:
        self._answers = self.result = None
        self._stop()
        self._show_placeholder("circle-alert", tr("The comparison failed"), error, tr("Check the judge…"), "red")

    def _show_placeholder(self, icon: str, title: str, text: str, action: str, tone: str = "faint") -> None:
        self.notice.show_message(icon, title, text, action, tone)
        self.scroller.reveal(self.notice)

    def _stop(self) -> None:
        self._subject = None
        self._show_state()

    def _decide(self) -> None:
        """Picks the winner by the chosen strategy. Every strategy uses the same answers, so switching costs nothing."""
        if self._answers:
            self.result = decide(self._answers, self.controls.strategy.value)
            self.verdict.show_result(self.result)
            self._show_state()

    def _show_state(self) -> None:
        result = None if self.is_running or not self.form.columns.all else self.result
        is_stale = result is not None and self.form.contents != self._compared
        self.progress.setVisible(self.is_running)
        if not self.is_running:
            self.progress.reset()
        self.verdict.setVisible(result is not None)
        self.stale.show_message(tr("The task or the candidates have changed since this result.") if is_stale else None)
        self.form.mark_winner(result.winner if result and not is_stale else None)
        if self.is_running:
            self.controls.offer(self.controls.cancel)
        else:
            self.controls.offer(self.controls.again if self.can_run_again else self.controls.run)
        self.changed.emit()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, EvaluationEvent) and event.subject == self._subject:
            self.progress.follow(event)
            if isinstance(event, CallWaiting):
                self.scroller.reveal(self.progress)
