"""Defines a small table of tinted tiles, each of which opens its tests."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from codeagent_eval.core.text.formatting import UNKNOWN, labelled
from codeagent_eval.ui.lab.tiles import Caption, TileTable, paint_tile
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import ROOT, Index
from codeagent_eval.ui.widgets.theme import XS, Theme, font

_Role = Qt.ItemDataRole
_Align = Qt.AlignmentFlag
_Across = Qt.Orientation.Horizontal
_LINE = 14
_NARROWEST = 72
_WIDEST = 150
_TALLEST_ROWS = 300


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
        return Caption(title).for_role(role) if role in Caption.ROLES else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        tile = self.tiles[index.row()][index.column()]
        if role == _Role.ToolTipRole:
            return plain_tip(tile.tip)
        if role == _Role.AccessibleTextRole:
            place = f"{self.down[index.row()]} · {self.across[index.column()]}"
            return labelled(place, " · ".join([tile.text, *tile.notes.splitlines()]))
        return tile.text if role == _Role.DisplayRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, theme: Theme, model: _Model) -> None:
        super().__init__(model)
        self._theme = theme
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tile = self._model.tiles[index.row()][index.column()]
        theme = self._theme
        rect = option.rect
        painter.save()
        is_pointed_at = tile.follow is not None and QStyle.StateFlag.State_MouseOver in option.state
        is_chosen = is_pointed_at or QStyle.StateFlag.State_HasFocus in option.state
        paint_tile(painter, rect, theme, tile.tone, is_chosen, tile.strength)
        notes = _LINE * len(tile.notes.splitlines())
        painter.setFont(font(13, True) if notes else font(12))
        painter.setPen(theme.color("text" if tile.follow else "muted"))
        painter.drawText(rect.adjusted(0, XS * bool(notes), 0, -notes), _Align.AlignCenter, tile.text)
        painter.setFont(font(11))
        painter.drawText(rect.adjusted(0, 0, 0, -XS - 2), _Align.AlignHCenter | _Align.AlignBottom, tile.notes)
        painter.restore()


class Matrix(TileTable):
    """Shows tiles in a table as tall as its rows.

    With many rows it scrolls itself, so that its headings stay in sight.
    """

    def __init__(self, theme: Theme, name: str, names_width: int, row_height: int) -> None:
        self._model = _Model()
        self._names_width = names_width
        super().__init__(theme, name, self._model, row_height)
        self.setItemDelegate(_Painter(theme, self._model))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setMouseTracking(True)
        self.opened.connect(self._follow)

    def show_tiles(self, down: Sequence[str], across: Sequence[str], tiles: Sequence[Sequence[Tile]]) -> None:
        model = self._model
        if (down, across) == (model.down, model.across):
            model.tiles = tiles
            self.viewport().update()
            return
        model.beginResetModel()
        model.down = down
        model.across = across
        model.tiles = tiles
        model.endResetModel()
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.verticalScrollBar().maximum() or abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            super().wheelEvent(event)
        else:
            event.ignore()  # left to the page

    def _follow(self, index: QModelIndex) -> None:
        if follow := self._model.tiles[index.row()][index.column()].follow:
            follow()

    def _fit(self) -> None:
        policy = Qt.ScrollBarPolicy
        row_height = self.verticalHeader().defaultSectionSize()
        rows = min(len(self._model.down), _TALLEST_ROWS // row_height)
        side_bar = self.verticalScrollBar().sizeHint().width() if rows < len(self._model.down) else 0
        width = (self.contentsRect().width() - self._names_width - side_bar) // max(1, len(self._model.across))
        self.set_sizes(self._names_width, min(_WIDEST, max(_NARROWEST, width)), 2)
        bar = self.horizontalScrollBar().sizeHint().height() if width < _NARROWEST else 0
        self.setHorizontalScrollBarPolicy(policy.ScrollBarAlwaysOn if bar else policy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if side_bar else policy.ScrollBarAlwaysOff)
        self.setFixedHeight(
            self.horizontalHeader().sizeHint().height() + rows * row_height + bar + 2 * self.frameWidth()
        )
