"""A run of like widgets that are used again, so that a live update takes neither the focus nor much time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.ui.widgets.theme import L

T = TypeVar("T")
W = TypeVar("W", bound=QWidget)


class WidgetPool(QWidget, Generic[W]):
    def __init__(self, make: Callable[[int], W], columns: int = 1) -> None:
        """`make` is given the new widget's position."""
        super().__init__()
        self._make, self._columns = make, columns
        self.widgets: list[W] = []
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(L)
        self._grid.setVerticalSpacing(0)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for position in range(columns):
            self._grid.setColumnStretch(position, 1)

    def paired(self, items: Sequence[T]) -> Iterator[tuple[W, T]]:
        while (position := len(self.widgets)) < len(items):
            self.widgets.append(self._make(position))
            self._grid.addWidget(self.widgets[-1], *divmod(position, self._columns))
        for position, each in enumerate(self.widgets):
            each.setVisible(position < len(items))
        self.setVisible(bool(items))
        return zip(self.widgets, items, strict=False)
