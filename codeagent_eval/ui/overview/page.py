"""Defines the Overview page. It can be the first to be painted, so its board is imported only after that."""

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

            return OverviewBoard(shell, self.header, _MAX_WIDTH)

        header = PageHeader(tr("Overview"), "", {}, _MAX_WIDTH)
        super().__init__(shell.theme, shell.workers, header, "ui.overview.board", make, loads_at_once=False)
        self.waiting.show_message("gauge", tr("Adding up your sessions…"), "")

    @property
    def entry(self) -> QWidget:
        return self.board.entry if self.board else self

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.board is None:
            QTimer.singleShot(0, self, self.load)
