"""Defines the base class of the Monitor's views."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.monitor.selection import SelectedData, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.widgets.basics import Item, column
from codeagent_eval.ui.widgets.pane import page_pane
from codeagent_eval.ui.widgets.theme import M

R = TypeVar("R")


class MonitorView(QWidget, Generic[R]):
    """Shows one kind of report. A subclass says how to compute it in `question`, and draws it in `show_report`."""

    changed = Signal()
    """This is emitted when the view's controls change, so that its report must be computed again."""
    is_filtered = True

    def __init__(self, context: MonitorContext) -> None:
        super().__init__()
        self.context = context

    def question(self, monitor: Monitor) -> Callable[[SelectedData], R]:
        """Returns the function that computes the report. That runs in a worker, so it must not refer to a widget."""
        raise NotImplementedError

    def show_report(self, report: R, selection: Selection) -> None:
        raise NotImplementedError

    def on_shown(self) -> None:
        """Does any work that needs the view to be visible. It is called after each report is shown."""

    def is_empty(self, report: R) -> bool:
        """Returns whether the filters leave nothing to show, so that the page should offer to clear them."""
        return False

    def lay_out(self, *items: Item) -> None:
        self.area = page_pane(column(*items, spacing=M))
        self.setLayout(column(self.area))
