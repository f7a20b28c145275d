"""A sortable table whose rows are links. It keeps the user's place when its items are replaced."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QKeyEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QHeaderView, QScrollArea, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.columns import Column
from codeagent_eval.ui.widgets.table import ROOT, Index
from codeagent_eval.ui.widgets.theme import Theme, font

T = TypeVar("T")
_ROW_HEIGHT, _HEADER_HEIGHT, _NARROW, _MOST_ROWS = 30, 28, 1040, 200
_MEASURED_ROWS, _PADDING = 30, 18
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag


class _Model(QAbstractTableModel):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme, self.digits = theme, font(13)
        self.digits.setFeature(QFont.Tag("tnum"), 1)  # of one width, so that figures line up
        self.columns: list[Column[Any]] = []
        self.items: list[Any] = []
        self.largest: dict[int, float] = {}
        self.order: tuple[int, bool] | None = None
        """A column, and whether it descends."""

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole and section < len(self.columns):
            arrow = ("↓" if self.order[1] else "↑") if self.order and self.order[0] == section else ""
            return f"{self.columns[section].title} {arrow}".strip()
        if role == _Role.ToolTipRole and section < len(self.columns):
            return plain_tip(self.columns[section].hint)
        return self._alignment(section) if role == _Role.TextAlignmentRole and section < len(self.columns) else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column, item = self.columns[index.column()], self.items[index.row()]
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

    def _alignment(self, position: int) -> Qt.AlignmentFlag:
        return _Align.AlignVCenter | (_Align.AlignRight if self.columns[position].is_figure else _Align.AlignLeft)


class _Bars(QStyledItemDelegate):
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
    def __init__(
        self, theme: Theme, name: str, key: Callable[[T], Hashable], follow: Callable[[T], object], usual_rows: int
    ) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, allColumnsShowFocus=True)
        self.setAccessibleName(name)
        self.setAccessibleDescription(tr("Enter opens a row. Left and Right choose the column to sort by."))
        self._key, self._follow, self.usual_rows = key, follow, usual_rows
        self._is_long = False
        self._given: Sequence[T] = []
        self._model = _Model(theme)
        self.setModel(self._model)
        self.setItemDelegate(_Bars(self))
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
        """In the order shown."""
        return self._model.items

    def show_items(self, columns: Sequence[Column[T]], items: Sequence[T]) -> None:
        model, shown = self._model, [each for each in columns if each.width is not None]
        current, scrolled = self.currentIndex(), self.verticalScrollBar().value()
        held = self._key(model.items[current.row()]) if current.isValid() else None
        if len(shown) != len(model.columns):
            model.order = None
        model.beginResetModel()
        self._given, model.columns = items, shown
        model.items = _sorted(items, shown[model.order[0]], model.order[1]) if model.order else list(items)
        bars = {n: [each.value(item) for item in items] for n, each in enumerate(shown) if each.has_bar}
        model.largest = {n: float(max(filter(None, values), default=0)) for n, values in bars.items()}
        model.endResetModel()
        for position, each in enumerate(shown):
            mode = QHeaderView.ResizeMode.Fixed if each.width else QHeaderView.ResizeMode.Stretch
            self.header().setSectionResizeMode(position, mode)
            if each.width:
                self.setColumnWidth(position, max(each.width, self._needed_by(each)))
        self._fit_columns()
        self.set_long(self._is_long)
        if current.isValid():
            row = next((n for n, each in enumerate(model.items) if self._key(each) == held), -1)
            self.setAutoScroll(False)  # or what is new at the top would be out of sight
            self.setCurrentIndex(model.index(row, 0))
            self.setAutoScroll(True)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def start_at_the_top(self) -> None:
        """In the order that the items were given."""
        self._model.order = None
        self.show_items(self._model.columns, self._given)
        self.setCurrentIndex(self._model.index(0, 0))
        self.scrollToTop()
        self.setFocus()

    def set_long(self, is_long: bool) -> None:
        """The page scrolls, and not the table, unless it is very long."""
        self._is_long, n, policy = is_long, len(self.items), Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if is_long else policy.ScrollBarAlwaysOff)
        rows = min(n, _MOST_ROWS if is_long else self.usual_rows)
        self.setFixedHeight(_HEADER_HEIGHT + rows * _ROW_HEIGHT + 2)  # and the focus ring

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._is_long:
            super().wheelEvent(event)
        else:
            event.ignore()

    def sort_by(self, position: int) -> None:
        """Figures start with the largest. A second time reverses the order."""
        model = self._model
        is_again = model.order is not None and model.order[0] == position
        model.order = position, not model.order[1] if model.order and is_again else model.columns[position].is_figure
        self.show_items(model.columns, self._given)
        self.scrollToTop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        order, step = self._model.order, {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            is_shifted = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            others = (each.follow for each in self._model.columns if each.follow and is_shifted)
            next(others, self._follow)(self.items[self.currentIndex().row()])
        elif step:
            self.sort_by((order[0] + step if order else min(step, 0)) % len(self._model.columns))
        else:
            super().keyPressEvent(event)
            self._bring_into_view()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self.setCurrentIndex(self.currentIndex())  # which selects it, so that one sees what Enter would open

    def _bring_into_view(self) -> None:
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and (page := area.widget()) and self.currentIndex().isValid():
            point = self.viewport().mapTo(page, self.visualRect(self.currentIndex()).center())
            area.ensureVisible(point.x(), point.y(), 0, 2 * _ROW_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()
        super().resizeEvent(event)

    def _needed_by(self, column: Column[T]) -> int:
        """Neither a title nor a figure is ever cut short, however long a language makes it."""
        figures = map(column.shown, self.items[:_MEASURED_ROWS]) if column.is_figure else ()
        widest = max(map(QFontMetrics(self._model.digits).horizontalAdvance, figures), default=0)
        return max(widest, self.header().fontMetrics().horizontalAdvance(column.title)) + _PADDING

    def _fit_columns(self) -> None:
        for position, each in enumerate(self._model.columns):
            self.setColumnHidden(position, each.is_extra and self.width() < _NARROW)

    def _on_clicked(self, index: QModelIndex) -> None:
        (self._model.columns[index.column()].follow or self._follow)(self.items[index.row()])


class TallGrid(ItemGrid[T]):
    """Takes the height that there is, and scrolls by itself."""

    def set_long(self, is_long: bool) -> None:
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)

    def wheelEvent(self, event: QWheelEvent) -> None:
        QTreeView.wheelEvent(self, event)


def _sorted(items: Sequence[T], column: Column[T], descending: bool) -> list[T]:
    """What is unknown goes last either way."""

    def key(item: T) -> Any:
        value = column.value(item)
        return value.casefold() if isinstance(value, str) else value

    known = sorted((each for each in items if key(each) is not None), key=key, reverse=descending)
    return [*known, *(each for each in items if key(each) is None)]
