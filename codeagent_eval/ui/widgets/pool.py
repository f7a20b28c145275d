"""Defines a grid of reusable widgets."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.ui.widgets.theme import L

T = TypeVar("T")
W = TypeVar("W", bound=QWidget)


class WidgetPool(QWidget, Generic[W]):
    """Reuses its widgets from one update to the next, so that a live update is quick and keeps the focus."""

    def __init__(self, make: Callable[[int], W], columns: int = 1) -> None:
        """Creates an empty pool. `make` builds a widget, given its position."""
        super().__init__()
        self._make = make
        self._columns = columns
        self.widgets: list[W] = []
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(L)
        self._grid.setVerticalSpacing(0)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for position in range(columns):
            self._grid.setColumnStretch(position, 1)

    def paired(self, items: Sequence[T]) -> Iterator[tuple[W, T]]:
        """Shows as many widgets as there are items, and returns each widget with its item."""
        while (position := len(self.widgets)) < len(items):
            self.widgets.append(self._make(position))
            self._grid.addWidget(self.widgets[-1], *divmod(position, self._columns))
        for position, widget in enumerate(self.widgets):
            widget.setVisible(position < len(items))
        self.setVisible(bool(items))
        return zip(self.widgets, items, strict=False)
