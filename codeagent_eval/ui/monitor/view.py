"""What every view of the Monitor does."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.ui.monitor.exits import Exits
from codeagent_eval.ui.widgets.basics import Item, column
from codeagent_eval.ui.widgets.pane import page_pane
from codeagent_eval.ui.widgets.theme import M

R = TypeVar("R")


class MonitorView(QWidget, Generic[R]):
    changed = Signal()
    """Its `question` has."""
    is_filtered = True

    def __init__(self, exits: Exits) -> None:
        super().__init__()
        self.exits = exits

    def question(self, monitor: Monitor) -> Callable[[SelectedData], R]:
        """What to work out. It runs on a worker, so it must hold no widget."""
        raise NotImplementedError

    def show_report(self, report: R, selection: Selection) -> None:
        raise NotImplementedError

    def on_shown(self) -> None:
        """Follows each report, once the view is in front."""

    def is_empty(self, report: R) -> bool:
        """Whether the filters have left it nothing to show, so that the page should offer to widen them."""
        return False

    def lay_out(self, *items: Item) -> None:
        self.area = page_pane(column(*items, spacing=M))
        self.setLayout(column(self.area))
