"""Defines the Monitor page. Its board is loaded in the background, because the charts are slow to import."""

from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.deferred import DeferredPage
from codeagent_eval.ui.widgets.page_header import PageHeader
from codeagent_eval.ui.widgets.pane import MAX_WIDTH

if TYPE_CHECKING:
    from codeagent_eval.ui.monitor.board import MonitorBoard


class MonitorPage(DeferredPage["MonitorBoard"]):
    def __init__(self, shell: Shell) -> None:
        def make() -> "MonitorBoard":
            from codeagent_eval.ui.monitor.board import MonitorBoard

            return MonitorBoard(shell, self.header)

        titles = {
            "spend": tr("Spend"),
            "quality": tr("Quality"),
            "tools": tr("Tools"),
            "errors": tr("Errors"),
            "live": tr("Live"),
            "budgets": tr("Budgets"),
        }
        header = PageHeader(tr("Monitor"), tr("What to monitor"), titles, MAX_WIDTH)
        super().__init__(shell.theme, shell.workers, header, "ui.monitor.board", make)
        self.waiting.show_message("chart-column", tr("Adding up your sessions…"), "")

    def prepare(self) -> None:
        """Loads the totals before the page is opened."""
        if self.board is None and not self.isVisible():
            self.when_ready(lambda board: board.prepare())

    def show_view(self, key: str) -> None:
        self.header.show_tab(key)

    def show_the_present(self) -> None:
        """Resets the filters, which could hide what has just happened."""
        if self.board:
            self.board.filters.start_over()
