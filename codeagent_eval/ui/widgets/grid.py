"""Defines a sortable table whose rows are links."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QKeyEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QHeaderView, QScrollArea, QStyleOptionViewItem, QTreeView

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.columns import Column
from codeagent_eval.ui.widgets.eliding import WholeWordDelegate
from codeagent_eval.ui.widgets.table import ROOT, Index
from codeagent_eval.ui.widgets.theme import Theme, font

T = TypeVar("T")
_ROW_HEIGHT = 30
_HEADER_HEIGHT = 28
_NARROW_WIDTH = 1040
_MAX_ROWS = 200
_MEASURED_ROWS = 30
_PADDING = 18
_Role = Qt.ItemDataRole
_Align = Qt.AlignmentFlag
_SORT_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class _SortOrder(NamedTuple):
    column: int
    is_descending: bool


class _Model(QAbstractTableModel):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.digits = font(13)
        self.digits.setFeature(QFont.Tag("tnum"), 1)  # digits of one width make figures line up
        self.columns: list[Column[Any]] = []
        self.items: list[Any] = []
        self.largest: dict[int, float] = {}
        self.order: _SortOrder | None = None

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if section >= len(self.columns):
            return None
        match role:
            case _Role.DisplayRole:
                return f"{self.columns[section].title} {self._sort_arrow(section)}".strip()
            case _Role.ToolTipRole:
                return plain_tip(self.columns[section].hint)
            case _Role.TextAlignmentRole:
                return self._alignment(section)
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column = self.columns[index.column()]
        item = self.items[index.row()]
        match role:
            case _Role.DisplayRole:
                return column.shown(item)
            case _Role.ToolTipRole if column.tip or not column.is_figure:
                return plain_tip((column.tip or column.shown)(item))
            case _Role.TextAlignmentRole:
                return self._alignment(index.column())
            case _Role.ForegroundRole if column.mark and not column.mark(item)[0]:
                return self.theme.color(column.mark(item)[1])
            case _Role.DecorationRole if column.mark and column.mark(item)[0]:
                return self.theme.icon(*column.mark(item))
            case _Role.FontRole if column.is_figure:
                return self.digits
            case _Role.SizeHintRole:
                return QSize(0, _ROW_HEIGHT)
        return None

    def _sort_arrow(self, position: int) -> str:
        if self.order is None or self.order.column != position:
            return ""
        return "↓" if self.order.is_descending else "↑"

    def _alignment(self, position: int) -> Qt.AlignmentFlag:
        return _Align.AlignVCenter | (_Align.AlignRight if self.columns[position].is_figure else _Align.AlignLeft)


class _BarDelegate(WholeWordDelegate):
    """Tints a figure in proportion to its column's largest."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, _Model)
        value = model.columns[index.column()].value(model.items[index.row()])
        if (largest := model.largest.get(index.column())) and isinstance(value, int | float) and value > 0:
            area = QRectF(option.rect).adjusted(12, 5, -2, -5)
            area.setLeft(area.right() - max(2, area.width() * value / largest))
            painter.fillRect(area, model.theme.fill("accent", 0.26))


