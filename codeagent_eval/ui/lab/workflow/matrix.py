"""A small table of tinted tiles, each of which leads to its tests."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from codeagent_eval.core.formatting import UNKNOWN
from codeagent_eval.ui.lab.heat import paint_tile
from codeagent_eval.ui.theme import XS, S, Theme, font
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import ROOT, Index

_Role, _Align, _Across = Qt.ItemDataRole, Qt.AlignmentFlag, Qt.Orientation.Horizontal
_LINE, _NARROWEST, _WIDEST = 14, 72, 150


class Tile(NamedTuple):
    text: str = UNKNOWN
    notes: str = ""
    tone: str = ""
    strength: float = 0.26
    tip: str = ""
    follow: Callable[[], object] | None = None


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.down: Sequence[str] = ()
        self.across: Sequence[str] = ()
        self.tiles: Sequence[Sequence[Tile]] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.down)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.across)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        title = "".join((self.across if orientation is _Across else self.down)[section : section + 1])
        return title if role == _Role.DisplayRole else plain_tip(title) if role == _Role.ToolTipRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        tile = self.tiles[index.row()][index.column()]
        if role == _Role.ToolTipRole:
            return plain_tip(tile.tip)
        return tile.text if role == _Role.DisplayRole else tile.tip if role == _Role.AccessibleTextRole else None


class _Header(QHeaderView):
    def __init__(self, theme: Theme, orientation: Qt.Orientation, depth: int) -> None:
        super().__init__(orientation)
        self._theme, self._depth = theme, depth
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(self._depth, self._depth)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        is_across, title = self.orientation() is _Across, self.model().headerData(section, self.orientation())
        painter.fillRect(rect, self._theme.color("surface"))
        painter.setFont(font(11) if is_across else font(12))
        painter.setPen(self._theme.color("muted" if is_across else "text"))
        area = rect.adjusted(0, 0, 0, -XS) if is_across else rect.adjusted(0, 0, -S, 0)
        lines = title.split(" ", 1) if is_across else [title]
        room = area.width() - S * (len(lines) == 1 and is_across)  # or a long name would touch the next
        fitted = (painter.fontMetrics().elidedText(each, Qt.TextElideMode.ElideMiddle, room) for each in lines)
        painter.drawText(
            area, _Align.AlignHCenter | _Align.AlignBottom if is_across else _Align.AlignVCenter, "\n".join(fitted)
        )


class _Painter(QStyledItemDelegate):
    def __init__(self, theme: Theme, model: _Model) -> None:
        super().__init__(model)
        self._theme, self._model = theme, model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tile, theme, rect = self._model.tiles[index.row()][index.column()], self._theme, option.rect
        painter.save()
        painter.fillRect(rect, theme.color("surface"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_pointed_at = tile.follow is not None and QStyle.StateFlag.State_MouseOver in option.state
        is_chosen = is_pointed_at or QStyle.StateFlag.State_HasFocus in option.state
        paint_tile(painter, rect, theme, tile.tone, is_chosen, tile.strength)
        notes = _LINE * len(tile.notes.splitlines())
        painter.setFont(font(13, True) if notes else font(12))
        painter.setPen(theme.color("text" if tile.follow else "muted"))
        painter.drawText(rect.adjusted(0, XS * bool(notes), 0, -notes), _Align.AlignCenter, tile.text)
        painter.setFont(font(10))
        painter.setPen(theme.color("text", 0.75))
        painter.drawText(rect.adjusted(0, 0, 0, -XS - 2), _Align.AlignHCenter | _Align.AlignBottom, tile.notes)
        painter.restore()


class Matrix(QTableView):
    def __init__(self, theme: Theme, name: str, names_width: int, row_height: int) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName(name)
        self._model = _Model()
        self.setModel(self._model)
        self.setHorizontalHeader(_Header(theme, _Across, 2 * _LINE + S))
        self.setVerticalHeader(_Header(theme, Qt.Orientation.Vertical, names_width))
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.setItemDelegate(_Painter(theme, self._model))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setMouseTracking(True)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._follow)

    def show_tiles(self, down: Sequence[str], across: Sequence[str], tiles: Sequence[Sequence[Tile]]) -> None:
        model = self._model
        if (down, across) == (model.down, model.across):
            model.tiles = tiles
            self.viewport().update()
            return
        model.beginResetModel()
        model.down, model.across, model.tiles = down, across, tiles
        model.endResetModel()
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._follow(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            super().wheelEvent(event)
        else:
            event.ignore()  # left to the page

    def _follow(self, index: QModelIndex) -> None:
        if index.isValid() and (follow := self._model.tiles[index.row()][index.column()].follow):
            follow()

    def _fit(self) -> None:
        room = self.contentsRect().width() - self.verticalHeader().sizeHint().width()
        each = room // max(1, len(self._model.across))
        self.horizontalHeader().setDefaultSectionSize(min(_WIDEST, max(_NARROWEST, each)))
        bar = self.horizontalScrollBar().sizeHint().height() if each < _NARROWEST else 0
        policy = Qt.ScrollBarPolicy
        self.setHorizontalScrollBarPolicy(policy.ScrollBarAlwaysOn if bar else policy.ScrollBarAlwaysOff)
        rows = len(self._model.down) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + bar + 2 * self.frameWidth())
