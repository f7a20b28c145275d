"""Defines the Compare page, with its heading and its two tabs."""

from collections.abc import Callable

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.compare.candidates import CandidatesView
from codeagent_eval.ui.compare.sessions import SessionsView
from codeagent_eval.ui.shared.palette import Palette
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.page_header import PageHeader
from codeagent_eval.ui.widgets.pane import MAX_WIDTH
from codeagent_eval.ui.widgets.tab_order import order_tabs


class ComparePage(Frame):
    def __init__(self, shell: Shell) -> None:
        super().__init__("page")
        self._session_state = shell.session_state
        self._commands = shell.commands
        self._on_picked: Callable[[Summary], object] = lambda _: None
        self.picker = Palette(shell.dialog_parent, shell.session_state, shell.commands, shell.workers, shell.theme)
        titles = {"sessions": tr("Two sessions"), "candidates": tr("Candidates")}
        header = PageHeader(tr("Compare"), tr("What to compare"), titles, MAX_WIDTH)
        self.tabs = header.tabs
        self.sessions = SessionsView(shell.session_state, shell.workers, shell.theme, self._ask_for_session)
        self.candidates = CandidatesView(shell, self._ask_for_session)
        self._views = QStackedWidget()
        for view in (self.sessions, self.candidates):
            self._views.addWidget(view)
        header.add_control(self.candidates.controls)
        self.setLayout(column(header, self._views, spacing=0))
        self.tabs.currentChanged.connect(self._show_tab)
        self.picker.session_chosen.connect(lambda summary: self._on_picked(summary))
        self.sessions.opened.connect(shell.open_session)
        for view in (self.sessions, self.candidates):
            view.changed.connect(shell.commands.update)
        self._show_tab(0)

    @property
    def entry(self) -> QWidget:
        return (self.candidates if self._views.currentWidget() is self.candidates else self.sessions).entry

    def show_view(self, view: QWidget) -> None:
        self.tabs.setCurrentIndex(self._views.indexOf(view))
        self.entry.setFocus()

    def take_files(self, paths: list[str]) -> bool:
        if self.candidates.isVisible():
            self.candidates.form.add_files(paths)
        return self.candidates.isVisible()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.picker.hide()  # It covers the whole window, so it would stay on top of the next page.

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def _show_tab(self, index: int) -> None:
        self._views.setCurrentIndex(index)
        self.candidates.controls.setVisible(self._views.currentWidget() is self.candidates)
        self._commands.update()

    def _ask_for_session(self, question: str, taken: set[str], then: Callable[[Summary], object]) -> None:
        self._on_picked = then
        self.picker.offer(
            question, [summary for summary in self._session_state.listing.sessions if summary.id not in taken]
        )
