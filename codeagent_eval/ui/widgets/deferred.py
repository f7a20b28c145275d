"""Stands in for a page until its modules have loaded, which would stall the window."""

import importlib
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from PySide6.QtWidgets import QTabBar, QWidget

from codeagent_eval.ui.theme import Theme
from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.workers import Workers


class _Tabbed(Protocol):
    tabs: QTabBar


B = TypeVar("B", bound=_Tabbed)


class DeferredPage(Frame, Generic[B]):
    def __init__(self, theme: Theme, workers: Workers, module: str, make: Callable[[], B]) -> None:
        """`make` is called once `module` has loaded."""
        self.waiting = EmptyState(theme)
        self._place = column(self.waiting)
        super().__init__("page", self._place)
        self.board: B | None = None
        self._wanted: Callable[[B], object] | None = None
        workers.run(lambda _: importlib.import_module(module), lambda _: self._add(make()))

    @property
    def entry(self) -> QWidget:
        return self.board.tabs if self.board else self

    def when_ready(self, act: Callable[[B], object]) -> None:
        if self.board:
            act(self.board)
        else:
            self._wanted = act

    def _add(self, board: B) -> None:
        assert isinstance(board, QWidget)
        self.board = board
        self.waiting.hide()
        self._place.addWidget(board)
        board.show()
        if self.isVisible():
            self.entry.setFocus()
        if self._wanted:
            self._wanted(board)
