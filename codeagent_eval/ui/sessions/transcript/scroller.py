"""Defines an item view for rows that differ in height."""

from bisect import bisect_right
from itertools import accumulate

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QRegion, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView

from codeagent_eval.ui.widgets.table import Index
from codeagent_eval.ui.widgets.theme import M

_WHEEL_STEP = 24
_MEASURED_ABOVE = 160
_Hint = QAbstractItemView.ScrollHint


class RowScroller(QAbstractItemView):
    """Measures only the rows near the screen, where Qt's own views would measure them all.

    A subclass implements `measure`, and paints `rows_on_screen`.
    """

    moved = Signal()
    """It is emitted when other rows may have come on screen, or another row has become the current one."""

    def __init__(self) -> None:
        super().__init__()
        self.keeps_to_end = False
        """While this is true, a view that is scrolled to its end stays there as rows are added or change height."""
        self._heights: list[int] = []
        self._tops = [M]
        self._is_updating = False
        self.setAutoScroll(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would change the width, and with it every height.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, end: bar.setEnabled(end > 0))
        bar.setEnabled(False)

    @property
    def is_at_end(self) -> bool:
        return self.verticalOffset() == self.verticalScrollBar().maximum()

    def measure(self, row: int) -> int:
        raise NotImplementedError

    def set_estimated_heights(self, first: int, heights: list[int]) -> None:
        """Sets the estimated heights of the rows from `first` to the end."""
        self._heights[first:] = heights
        self._tops = list(accumulate(self._heights, initial=M))
        if first:
            self.refresh_heights()
        else:
            self.update_heights((0, M))

    def refresh_heights(self) -> None:
        """Measures the rows on screen again, after a change that the user did not make."""
        if self.keeps_to_end and self.is_at_end:
            self.scroll_to_end()
        else:
            self.update_heights()

    def update_heights(self, anchor: tuple[int, int] | None = None) -> None:
        """Measures the rows around an anchor, and updates the scroll bar.

        The anchor is a row and the distance from the top at which it must stay. By default it is the first row on
        screen.
        """
        bar = self.verticalScrollBar()
        room = self.viewport().height()
        row, y = anchor or self._top_row()
        self._is_updating = True
        if self._heights:
            self._measure_around(row, y, room)
        bar.setRange(0, max(0, self._tops[-1] + M - room))
        bar.setPageStep(room - 2 * _WHEEL_STEP)
        bar.setSingleStep(_WHEEL_STEP)
        wanted = self._tops[row] - y
        bar.setValue(wanted)
        self._is_updating = False
        if anchor and wanted > bar.maximum():  # the end has brought rows that were not measured onto the screen
            self.scroll_to_end()
        self.viewport().update()
        self.moved.emit()

    def rows_on_screen(self) -> range:
        top = self.verticalOffset()
        return range(self._row_at(top), self._row_at(top + self.viewport().height()) + 1 if self._heights else 0)

    def top_of(self, row: int) -> int:
        return self._tops[row] - self.verticalOffset()

    def visualRect(self, index: Index) -> QRect:
        if not 0 <= (row := index.row()) < len(self._heights):
            return QRect()
        return QRect(0, self.top_of(row), self.viewport().width(), self._heights[row])

    def indexAt(self, point: QPoint) -> QModelIndex:
        y = point.y() + self.verticalOffset()
        return self.model().index(self._row_at(y), 0) if M <= y < self._tops[-1] else QModelIndex()

    def scrollTo(self, index: Index, hint: _Hint = _Hint.EnsureVisible) -> None:
        """Scrolls to a row. If the row is too tall to fit, its beginning is shown."""
        if not index.isValid():
            return
        row = index.row()
        room = self.viewport().height()
        lowest = max(M, room - self.measure(row) - M)
        wanted = room // 5 if hint is _Hint.PositionAtCenter else max(M, self.top_of(row))
        self.update_heights((row, min(wanted, lowest)))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self._is_updating:
            return
        if self.is_at_end:
            self.scroll_to_end()
        else:
            self.update_heights()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refresh_heights()

    def verticalOffset(self) -> int:
        return self.verticalScrollBar().value()

    def horizontalOffset(self) -> int:
        return 0

    def isIndexHidden(self, index: Index) -> bool:
        return False

    def moveCursor(self, action: QAbstractItemView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Returns the top row. Qt calls this only when the view gains the focus with no current row."""
        return self.model().index(self._top_row()[0], 0)

    def setSelection(self, area: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        self.selectionModel().select(self.indexAt(area.center()), command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def scroll_to_end(self) -> None:
        if last := len(self._heights):
            self._measure_around(last - 1, self.viewport().height(), 0)
        self._is_updating = True
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self._tops[-1] + M - self.viewport().height()))
        bar.setValue(bar.maximum())
        self._is_updating = False
        self.viewport().update()
        self.moved.emit()

    def _top_row(self) -> tuple[int, int]:
        row = self._row_at(self.verticalOffset())
        return row, self.top_of(row)

    def _row_at(self, y: int) -> int:
        return max(0, min(bisect_right(self._tops, y), len(self._heights)) - 1)

    def _measure_around(self, anchor: int, y: int, room: int) -> None:
        """Replaces estimated heights with measured ones on screen, and a little above it so that scrolling up does not
        jump.
        """
        has_changed = False
        for rows, space in (
            (range(anchor, len(self._heights)), max(1, room - y)),
            (range(anchor - 1, -1, -1), y + _MEASURED_ABOVE),
        ):
            for row in rows:
                height = self.measure(row)
                has_changed |= height != self._heights[row]
                self._heights[row] = height
                if (space := space - height) <= 0:
                    break
        if has_changed:
            self._tops = list(accumulate(self._heights, initial=M))
