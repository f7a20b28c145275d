"""Defines a short read-only table."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QTreeView

from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.theme import Theme

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_ROW_HEIGHT = 28
_Role = Qt.ItemDataRole


class Cell(NamedTuple):
    text: str
    tone: str = "text"
    icon: str = ""


class _Model(QAbstractTableModel):
    def __init__(self, theme: Theme, columns: int) -> None:
        super().__init__()
        self._theme = theme
        self._columns = columns
        self.rows: Sequence[Sequence[Cell]] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return self._columns

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        cell = self.rows[index.row()][index.column()]
        match role:
            case _Role.DisplayRole:
                return cell.text
            case _Role.ToolTipRole:
                return plain_tip(cell.text)
            case _Role.ForegroundRole:
                return self._theme.color(cell.tone)
            case _Role.DecorationRole if cell.icon:
                return self._theme.icon(cell.icon, cell.tone)
            case _Role.SizeHintRole:
                return QSize(0, _ROW_HEIGHT)
        return None


class Table(QTreeView):
    """Shows rows of cells, and is as tall as they are, up to `max_rows`. A width of 0 shares what room is left."""

    def __init__(self, theme: Theme, name: str, widths: Sequence[int], max_rows: int = 10) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, headerHidden=True)
        self.setAccessibleName(name)
        self._max_rows = max_rows
        self._model = _Model(theme, len(widths))
        self.setModel(self._model)
        self.setAllColumnsShowFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        for position, width in enumerate(widths):
            if width:
                self.setColumnWidth(position, width)
            else:
                self.header().setSectionResizeMode(position, QHeaderView.ResizeMode.Stretch)

    @property
    def rows(self) -> Sequence[Sequence[Cell]]:
        return self._model.rows

    def on_row_opened(self, follow: Callable[[QModelIndex], object]) -> None:
        """Makes each row a link, for a click or Enter."""
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(follow)
        self.activated.connect(follow)

    def set_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        if rows != self._model.rows:
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
        self.setFixedHeight(min(len(rows), self._max_rows) * _ROW_HEIGHT + 2)  # and the focus ring
        self.setVisible(bool(rows))
