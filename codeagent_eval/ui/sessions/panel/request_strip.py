"""Draws all of a long session's requests in one line, so that the user can see where it went wrong and go there."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.shared.status_icons import VERDICT_ICONS
from codeagent_eval.ui.widgets.theme import XS, Theme

_HEIGHT = 26
_SHORT_BAR = 8
_TALL_BAR = 18
_NARROWEST_TALL_BAR = 2
_ROOM_FOR_A_GAP = 4


class RequestStrip(QWidget):
    """Paints a bar for each request, and a tall one if it went wrong. The keyboard uses the pager beside it instead."""

    chosen = Signal(int)
    """It carries the position of the request that was clicked."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._requests: Sequence[RequestVerdict] = []
        self._page = range(0)
        self.setFixedHeight(_HEIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(tr("Each bar is a request, and a tall one went wrong. Click to go there."))

    def show_requests(self, requests: Sequence[RequestVerdict], page: range) -> None:
        """Shows the requests, and highlights those at the positions in `page`."""
        self._requests = requests
        self._page = page
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._requests and event.button() is Qt.MouseButton.LeftButton:
            self.chosen.emit(int(event.position().x() / self.width() * len(self._requests)))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._requests:
            return
        pitch = self.width() / len(self._requests)
        with QPainter(self) as painter:
            if self._page:
                page = QRectF(self._page.start * pitch, 0, max(len(self._page) * pitch, XS), _HEIGHT)
                painter.fillRect(page, self._theme.color("accent", 0.22))
            self._paint_bars(painter, pitch)

    def _paint_bars(self, painter: QPainter, pitch: float) -> None:
        width = pitch - 1 if pitch >= _ROOM_FOR_A_GAP else pitch
        colors = {verdict: self._theme.fill(tone) for verdict, (_, tone) in VERDICT_ICONS.items() if tone != "muted"}
        neutral = self._theme.color("border_strong")
        # The tall bars come last, so that they stay in sight where many requests share a pixel.
        for position, request in sorted(enumerate(self._requests), key=lambda pair: pair[1].verdict.went_wrong):
            is_tall = request.verdict.went_wrong
            height = _TALL_BAR if is_tall else _SHORT_BAR
            bar_width = max(width, _NARROWEST_TALL_BAR) if is_tall else width
            bar = QRectF(position * pitch, _HEIGHT - XS - height, bar_width, height)
            painter.fillRect(bar, colors.get(request.verdict, neutral))
