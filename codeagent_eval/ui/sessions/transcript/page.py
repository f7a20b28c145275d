"""The Transcript tab: reads the selected session when it is on show, and follows citations into it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from codeagent_eval.core.model.evaluation import Coverage
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service import transcripts
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.outline import Transcript
from codeagent_eval.ui.sessions.transcript.model import TranscriptModel
from codeagent_eval.ui.sessions.transcript.trail import TrailBar
from codeagent_eval.ui.sessions.transcript.view import TranscriptView
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.navigator import Navigator, TraceTarget
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Frame, column, row
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.workers import Workers


class TranscriptPage(Frame):
    def __init__(
        self,
        session_state: SessionState,
        navigator: Navigator,
        commands: CommandRegistry,
        workers: Workers,
        theme: Theme,
        max_width: int,
    ) -> None:
        super().__init__("page")
        self._session_state, self._navigator, self._workers = session_state, navigator, workers
        self._read_for: tuple[str, Coverage | None, int | None] | None = None
        self._is_reading = self._must_follow = False
        self.rows = TranscriptModel()
        self.view = TranscriptView(self.rows, Typesetter(session_state, workers, theme), theme)
        self.trail, self.empty = TrailBar(session_state, navigator, commands, theme, max_width), EmptyState(theme)
        self._pages = QStackedWidget()
        for page in (self.empty, self.view):
            self._pages.addWidget(page)
        self._pages.setMaximumWidth(max_width)
        self._column = column(self.trail, row(self._pages), spacing=0)
        self.setLayout(self._column)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # holds the focus until there are rows to take it
        session_state.selection_changed.connect(self._on_selection)
        session_state.view_changed.connect(self._catch_up)
        navigator.moved.connect(self._on_moved)
        self.view.note_clicked.connect(self._on_note)
        self.view.row_commands = [commands.actions["show-in-trace"]]
        self._on_selection()
        self._on_moved()

    @property
    def spot(self) -> TraceTarget | None:
        """The current row's."""
        transcript, current = self.rows.transcript, self.view.currentIndex().row()
        if transcript is None or current < 0:
            return None
        item = transcript.item(current)
        return TraceTarget(transcript.step_ids[item.step - 1], item.step, item.call.id if item.call else "")

    def take_focus(self) -> None:
        (self.view if self._pages.currentWidget() is self.view else self).setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._navigator.show(self._navigator.way_back)
        else:
            super().keyPressEvent(event)

    def _on_selection(self) -> None:
        self._workers.cancel("transcript")
        self._read_for, self._is_reading = None, False
        self.rows.replace(None)
        self._say("loader-circle", tr("Reading the session…") if self._session_state.selected else "", "")

    def _catch_up(self) -> None:
        """A running session is read again each time that it has changed, but never twice at once."""
        view, sessions = self._session_state.view, self._session_state.sessions
        if view is None or self._is_reading or not self.isVisible():
            return
        state = (view.summary.id, view.analysis.rules.coverage if view.analysis else None, view.summary.updated_at)
        if state == self._read_for:
            self.rows.set_findings(self._session_state.findings)
            self._follow()
            return
        self._read_for, self._is_reading = state, True
        self._workers.run(
            lambda cancel: transcripts.read(sessions, state[0], cancel),
            self._on_read,
            self._on_failed,
            key="transcript",
        )

    def _on_read(self, transcript: Transcript) -> None:
        self._is_reading = False
        if len(transcript):
            had_focus = self.hasFocus()
            self._pages.setCurrentWidget(self.view)
            if had_focus:
                self.view.setFocus()
        else:
            self._say("scroll-text", tr("Nothing to show"), tr("This session has no messages."))
        self.rows.replace(transcript)
        self.rows.set_findings(self._session_state.findings)
        self._follow()
        self._catch_up()

    def _on_failed(self, error: str) -> None:
        self._is_reading = False
        self.rows.replace(None)
        self._say("triangle-alert", tr("The transcript cannot be shown"), error)

    def _say(self, icon: str, title: str, text: str) -> None:
        if self.view.hasFocus():
            self.setFocus()
        self.empty.say(icon, title, text)
        self._pages.setCurrentWidget(self.empty)

    def _on_note(self, citation: Citation, step: int) -> None:
        if transcript := self.rows.transcript:
            self._navigator.follow(citation, citation.locate(transcript).index(step))

    def _on_moved(self) -> None:
        self._must_follow = self._navigator.stop is not None
        self.trail.show_stop()
        self._follow()

    def _follow(self) -> None:
        stop, transcript = self._navigator.stop, self.rows.transcript
        if not (self._must_follow and stop and transcript and self.isVisible()) or self._is_reading:
            return
        self._must_follow = False
        citation, position = stop
        step = citation.locate(transcript)[position]
        self.trail.show_step(step)
        if step is not None:
            self._column.activate()  # the bar has just taken room from the rows
            self.view.reveal(citation.row_in(transcript, step))
