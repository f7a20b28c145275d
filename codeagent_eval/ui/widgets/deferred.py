"""A page that shows its header at once, and its board when that has loaded, which would stall the window."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.page_header import PageHeader
from codeagent_eval.ui.widgets.tab_order import order_tabs
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.workers import Workers

B = TypeVar("B", bound=QWidget)


class DeferredPage(Frame, Generic[B]):
    def __init__(self, theme: Theme, workers: Workers, header: PageHeader, module: str, make: Callable[[], B]) -> None:
        """`make` is called once `module` has loaded."""
        self.header, self.waiting = header, EmptyState(theme)
        self._place = column(header, self.waiting, spacing=0)
        super().__init__("page", self._place)
        self.board: B | None = None
        self._wanted: Callable[[B], object] | None = None
        workers.load([module], lambda: self._add(make()))

    @property
    def entry(self) -> QWidget:
        return self.header.tabs

    def when_ready(self, act: Callable[[B], object]) -> None:
        if self.board:
            act(self.board)
        else:
            self._wanted = act

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def _add(self, board: B) -> None:
        self.board = board
        self.waiting.hide()
        self._place.addWidget(board)
        board.show()
        if self.isVisible():
            self.entry.setFocus()
        if self._wanted:
            self._wanted(board)
