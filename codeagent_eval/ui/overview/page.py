"""Defines the Overview page. It can be the first to be painted, so its board is imported only after that."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.deferred import DeferredPage
from codeagent_eval.ui.widgets.page_header import PageHeader

if TYPE_CHECKING:
    from codeagent_eval.ui.overview.board import OverviewBoard

_MAX_WIDTH = 1160


class OverviewPage(DeferredPage["OverviewBoard"]):
    def __init__(self, shell: Shell) -> None:
        def make() -> "OverviewBoard":
            from codeagent_eval.ui.overview.board import OverviewBoard

            return OverviewBoard(shell, self.header, self._filters, self._view)

        self._shell = shell
        header = PageHeader(tr("Overview"), "", {}, _MAX_WIDTH)
        super().__init__(shell.theme, shell.workers, header, "ui.overview.board", make, loads_at_once=False)
        self.waiting.show_message("gauge", tr("Adding up your sessions…"), "")

    def make_parts(self) -> Iterator[QWidget]:
        from codeagent_eval.ui.overview.filters import OverviewFilters
        from codeagent_eval.ui.overview.view import OverviewView

        self._filters = OverviewFilters()
        yield self._filters
        self._view = OverviewView(self._shell, self._filters, _MAX_WIDTH)
        yield self._view

    @property
    def entry(self) -> QWidget:
        return self.board.entry if self.board else self

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.board is None:
            QTimer.singleShot(0, self, self.load)
