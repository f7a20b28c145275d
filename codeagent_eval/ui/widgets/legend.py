"""Shows what a chart's colours stand for, on as many lines as that takes."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.formatting import listed
from codeagent_eval.ui.widgets.theme import L, Theme, font

_LINE_HEIGHT = 20
_SWATCH = 9
_INDENT = 14
_MAX_NAME_WIDTH = 220


class Legend(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._font = font(12)
        self.entries: Sequence[tuple[str, str]] = []
        """Each entry is a name and a tone."""

    def show_entries(self, entries: Sequence[tuple[str, str]]) -> None:
        self.entries = entries
        self.setAccessibleName(listed(name for name, _ in entries))
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            for area, text, tone in self._placed():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self._theme.fill(tone))
                painter.drawRoundedRect(QRectF(area.x(), area.center().y() - _SWATCH / 2, _SWATCH, _SWATCH), 2, 2)
                painter.setPen(self._theme.color("muted"))
                painter.drawText(area.adjusted(_INDENT, 0, L, 0), Qt.AlignmentFlag.AlignVCenter, text)

    def _fit(self) -> None:
        self.setFixedHeight(round(max((area.bottom() for area, _, _ in self._placed()), default=_LINE_HEIGHT)))

    def _placed(self) -> Iterator[tuple[QRectF, str, str]]:
        metrics = QFontMetrics(self._font)
        x = 0
        y = 0
        for name, tone in self.entries:
            text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, _MAX_NAME_WIDTH)
            width = _INDENT + metrics.horizontalAdvance(text)
            if x and x + width > self.width():
                x, y = 0, y + _LINE_HEIGHT
            yield QRectF(x, y, width, _LINE_HEIGHT), text, tone
            x += width + L
