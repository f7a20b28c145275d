"""Draws stacked bars over time."""

import math
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from codeagent_eval.core.text.formatting import join_sentences, labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.export.spreadsheet import to_csv
from codeagent_eval.monitor.selection import Timeline
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.widgets.basics import ElidedLabel, column, plain_tip
from codeagent_eval.ui.widgets.legend import Legend
from codeagent_eval.ui.widgets.plot import Plot
from codeagent_eval.ui.widgets.readout import show_readout
from codeagent_eval.ui.widgets.theme import L, S, Theme

_BAR_WIDTH = 0.76
_WIDEST_BAR_PX = 56
_GRID_LINES = 4
_MIN_BAR_SLOTS = 7
_HEADROOM = 1.1  # or the axis drops its top label


class ChartSeries(NamedTuple):
    name: str
    tone: str


class BarChart(QWidget):
    """Shows a timeline as stacked bars. Choosing a bar, or one part of it, opens its sessions."""

    chosen = Signal(str, object, str)
    """This carries a title, a function that lists the sessions, and the part's key, which is empty for a whole bar."""

    def __init__(self, theme: Theme, name: str, height: int = 200) -> None:
        super().__init__()
        self._theme = theme
        self.timeline: Timeline | None = None
        self._series: Sequence[ChartSeries] = []
        self._tops = np.zeros((0, 0))
        self._text: Callable[[float], str] = str
        self._as_shares = False
        self.current: tuple[int, int | None] | None = None
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.legend = Legend(theme)
        self.readout = ElidedLabel(role="caption")
        self._axes = axes = Plot(height)
        self.view = axes.view
        self._plot = axes.box
        self._amounts = axes.left
        self._times = axes.bottom
        self._band, self._bars, self._outline = (pyqtgraph.BarGraphItem(x=[], height=[], width=1) for _ in range(3))
        for item in (self._band, self._bars, self._outline):
            self._plot.addItem(item, ignoreBounds=True)
        self.view.viewport().installEventFilter(self)
        self.setLayout(column(self.legend, None, self.view, self.readout, spacing=2))
        theme.changed.connect(self._draw)

    def show_timeline(
        self, timeline: Timeline, series: Sequence[ChartSeries], text: Callable[[float], str], as_shares: bool = False
    ) -> None:
        if self.timeline is None or (timeline.buckets, timeline.keys) != (self.timeline.buckets, self.timeline.keys):
            self.current = None
        self.timeline = timeline
        self._series = series
        self._text = text
        self._as_shares = as_shares
        self._tops = np.cumsum(timeline.values, axis=0, dtype=float)
        if as_shares and self._tops.size:
            self._tops *= 100 / np.maximum(self._tops[-1], 1)
        self.legend.show_entries([entry for entry, values in zip(series, timeline.values, strict=True) if values.any()])
        self._draw()

    def as_csv(self, unit: str) -> str:
        assert self.timeline
        bars = self.timeline.buckets
        values = self.timeline.values.T.tolist()
        rows = ([words.in_full(start), *amounts] for start, amounts in zip(bars.edges, values, strict=False))
        return to_csv([tr("From"), *(f"{entry.name} ({unit})" for entry in self._series)], rows)

    def point_of(self, bucket: int, key: int) -> QPoint:
        """Returns the middle of one part of a bar, in the viewport's pixels."""
        bottom, top = self._extent(bucket, key)
        point: QPoint = self.view.mapFromScene(self._plot.mapViewToScene(pyqtgraph.Point(bucket, (bottom + top) / 2)))
        return point

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Wheel:  # left to the page
            event.ignore()
            return True
        if kind == QEvent.Type.Leave:
            self._set_current(None)
        elif isinstance(event, QHelpEvent):
            part = self._part_at(event.pos())
            QToolTip.showText(event.globalPos(), plain_tip(self._breakdown(part[0])) if part else "", self)
            return True
        elif isinstance(event, QMouseEvent):
            self._set_current(self._part_at(event.position().toPoint()))
            if kind == QEvent.Type.MouseButtonRelease and event.button() == Qt.MouseButton.LeftButton:
                self._choose()
            return True
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and self.current is None and (filled := self._filled()):
            self._set_current((filled[-1], None))
        elif event.type() == QEvent.Type.FocusOut:
            self._set_current(None)
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        filled = self._filled()
        if not (filled and self.timeline):
            return super().keyPressEvent(event)
        bucket, part = self.current if self.current and self.current[0] in filled else (filled[-1], None)
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            position = filled.index(bucket) + (1 if key == Qt.Key.Key_Right else -1)
            self._set_current((filled[min(max(position, 0), len(filled) - 1)], None))
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            parts = [None, *np.flatnonzero(self.timeline.values[:, bucket]).tolist()]
            position = (parts.index(part) if part in parts else 0) + (1 if key == Qt.Key.Key_Up else -1)
            self._set_current((bucket, parts[position % len(parts)]))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose()
        else:
            super().keyPressEvent(event)
        return None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._draw()

    def _filled(self) -> list[int]:
        return np.flatnonzero(self._tops[-1]).tolist() if self._tops.size else []

    def _extent(self, bucket: int, key: int | None) -> tuple[float, float]:
        return self._tops[key - 1, bucket] if key else 0, self._tops[-1 if key is None else key, bucket]

    def _part_at(self, point: QPoint) -> tuple[int, int | None] | None:
        """Returns the bar and the part at a point.

        The space above a bar counts as the whole bar, so that a low one is easy to hit.
        """
        at = self._plot.mapSceneToView(self.view.mapToScene(point))
        if (bucket := round(at.x())) not in self._filled():
            return None
        key = int(np.searchsorted(self._tops[:, bucket], at.y()))
        return bucket, key if at.y() > 0 and key < len(self._series) else None

    def _choose(self) -> None:
        if self.timeline and self.current:
            key = "" if self.current[1] is None else self.timeline.keys[self.current[1]]
            self.chosen.emit(self._title(*self.current), self.timeline.find_sessions(*self.current), key)

    def _title(self, bucket: int, key: int | None) -> str:
        assert self.timeline
        when = words.bucket(self.timeline.buckets, bucket)
        return when if key is None else f"{self._series[key].name} · {when}"

    def _breakdown(self, bucket: int) -> str:
        assert self.timeline
        amounts = self.timeline.values[:, bucket]
        lines = [labelled(entry.name, self._text(n)) for entry, n in zip(self._series, amounts, strict=True) if n]
        return "\n".join([labelled(self._title(bucket, None), self._text(amounts.sum())), *reversed(lines)])

    def _set_current(self, part: tuple[int, int | None] | None) -> None:
        if part != self.current:
            self.current = part
            self._mark_current()

    def _mark_current(self) -> None:
        part = self.current if self.current and self.current[0] in self._filled() else None
        self.view.viewport().setCursor(Qt.CursorShape.PointingHandCursor if part else Qt.CursorShape.ArrowCursor)
        for item in (self._band, self._outline):
            item.setVisible(part is not None)
        if not (part and self.timeline):
            hints = [tr("Choose a bar to see its sessions.") if self._filled() else tr("No data to chart.")]
            if self.timeline and (undated := self.timeline.undated):
                hints.insert(0, tr("Not charted, for lack of a date: {amount}.", amount=self._text(undated)))
            self.readout.setText(join_sentences(*hints))
            return
        bucket, key = part
        theme = self._theme
        bottom, top = self._extent(*part)
        whole = self._plot.viewRange()[1][1]
        none = pyqtgraph.mkPen(None)
        self._band.setOpts(x=[bucket], y0=[0], height=[whole], width=1, brush=theme.color("text", 0.06), pen=none)
        pen = pyqtgraph.mkPen(theme.color("text"), width=1.5 * self.devicePixelRatioF())
        self._outline.setOpts(x=[bucket], y0=[bottom], height=[top - bottom], width=self._width(), pen=pen)
        self._outline.setOpts(brush=theme.color("text", 0))
        amounts = self.timeline.values[:, bucket]
        text = labelled(self._title(*part), self._text(amounts.sum() if key is None else amounts[key]))
        show_readout(self, self.readout, text)

    def _width(self) -> float:
        return min(_BAR_WIDTH, _WIDEST_BAR_PX * max(self._tops.shape[1], _MIN_BAR_SLOTS) / max(self.width(), 1))

    def _draw(self) -> None:
        if self.timeline is None:
            return
        theme = self._theme
        bars = self.timeline.buckets
        tops = self._tops
        self._axes.restyle(theme)
        is_whole = self.timeline.values.dtype.kind == "i"
        levels = [0, 25, 50, 75, 100] if self._as_shares else _levels(tops.max(initial=0), is_whole, self._text)
        labels = [f"{level}%" if self._as_shares else words.tick(self._text(level)) for level in levels]
        self._amounts.setTicks([list(zip(levels, labels, strict=True))])
        self._amounts.setWidth(max(map(self.readout.fontMetrics().horizontalAdvance, labels)) + S)
        margin = max(0.5, (_MIN_BAR_SLOTS - bars.size + 1) / 2)
        room = self.readout.fontMetrics().horizontalAdvance(words.bucket_tick(bars, 0)) + 2 * L
        every = math.ceil(max(bars.size, _MIN_BAR_SLOTS) * room / max(self.width() - room, room))
        named = range(every // 2, bars.size - every // 2, every)  # a label at the edge would be clipped, and misread
        self._times.setTicks([[(n, words.bucket_tick(bars, n)) for n in named]])
        self._plot.setRange(xRange=(-margin, bars.size - 1 + margin), yRange=(0, levels[-1] * _HEADROOM), padding=0)
        heights = np.diff(tops, axis=0, prepend=0)
        keys, positions = np.nonzero(heights)
        fills = [pyqtgraph.mkBrush(theme.fill(entry.tone)) for entry in self._series]
        self._bars.setVisible(bool(keys.size))
        if keys.size:
            drawn = {"x": positions, "y0": (tops - heights)[keys, positions], "height": heights[keys, positions]}
            brushes = [fills[key] for key in keys]
            self._bars.setOpts(**drawn, width=self._width(), brushes=brushes, pen=pyqtgraph.mkPen(None))
        self._mark_current()


def _levels(highest: float, is_whole: bool, text: Callable[[float], str]) -> list[float]:
    """Returns round grid levels from 0 to at least `highest`, far enough apart that `text` formats each differently."""
    if highest <= 0:
        return [0, 1]
    least = max(highest / _GRID_LINES, is_whole)
    steps = (digit * 10**power for power in count(math.floor(math.log10(least))) for digit in (1, 2, 5))
    candidates = ([n * step for n in range(math.ceil(highest / step) + 1)] for step in steps if step >= least)
    return next(levels for levels in candidates if len(set(map(text, levels))) == len(levels))
