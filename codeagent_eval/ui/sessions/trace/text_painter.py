"""Draws short lines of text quickly."""

from functools import lru_cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QStaticText, QTransform

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.ui.widgets.eliding import elided
from codeagent_eval.ui.widgets.theme import font

_NARROWEST_LETTER = 3
_KEPT = 512


class TextPainter:
    """Draws text in one font. It caches the shaped text, because shaping is most of a frame's work."""

    def __init__(self, pixels: int, *, bold: bool = False) -> None:
        self._font = font(pixels, bold)
        self._metrics = QFontMetrics(self._font)
        self._height = self._metrics.height()
        self._shaped = lru_cache(maxsize=_KEPT)(self._shape)

    def width(self, text: str) -> float:
        return self._shaped(text, None)[1]

    def draw(self, painter: QPainter, x: float, middle: float, text: str, room: int | None = None) -> float:
        """Draws the text, elided to `room` pixels, and returns its width."""
        shaped, width = self._shaped(text, room)
        painter.setFont(self._font)
        painter.drawStaticText(QPointF(x, round(middle - self._height / 2)), shaped)
        return width

    def _shape(self, text: str, room: int | None) -> tuple[QStaticText, float]:
        if room is not None:
            line = one_line(text)[: max(0, room) // _NARROWEST_LETTER + 2]
            text = elided(self._metrics, line, room)
        shaped = QStaticText()
        shaped.setTextFormat(Qt.TextFormat.PlainText)
        shaped.setText(text)
        shaped.prepare(QTransform(), self._font)
        return shaped, shaped.size().width()
