"""Defines the Compare page, with its heading and its two tabs."""

from collections.abc import Callable
from functools import cached_property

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
        self._shell = shell
        self._session_state = shell.session_state
        self._commands = shell.commands
        self._on_picked: Callable[[Summary], object] = lambda _: None
        self.picker = Palette(shell.dialog_parent, shell.session_state, shell.commands, shell.workers, shell.theme)
        titles = {"sessions": tr("Two sessions"), "candidates": tr("Candidates")}
        self._header = header = PageHeader(tr("Compare"), tr("What to compare"), titles, MAX_WIDTH)
        self.tabs = header.tabs
        self.sessions = SessionsView(shell.session_state, shell.workers, shell.theme, self._ask_for_session)
        self._views = QStackedWidget()
        self._views.addWidget(self.sessions)
        self.setLayout(column(header, self._views, spacing=0))
        self.tabs.currentChanged.connect(self._show_tab)
        self.picker.session_chosen.connect(lambda summary: self._on_picked(summary))
        self.sessions.opened.connect(shell.open_session)
        self.sessions.changed.connect(shell.commands.update)

    @cached_property
    def candidates(self) -> CandidatesView:
        view = CandidatesView(self._shell, self._ask_for_session)
        self._views.addWidget(view)
        view.controls.hide()
        self._header.add_control(view.controls)
        view.changed.connect(self._commands.update)
        return view

    @property
    def has_candidates(self) -> bool:
        """Returns whether the Candidates tab has been made, which happens when it is first needed."""
        return self._views.count() > 1

    @property
    def entry(self) -> QWidget:
        return (self.sessions if self._views.currentWidget() is self.sessions else self.candidates).entry

    def show_view(self, view: QWidget) -> None:
        self.tabs.setCurrentIndex(self._views.indexOf(view))
        self.entry.setFocus()

    def take_files(self, paths: list[str]) -> bool:
        is_wanted = self.has_candidates and self.candidates.isVisible()
        if is_wanted:
            self.candidates.form.add_files(paths)
        return is_wanted

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.picker.hide()  # It covers the whole window, so it would stay on top of the next page.

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def _show_tab(self, index: int) -> None:
        self._views.setCurrentWidget(self.candidates if index else self.sessions)
        self.candidates.controls.setVisible(bool(index))
        self._commands.update()

    def _ask_for_session(self, question: str, taken: set[str], then: Callable[[Summary], object]) -> None:
        self._on_picked = then
        self.picker.offer(
            question, [summary for summary in self._session_state.listing.sessions if summary.id not in taken]
        )
