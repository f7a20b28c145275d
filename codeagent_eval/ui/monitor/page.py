"""The Monitor, whose charts are slow to load."""

from typing import TYPE_CHECKING

from codeagent_eval.core.i18n import tr
from codeagent_eval.ui.widgets.deferred import DeferredPage
from codeagent_eval.ui.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.monitor.board import Board
    from codeagent_eval.ui.window import MainWindow


class MonitorPage(DeferredPage["Board"]):
    def __init__(self, window: "MainWindow", workers: Workers) -> None:
        def make() -> "Board":
            from codeagent_eval.ui.monitor.board import Board

            return Board(window, workers)

        super().__init__(window.theme, workers, "codeagent_eval.ui.monitor.board", make)
        self.waiting.say("chart-column", tr("Adding up your sessions…"), "")

    def show_view(self, key: str) -> None:
        self.when_ready(lambda board: board.show_view(key))

    def show_the_present(self) -> None:
        """Lifts any filter that could hide what has just happened."""
        if self.board:
            self.board.filters.start_over()
