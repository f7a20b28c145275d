"""Defines a table of tinted tiles, whose headings stay in sight as it scrolls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView

from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.theme import XS, S, Theme, font

STRONGEST = 0.4
"""This is the strongest tint. Text on a stronger one has too little contrast."""
_LINE = 16
_Role = Qt.ItemDataRole
_Align = Qt.AlignmentFlag
_Elide = Qt.TextElideMode


@dataclass(frozen=True)
class Caption:
    """Holds the heading of a row or a column. A table model returns it through `for_role`."""

    ROLES: ClassVar = (_Role.DisplayRole, _Role.ToolTipRole, _Role.UserRole)
    title: str
    notes: Sequence[str] = ()

    def for_role(self, role: int) -> Any:
        text = "\n".join(filter(None, [self.title, *self.notes]))
        return dict(zip(self.ROLES, (text, plain_tip(text), self), strict=True)).get(_Role(role))


def paint_tile(
    painter: QPainter, rect: QRect, theme: Theme, tone: str, is_chosen: bool, strength: float = 0.26
) -> None:
    painter.fillRect(rect, theme.color("surface"))  # the selection's own colour would change the tint
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(theme.fill(tone, strength) if tone else theme.color("hover"))
    painter.setPen(theme.color("text") if is_chosen else Qt.PenStyle.NoPen)
    painter.drawRoundedRect(QRectF(rect).adjusted(1.5, 1.5, -1.5, -1.5), 5, 5)


class _Headings(QHeaderView):
    def __init__(self, theme: Theme, orientation: Qt.Orientation) -> None:
        super().__init__(orientation)
        self._theme = theme
        self.thickness = 0
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(self.thickness, self.thickness)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        painter.fillRect(rect, self._theme.color("surface"))
        caption: Caption = self.model().headerData(section, self.orientation(), _Role.UserRole)
        if self.orientation() is Qt.Orientation.Vertical:
            self._paint_in_a_line(painter, rect.adjusted(XS, 0, -S, 0), caption)
        elif caption.notes:
            self._paint_stacked(painter, rect.adjusted(2, 0, -2, -XS), caption)
        else:
            self._paint_wrapped(painter, rect.adjusted(0, 0, 0, -XS), caption.title)

    def _paint_in_a_line(self, painter: QPainter, area: QRect, caption: Caption) -> None:
        painter.setFont(font(12))
        metrics = painter.fontMetrics()
        for n, text in enumerate([caption.title, *caption.notes]):
            fitted = metrics.elidedText(text, _Elide.ElideRight if n else _Elide.ElideMiddle, area.width())
            painter.setPen(self._theme.color("muted" if n else "text"))
            painter.drawText(area, _Align.AlignVCenter, fitted)
            area.setLeft(min(area.right(), area.left() + metrics.horizontalAdvance(fitted) + S))

    def _paint_stacked(self, painter: QPainter, area: QRect, caption: Caption) -> None:
        for n, text in enumerate([caption.title, *caption.notes]):
            painter.setFont(font(11) if n else font(12, True))
            painter.setPen(self._theme.color("muted" if n else "text"))
            fitted = painter.fontMetrics().elidedText(text, _Elide.ElideMiddle, area.width())
            painter.drawText(QRect(area.left(), XS + n * _LINE, area.width(), _LINE), _Align.AlignCenter, fitted)

    def _paint_wrapped(self, painter: QPainter, area: QRect, title: str) -> None:
        painter.setFont(font(11))
        painter.setPen(self._theme.color("muted"))
        lines = title.split(" ", 1)
        room = area.width() - S * (len(lines) == 1)  # or a long name would touch the next
        fitted = (painter.fontMetrics().elidedText(line, _Elide.ElideMiddle, room) for line in lines)
        painter.drawText(area, _Align.AlignHCenter | _Align.AlignBottom, "\n".join(fitted))


class TileTable(QTableView):
    opened = Signal(QModelIndex)
    """It is emitted on a click, Enter or Space."""

    def __init__(self, theme: Theme, name: str, model: QAbstractTableModel, row_height: int) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName(name)
        self.setModel(model)
        self._across, self._down = (
            _Headings(theme, orientation) for orientation in (Qt.Orientation.Horizontal, Qt.Orientation.Vertical)
        )
        self.setHorizontalHeader(self._across)
        self.setVerticalHeader(self._down)
        self._down.setDefaultSectionSize(row_height)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self.opened)

    def set_sizes(self, names_width: int, column_width: int, heading_lines: int) -> None:
        self._down.thickness = names_width
        self._across.thickness = heading_lines * _LINE + S
        self._across.setDefaultSectionSize(column_width)
        self.updateGeometries()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            super().keyPressEvent(event)
        elif self.currentIndex().isValid():
            self.opened.emit(self.currentIndex())
