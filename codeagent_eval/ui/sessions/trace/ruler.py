"""Draws the axis above the waterfall, with clock times or step numbers and the length of each folded gap."""

import math
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QRect, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollBar, QToolTip, QWidget

from codeagent_eval.core.text.formatting import duration, local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.trace.profile import Gap
from codeagent_eval.ui.sessions.trace.scale import Scale
from codeagent_eval.ui.widgets.basics import plain_tip, row
from codeagent_eval.ui.widgets.rows import paint_text
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font

_LINE = 18
_TICK_ROOM = 64
_THINNEST_FOLD = 2
_PAN_UNITS = 10**8
_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400)
_INTERVALS_MS = (1, 2, 5, 10, 20, 50, 100, 200, 500, *(1000 * seconds for seconds in _SECONDS))


def ticks(scale: Scale) -> Iterator[tuple[float, str]]:
    """Yields the x position and the label of each tick on screen."""
    spacing = _TICK_ROOM / scale.pixels * scale.extent
    return _step_ticks(scale, spacing) if scale.layout.clock is None else _time_ticks(scale, spacing)


def _step_ticks(scale: Scale, spacing: float) -> Iterator[tuple[float, str]]:
    interval = next(n * 10**power for power in range(10) for n in (1, 2, 5) if n * 10**power >= spacing * 0.6)
    for step in range(int(scale.left) // interval * interval, math.ceil(scale.right) + 1, interval):
        if step or interval > 2:
            yield scale.x(max(0, step - 1)), f"{max(1, step):,}"


def _time_ticks(scale: Scale, spacing: float) -> Iterator[tuple[float, str]]:
    clock = scale.layout.clock
    assert clock is not None
    if spacing < 500:
        spacing *= 1.3  # labels with fractions of a second are wider
    interval = next((ms for ms in _INTERVALS_MS if ms >= spacing), _INTERVALS_MS[-1])
    position = scale.left
    while True:
        time = math.ceil(round(clock.time(position)) / interval) * interval
        position = clock.position(time)
        if position > scale.right:
            return
        if folded := next((gap for _, gap in clock.folds(position, position) if gap.start < time < gap.end), None):
            position = clock.position(folded.end)
            continue
        yield scale.x(position), _time_label(time, interval)
        position += max(1, 0.98 * spacing)  # less than a millisecond would be rounded back to this tick


def _time_label(time: int, interval: int) -> str:
    """Formats a time with as much precision as ticks `interval` milliseconds apart need."""
    text = local_time(time, "%H:%M" if interval >= 60_000 else "%H:%M:%S")
    if interval >= 1000:
        return text
    milliseconds = f"{time % 1000:03}"
    return f"{text}.{milliseconds[0] if interval >= 100 else milliseconds}"


def folds(scale: Scale) -> list[tuple[float, float, Gap]]:
    """Returns the x position, width and gap of each fold on screen, or nothing if they are too thin to see."""
    clock = scale.layout.clock
    if clock is None or (width := clock.fold_width / scale.extent * scale.pixels) < _THINNEST_FOLD:
        return []
    return [(scale.x(at), width, gap) for at, gap in clock.folds(scale.left, scale.right)]


def fold_tip(scale: Scale, x: float) -> str:
    gap = next((gap for left, width, gap in folds(scale) if left <= x <= left + width), None)
    if gap is None:
        return ""
    length = duration(gap.end - gap.start)
    until = local_time(gap.end)
    if gap.is_waiting:
        return tr("Waiting for you for {length}, until {time}", length=length, time=until)
    return tr("Nothing was logged for {length}, until {time}", length=length, time=until)


class Ruler(QWidget):
    def __init__(self, scale: Scale, theme: Theme) -> None:
        super().__init__()
        self._scale = scale
        self._theme = theme
        self.setFixedHeight(2 * _LINE + 1)
        scale.changed.connect(self.update)

    @property
    def caption(self) -> str:
        clock = self._scale.layout.clock
        if clock is None:
            return tr("By step")
        return tr("From {time}", time=local_time(round(clock.time(self._scale.left)), "%Y-%m-%d %H:%M:%S"))

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = self._scale
        theme = self._theme
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("surface"))
            painter.fillRect(0, self.height() - 1, self.width(), 1, theme.color("border"))
            painter.setFont(font(11))
            painter.setPen(theme.color("muted"))
            paint_text(painter, QRect(M, _LINE, scale.origin - 2 * M, _LINE), self.caption)
            painter.setClipRect(scale.origin - S, 0, self.width(), self.height())
            self._paint_folds(painter)
            for x, text in ticks(scale):
                painter.fillRect(round(x), _LINE + XS, 1, _LINE, theme.color("border_strong"))
                if x + XS + painter.fontMetrics().horizontalAdvance(text) <= self.width():
                    painter.drawText(round(x) + XS, 2 * _LINE - 5, text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(fold_tip(self._scale, event.x())), self)
            return True
        return super().event(event)

    def _paint_folds(self, painter: QPainter) -> None:
        """Paints the folded gaps. Where two labels would overlap, only the longer gap gets one."""
        taken: list[QRectF] = []
        start = self._scale.origin - S
        for x, width, gap in sorted(folds(self._scale), key=lambda fold: fold[2].start - fold[2].end):
            painter.fillRect(QRectF(x, _LINE, width, _LINE), self._theme.color("hover"))
            text = tr("{length} idle", length=duration(gap.end - gap.start))
            needed = painter.fontMetrics().horizontalAdvance(text) + M
            middle = (max(x, start) + min(x + width, self.width())) / 2
            area = QRectF(max(start, min(middle - needed / 2, self.width() - needed)), 2, needed, _LINE - 2)
            if not any(area.intersects(other) for other in taken):
                taken.append(area.adjusted(-XS, 0, XS, 0))
                painter.fillRect(area, self._theme.color("hover"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


class PanBar(QScrollBar):
    """Scrolls the axis. It is visible only while part of the axis is off screen."""

    def __init__(self, scale: Scale) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._scale = scale
        self.setAccessibleName(tr("Part of the trace on screen"))
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # or the rows would jump as a zoom begins
        self.setSizePolicy(policy)
        self.holder = row(self)
        """This layout aligns the scroll bar with the waterfall's bars."""
        scale.changed.connect(self._follow)
        self.valueChanged.connect(lambda value: scale.show(value / _PAN_UNITS * scale.layout.length, scale.extent))

    def _follow(self) -> None:
        scale = self._scale
        page = max(1, round(scale.extent / scale.layout.length * _PAN_UNITS))
        with QSignalBlocker(self):
            self.setRange(0, _PAN_UNITS - page)
            self.setPageStep(page)
            self.setSingleStep(max(1, page // 10))
            self.setValue(round(scale.left / scale.layout.length * _PAN_UNITS))
        self.setVisible(not scale.is_whole)
        if self.holder.contentsMargins().left() != scale.origin - S:
            self.holder.setContentsMargins(scale.origin - S, 0, S, 0)