class ItemGrid(QTreeView, Generic[T]):
    """Shows items in a sortable table, and calls `follow` with the one that the user opens.

    `key` identifies an item, so that the user keeps their place when the items are replaced. The table is as tall as
    its rows, up to `usual_rows` unless `set_long` is used.
    """

    def __init__(
        self, theme: Theme, name: str, key: Callable[[T], Hashable], follow: Callable[[T], object], usual_rows: int
    ) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, allColumnsShowFocus=True)
        self.setAccessibleName(name)
        self.setAccessibleDescription(tr("Enter opens a row. Left and Right choose the column to sort by."))
        self._key = key
        self._follow = follow
        self.usual_rows = usual_rows
        self._is_long = False
        self._unsorted_items: Sequence[T] = []
        self._model = _Model(theme)
        self.setModel(self._model)
        self.setItemDelegate(_BarDelegate(self))
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        header = self.header()
        header.setFixedHeight(_HEADER_HEIGHT)
        header.setStretchLastSection(False)
        header.setSectionsClickable(True)
        header.setSectionsMovable(False)
        header.sectionClicked.connect(self.sort_by)
        self.clicked.connect(self._on_clicked)

    @property
    def items(self) -> list[T]:
        """Returns the items in the order shown."""
        return self._model.items

    def show_items(self, columns: Sequence[Column[T]], items: Sequence[T]) -> None:
        """Replaces the table's content, and keeps the sort order, the current row and the scroll position."""
        current = self.currentIndex()
        current_key = self._key(self.items[current.row()]) if current.isValid() else None
        scroll_position = self.verticalScrollBar().value()
        self._fill_model([column for column in columns if column.width is not None], items)
        self._size_columns()
        self._hide_extra_columns()
        self.set_long(self._is_long)
        if current.isValid():
            self._make_current(current_key)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scroll_position)

    def start_at_the_top(self) -> None:
        """Restores the order in which the items were given, and moves to the first row."""
        self._model.order = None
        self.show_items(self._model.columns, self._unsorted_items)
        self.setCurrentIndex(self._model.index(0, 0))
        self.scrollToTop()
        self.setFocus()

    def set_long(self, is_long: bool) -> None:
        """Shows all rows or only the usual number. The table itself scrolls only when it is very long."""
        self._is_long = is_long
        count = len(self.items)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if is_long else policy.ScrollBarAlwaysOff)
        rows = min(count, _MAX_ROWS if is_long else self.usual_rows)
        self.setFixedHeight(_HEADER_HEIGHT + rows * _ROW_HEIGHT + 2)  # and the focus ring

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._is_long:
            super().wheelEvent(event)
        else:
            event.ignore()

    def sort_by(self, position: int) -> None:
        """Sorts by a column, with the largest figures first. Choosing the same column again reverses the order."""
        model = self._model
        if model.order and model.order.column == position:
            model.order = _SortOrder(position, not model.order.is_descending)
        else:
            model.order = _SortOrder(position, model.columns[position].is_figure)
        self.show_items(model.columns, self._unsorted_items)
        self.scrollToTop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _SORT_STEPS.get(Qt.Key(event.key()))
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._open_current(is_shifted=Qt.KeyboardModifier.ShiftModifier in event.modifiers())
        elif step:
            order = self._model.order
            position = order.column + step if order else min(step, 0)
            self.sort_by(position % len(self._model.columns))
        else:
            super().keyPressEvent(event)
            self._bring_into_view()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self.setCurrentIndex(self.currentIndex())  # which selects it, so that one sees what Enter would open

    def _fill_model(self, columns: list[Column[T]], items: Sequence[T]) -> None:
        model = self._model
        if len(columns) != len(model.columns):
            model.order = None
        model.beginResetModel()
        self._unsorted_items = items
        model.columns = columns
        if model.order:
            model.items = _sorted(items, columns[model.order.column], model.order.is_descending)
        else:
            model.items = list(items)
        model.largest = {n: _largest(items, column) for n, column in enumerate(columns) if column.has_bar}
        model.endResetModel()

    def _size_columns(self) -> None:
        for position, column in enumerate(self._model.columns):
            if column.width:
                self.header().setSectionResizeMode(position, QHeaderView.ResizeMode.Fixed)
                self.setColumnWidth(position, max(column.width, self._width_needed(column)))
            else:
                self.header().setSectionResizeMode(position, QHeaderView.ResizeMode.Stretch)

    def _make_current(self, key: Hashable) -> None:
        row = next((n for n, item in enumerate(self.items) if self._key(item) == key), -1)
        self.setAutoScroll(False)  # or what is new at the top would be out of sight
        self.setCurrentIndex(self._model.index(row, 0))
        self.setAutoScroll(True)

    def _open_current(self, is_shifted: bool) -> None:
        """Opens the current row. With Shift, it follows the first column that has an action of its own."""
        column_actions = [column.follow for column in self._model.columns if column.follow]
        action = column_actions[0] if is_shifted and column_actions else self._follow
        action(self.items[self.currentIndex().row()])

    def _bring_into_view(self) -> None:
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and (page := area.widget()) and self.currentIndex().isValid():
            point = self.viewport().mapTo(page, self.visualRect(self.currentIndex()).center())
            area.ensureVisible(point.x(), point.y(), 0, 2 * _ROW_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._hide_extra_columns()
        super().resizeEvent(event)

    def _width_needed(self, column: Column[T]) -> int:
        """Returns the width at which neither the title nor a figure is cut short, in any language."""
        figures = map(column.shown, self.items[:_MEASURED_ROWS]) if column.is_figure else ()
        widest = max(map(QFontMetrics(self._model.digits).horizontalAdvance, figures), default=0)
        return max(widest, self.header().fontMetrics().horizontalAdvance(column.title)) + _PADDING

    def _hide_extra_columns(self) -> None:
        for position, column in enumerate(self._model.columns):
            self.setColumnHidden(position, column.is_extra and self.width() < _NARROW_WIDTH)

    def _on_clicked(self, index: QModelIndex) -> None:
        (self._model.columns[index.column()].follow or self._follow)(self.items[index.row()])


class TallGrid(ItemGrid[T]):
    """Fills the available height, and scrolls by itself."""

    def set_long(self, is_long: bool) -> None:
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)

    def wheelEvent(self, event: QWheelEvent) -> None:
        QTreeView.wheelEvent(self, event)


def _largest(items: Sequence[T], column: Column[T]) -> float:
    return float(max(filter(None, map(column.value, items)), default=0))


def _sorted(items: Sequence[T], column: Column[T], descending: bool) -> list[T]:
    """Sorts the items by the column. Unknown values go last in either direction."""

    def key(item: T) -> Any:
        value = column.value(item)
        return value.casefold() if isinstance(value, str) else value

    known = sorted((item for item in items if key(item) is not None), key=key, reverse=descending)
    return [*known, *(item for item in items if key(item) is None)]
