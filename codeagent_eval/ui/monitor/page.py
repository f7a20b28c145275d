"""The Monitor, whose charts are slow to load."""

from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.deferred import DeferredPage
from codeagent_eval.ui.widgets.page_header import PageHeader
from codeagent_eval.ui.widgets.pane import MAX_WIDTH
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow
    from codeagent_eval.ui.monitor.board import MonitorBoard


class MonitorPage(DeferredPage["MonitorBoard"]):
    def __init__(self, window: "MainWindow", workers: Workers) -> None:
        def make() -> "MonitorBoard":
            from codeagent_eval.ui.monitor.board import MonitorBoard

            return MonitorBoard(window, workers, self.header)

        titles = {
            "spend": tr("Spend"),
            "quality": tr("Quality"),
            "tools": tr("Tools"),
            "errors": tr("Errors"),
            "live": tr("Live"),
            "budgets": tr("Budgets"),
        }
        header = PageHeader(tr("Monitor"), tr("What to monitor"), titles, MAX_WIDTH)
        super().__init__(window.theme, workers, header, "ui.monitor.board", make)
        self.waiting.say("chart-column", tr("Adding up your sessions…"), "")

    def show_view(self, key: str) -> None:
        self.header.turn_to(key)

    def show_the_present(self) -> None:
        """Lifts any filter that could hide what has just happened."""
        if self.board:
            self.board.filters.start_over()
