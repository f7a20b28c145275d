"""Stands in for the Monitor until pyqtgraph has loaded, which would stall the window."""

import importlib
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.i18n import tr
from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.monitor.board import Board
    from codeagent_eval.ui.window import MainWindow


class MonitorPage(Frame):
    def __init__(self, window: "MainWindow", workers: Workers) -> None:
        self._waiting = EmptyState(window.theme)
        self._place = column(self._waiting)
        super().__init__("page", self._place)
        self._window, self._workers = window, workers
        self.board: Board | None = None
        self._wanted = ""
        self._waiting.say("chart-column", tr("Adding up your sessions…"), "")
        workers.run(lambda _: importlib.import_module("codeagent_eval.ui.monitor.board"), self._add_board)

    @property
    def entry(self) -> QWidget:
        return self.board.tabs if self.board else self

    def show_view(self, key: str) -> None:
        self._wanted = key
        if self.board:
            self.board.show_view(key)

    def show_the_present(self) -> None:
        """Lifts any filter that could hide what has just happened."""
        if self.board:
            self.board.filters.start_over()

    def _add_board(self, _: object) -> None:
        from codeagent_eval.ui.monitor.board import Board

        self.board = Board(self._window, self._workers)
        if self._wanted:
            self.board.show_view(self._wanted)
        self._waiting.hide()
        self._place.addWidget(self.board)
        self.board.show()
        if self.isVisible():
            self.entry.setFocus()
