"""Defines a page whose content is slow to import."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.building import build_in_steps
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.page_header import PageHeader
from codeagent_eval.ui.widgets.tab_order import order_tabs
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.workers import Workers

B = TypeVar("B", bound=QWidget)


class DeferredPage(Frame, Generic[B]):
    """Shows its header at once, and its content, the `board`, when a worker thread has imported that."""

    def __init__(
        self,
        theme: Theme,
        workers: Workers,
        header: PageHeader,
        module: str,
        make: Callable[[], B],
        *,
        loads_at_once: bool = True,
    ) -> None:
        """Imports `module`, at once or when `load` is called, and calls `make` once it has loaded."""
        self.header = header
        self.waiting = EmptyState(theme)
        self._layout = column(header, self.waiting, spacing=0)
        super().__init__("page", self._layout)
        self.board: B | None = None
        self._pending_action: Callable[[B], object] | None = None
        self._start_loading: Callable[[], None] | None = lambda: workers.load([module], lambda: self._build(make))
        if loads_at_once:
            self.load()

    def load(self) -> None:
        """Starts to load the board, unless that has begun."""
        start, self._start_loading = self._start_loading, None
        if start:
            start()

    @property
    def entry(self) -> QWidget:
        """Returns the widget that takes the focus when the page opens."""
        return self.header.tabs

    def when_ready(self, act: Callable[[B], object]) -> None:
        """Calls `act` with the board, now or once it has loaded. Only the latest waiting call is kept."""
        if self.board:
            act(self.board)
        else:
            self._pending_action = act

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def make_parts(self) -> Iterator[QWidget]:
        """Makes any large parts of the board ahead of it, one in each turn of the event loop."""
        return iter(())

    def _build(self, make: Callable[[], B]) -> None:
        board: B

        def parts() -> Iterator[QWidget]:
            nonlocal board
            yield from self.make_parts()
            board = make()
            board.hide()
            self._layout.addWidget(board)
            yield board

        build_in_steps(self, parts(), lambda: self._show(board))

    def _show(self, board: B) -> None:
        self.board = board
        self.waiting.hide()
        board.show()
        if self.isVisible():
            self.entry.setFocus()
        if self._pending_action:
            self._pending_action(board)
