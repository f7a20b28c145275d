"""A page that shows its header at once, and its board when that has loaded."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.compare.header import Header
from codeagent_eval.ui.compare.tab_order import order_tabs
from codeagent_eval.ui.theme import Theme
from codeagent_eval.ui.widgets.deferred import B, DeferredPage
from codeagent_eval.ui.workers import Workers


class HeadedPage(DeferredPage[B]):
    def __init__(self, theme: Theme, workers: Workers, header: Header, module: str, make: Callable[[], B]) -> None:
        super().__init__(theme, workers, module, make)
        self.header = header
        self._place.setSpacing(0)
        self._place.insertWidget(0, header)

    @property
    def entry(self) -> QWidget:
        return self.header.tabs

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)
