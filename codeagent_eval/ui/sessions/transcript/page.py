"""Defines the Transcript tab's page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from codeagent_eval.core.model.evaluation import Coverage
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.outline import Transcript
from codeagent_eval.ui.sessions.transcript.citation_bar import CitationBar
from codeagent_eval.ui.sessions.transcript.finder import TranscriptFinder
from codeagent_eval.ui.sessions.transcript.follower import LiveFollower
from codeagent_eval.ui.sessions.transcript.model import TranscriptModel
from codeagent_eval.ui.sessions.transcript.prompt_jumper import PromptJumper
from codeagent_eval.ui.sessions.transcript.view import TranscriptView
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.navigator import Navigator, TraceTarget
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Frame, column, row, rule
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.theme import XL, S, Theme
from codeagent_eval.ui.widgets.workers import Workers


class TranscriptPage(Frame):
    """Reads the selected session while the tab is visible, and scrolls to the steps that a citation names."""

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
        self._session_state = session_state
        self._navigator = navigator
        self._workers = workers
        self._last_read_state: tuple[str, Coverage | None, int | None] | None = None
        self._is_reading = self._must_follow = False
        self.rows = TranscriptModel()
        self.view = TranscriptView(self.rows, Typesetter(session_state, workers), theme)
        self.finder = TranscriptFinder(self.view, workers, theme)
        self.prompts = PromptJumper(self.view, theme)
        self.follower = LiveFollower(self.view, theme)
        tools = row(margins=(XL, S - 2, XL, S - 2))
        tools.addWidget(self.finder, 1)
        tools.addWidget(self.prompts)
        self._reader = Frame("", column(tools, rule(), self.view, spacing=0))
        self.citation_bar = CitationBar(session_state, navigator, commands, theme, max_width)
        self.empty = EmptyState(theme)
        self._pages = QStackedWidget()
        for page in (self.empty, self._reader):
            self._pages.addWidget(page)
        self._pages.setMaximumWidth(max_width)
        self._column = column(self.citation_bar, row(self._pages), spacing=0)
        self.setLayout(self._column)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # holds the focus until there are rows to take it
        session_state.selection_changed.connect(self._on_selection)
        session_state.view_changed.connect(self._read_if_changed)
        session_state.scanner.live.updated.connect(self._read_if_changed)
        navigator.moved.connect(self._on_moved)
        navigator.find_requested.connect(self._take_query)
        self.view.note_clicked.connect(self._on_note)
        self.view.row_commands = [commands.actions["show-in-trace"]]
        self._on_selection()
        self._on_moved()
        self._take_query()

    @property
    def has_rows(self) -> bool:
        return self._pages.currentWidget() is self._reader

    @property
    def trace_target(self) -> TraceTarget | None:
        """Returns the place in the trace that corresponds to the current row."""
        transcript = self.rows.transcript
        current = self.view.currentIndex().row()
        if transcript is None or current < 0:
            return None
        item = transcript.item(current)
        return TraceTarget(transcript.step_ids[item.step - 1], item.step, item.call.id if item.call else "")

    def take_focus(self) -> None:
        (self.view if self.has_rows else self).setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._read_if_changed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.finder.field.text() and not self._navigator.stop:
            self.finder.field.clear()
        elif event.key() == Qt.Key.Key_Escape:
            self._navigator.show(self._navigator.return_tab)
        elif event.key() == Qt.Key.Key_Slash and self.has_rows:
            self.finder.take_focus()
        else:
            super().keyPressEvent(event)

    def _on_selection(self) -> None:
        self._workers.cancel("transcript")
        self._last_read_state = None
        self._is_reading = False
        self.rows.replace(None)
        self.finder.field.clear()
        self.follower.set_live(False)
        self._show_placeholder("loader-circle", tr("Reading the session…") if self._session_state.selected else "", "")

    def _read_if_changed(self) -> None:
        """Reads the transcript if the session has changed since the last read. Only one read runs at a time."""
        view = self._session_state.view
        sessions = self._session_state.sessions
        if view is None or self._is_reading or not self.isVisible():
            return
        state = (view.summary.id, view.analysis.rules.coverage if view.analysis else None, view.summary.updated_at)
        live = self._session_state.scanner.live
        following = live.following
        if (revision := live.revision(view.summary.path)) is None:
            following = None
        else:
            state = (view.summary.id, None, revision)
        if state == self._last_read_state:
            self._show_verdicts()
            self._follow()
            return
        self._last_read_state = state
        self._is_reading = True

        def read(cancel: CancelToken) -> Transcript:
            if following:
                return following.read_transcript(view.summary.id, view.summary.path, cancel)
            return sessions.read_transcript(view.summary.id, cancel)

        self._workers.run(read, self._on_read, self._on_failed, key="transcript")

    def _on_read(self, transcript: Transcript) -> None:
        self._is_reading = False
        if len(transcript):
            had_focus = self.hasFocus()
            self._pages.setCurrentWidget(self._reader)
            if had_focus:
                self.view.setFocus()
        else:
            self._show_placeholder("scroll-text", tr("Nothing to show"), tr("This session has no messages."))
        is_first_read = self.rows.transcript is None
        if not is_first_read and len(transcript) > self.rows.rowCount():
            self.follower.set_live(True)  # It has grown, even if its request has ended since.
        self.rows.replace(transcript)
        self._show_verdicts()
        if is_first_read and self._is_live and not (self._must_follow or self.finder.is_waiting_to_jump):
            self.view.go_to_end()
        self._follow()
        self.finder.search()
        self._read_if_changed()

    @property
    def _is_live(self) -> bool:
        row = self._session_state.selected
        return row is not None and (row.is_running or row.is_waiting)

    def _show_verdicts(self) -> None:
        self.rows.set_verdicts(self._session_state.findings, self._session_state.requests)
        if self._is_live:
            self.follower.set_live(True)

    def _take_query(self) -> None:
        if (query := self._navigator.find_query) is not None:
            self._navigator.find_query = None
            self.finder.open_at_first_match(query)

    def _on_failed(self, error: str) -> None:
        self._is_reading = False
        self.rows.replace(None)
        self._show_placeholder("triangle-alert", tr("The transcript cannot be shown"), error)

    def _show_placeholder(self, icon: str, title: str, text: str) -> None:
        if self.view.hasFocus() or self.finder.field.hasFocus():
            self.setFocus()
        self.empty.show_message(icon, title, text)
        self._pages.setCurrentWidget(self.empty)

    def _on_note(self, citation: Citation, step: int) -> None:
        if transcript := self.rows.transcript:
            self._navigator.follow(citation, citation.locate(transcript).index(step))

    def _on_moved(self) -> None:
        self._must_follow = self._navigator.stop is not None
        self.citation_bar.show_stop()
        self._follow()

    def _follow(self) -> None:
        stop = self._navigator.stop
        transcript = self.rows.transcript
        if not (self._must_follow and stop and transcript and self.isVisible()) or self._is_reading:
            return
        self._must_follow = False
        citation, position = stop
        step = citation.locate(transcript)[position]
        self.citation_bar.show_step(step)
        if step is not None:
            self._column.activate()  # the bar has just taken room from the rows
            self.view.reveal(citation.row_in(transcript, step))
