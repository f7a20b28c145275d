"""Plots success against reliability, with a line for each model. Each point has an interval, and opens its tests."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPen
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.runs import player_title
from codeagent_eval.lab.workflow import wording
from codeagent_eval.lab.workflow.figures import RateEstimate
from codeagent_eval.lab.workflow.overview import RecordGroup
from codeagent_eval.ui.lab.workflow.tables import short_name
from codeagent_eval.ui.widgets.basics import ElidedLabel, column
from codeagent_eval.ui.widgets.legend import Legend
from codeagent_eval.ui.widgets.plot import Plot
from codeagent_eval.ui.widgets.readout import show_readout
from codeagent_eval.ui.widgets.theme import Theme

_TONES = ("blue", "accent", "purple", "teal", "pink", "green", "orange")
_SYMBOLS = "osdtph"
_HEIGHT = 190
_AXIS_WIDTH = 38
_REACH_PX = 14
_MAX_TICKS = 9
_LEAST_SPAN = 0.1
_WIDEST_SPREAD = 0.07
_APART = 0.014
"""Models are offset by this share of the span, so that their intervals do not overlap."""
_MOVES = {
    Qt.Key.Key_Left: ("model", -1),
    Qt.Key.Key_Right: ("model", 1),
    Qt.Key.Key_Up: ("value", -1),
    Qt.Key.Key_Down: ("value", 1),
}
"""It gives, for each key, what the next point has in common with the current one, and its direction."""


class _Point(NamedTuple):
    x: float
    rate: RateEstimate
    group: RecordGroup


class ReliabilityChart(QWidget):
    def __init__(self, theme: Theme, follow: Callable[[RecordGroup], object]) -> None:
        super().__init__()
        self._theme = theme
        self._follow = follow
        self._plot = Plot(_HEIGHT)
        self._shown: tuple[Sequence[str], Sequence[RecordGroup], str] = ((), (), "")
        self.points: list[_Point] = []
        self.current: _Point | None = None
        self._ring = pyqtgraph.ScatterPlotItem(size=16, brush=None, antialias=True)
        self.view = self._plot.view
        self.legend = Legend(theme)
        self.readout = ElidedLabel(role="caption")
        self.setAccessibleName(tr("Success against reliability"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.view.setAntialiasing(True)
        self.view.viewport().installEventFilter(self)
        self.setLayout(column(self.legend, self.view, self.readout, spacing=2))
        theme.changed.connect(self._draw)

    def show_groups(self, models: Sequence[str], groups: Sequence[RecordGroup], measure: str) -> None:
        self._shown = models, [group for group in groups if group.figures.tests], measure
        self._draw()

    def place_of(self, point: _Point) -> QPoint:
        place: QPoint = self.view.mapFromScene(
            self._plot.box.mapViewToScene(pyqtgraph.Point(point.x, point.rate.value))
        )
        return place

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:  # left to the page
            event.ignore()
            return True
        if event.type() == QEvent.Type.Leave and not self.hasFocus():
            self._highlight(None)
        if not isinstance(event, QMouseEvent):
            return False
        point = self._point_near(event.position().toPoint())
        self._highlight(point)
        if point and event.type() == QEvent.Type.MouseButtonRelease:
            self._follow(point.group)
        return True

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._highlight(min(self.points, key=lambda point: point.x, default=None))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._highlight(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        here = self.current or next(iter(self.points), None)
        if here and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._follow(here.group)
        elif here and key in _MOVES:
            shared, step = _MOVES[key]
            line = [point for point in self.points if getattr(point.group, shared) == getattr(here.group, shared)]
            line.sort(key=lambda point: point.x)
            self._highlight(line[(line.index(here) + step) % len(line)])
        else:
            super().keyPressEvent(event)

    def _point_near(self, position: QPoint) -> _Point | None:
        def distance(point: _Point) -> int:
            return (self.place_of(point) - position).manhattanLength()

        nearest = min(self.points, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= _REACH_PX else None

    def _highlight(self, point: _Point | None) -> None:
        self.current = point
        self._ring.setData(*(([point.x], [point.rate.value]) if point else ([], [])))
        self.view.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        if point:
            show_readout(self, self.readout, _described(point))
        elif len({point.group.value for point in self.points}) > 1:
            self.readout.setText(tr("Reliability is how often a tool works. Bars are 95% intervals."))
        else:
            self.readout.setText(tr("Play this at another reliability to draw a line."))

    def _draw(self) -> None:
        (models, groups, measure) = self._shown
        theme = self._theme
        plot = self._plot
        plot.restyle(theme)
        plot.box.clear()
        levels = sorted({group.value for group in groups}) or [0.8]
        span = max(_LEAST_SPAN, levels[-1] - levels[0])
        self.points = []
        entries = []
        if measure == "full_success_rate" and len(levels) > 1:
            self._draw_the_best(levels, groups)
            entries.append((tr("Best chance"), "faint"))
        drawn = [name for name in models if any(group.model == name for group in groups)]
        for n, (model, tone, symbol) in enumerate(zip(drawn, cycle(_TONES), cycle(_SYMBOLS))):
            shift = (n - (len(drawn) - 1) / 2) * span * min(_APART, _WIDEST_SPREAD / len(drawn))
            own = [
                _Point(group.value + shift, getattr(group.figures, measure), group)
                for group in groups
                if group.model == model
            ]
            self._draw_line(own, tone, symbol)
            self.points += own
            entries.insert(n, (short_name(model, models), tone))
        middle = (levels[0] + levels[-1]) / 2
        plot.left.setTicks([[(percent / 100, f"{percent}%") for percent in range(0, 101, 25)]])
        plot.left.setWidth(_AXIS_WIDTH)
        plot.bottom.setTicks([[(level, f"{level:g}") for level in levels[:: 1 + len(levels) // _MAX_TICKS]]])
        plot.box.setRange(xRange=(middle - 0.6 * span, middle + 0.6 * span), yRange=(-0.05, 1.08), padding=0)
        self.legend.show_entries(entries)
        self.setAccessibleDescription("\n".join(map(_described, self.points)))
        self._ring.setPen(self._pen(theme.color("text"), 1.5))
        plot.box.addItem(self._ring)
        previous = self.current and (self.current.group.model, self.current.group.value)
        self._highlight(
            next((point for point in self.points if (point.group.model, point.group.value) == previous), None)
        )

    def _pen(self, colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """Returns a pen of this logical width. pyqtgraph counts device pixels, which thins lines on a dense screen."""
        pen: QPen = pyqtgraph.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)
        return pen

    def _draw_the_best(self, levels: Sequence[float], groups: Sequence[RecordGroup]) -> None:
        """Draws the best possible chance at each reliability, for the tasks of the model that has played most."""
        fullest = (
            max((group for group in groups if group.value == level), key=lambda group: group.figures.tests)
            for level in levels
        )
        pen = self._pen(self._theme.color("faint"), 1.5, Qt.PenStyle.DashLine)
        chances = [group.figures.best_chance for group in fullest]
        self._plot.box.addItem(pyqtgraph.PlotCurveItem(np.array(levels), np.array(chances), pen=pen, antialias=True))

    def _draw_line(self, points: Sequence[_Point], tone: str, symbol: str) -> None:
        x, y = np.array([(point.x, point.rate.value) for point in points]).T
        low, high = np.array([point.rate.interval for point in points]).T
        colour = self._theme.fill(tone)
        faint = self._pen(self._theme.fill(tone, 0.45), 2)
        for item in (
            pyqtgraph.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=faint),
            pyqtgraph.PlotCurveItem(x, y, pen=self._pen(colour, 2), antialias=True),
            pyqtgraph.ScatterPlotItem(x, y, symbol=symbol, size=8, pen=None, brush=colour, antialias=True),
        ):
            self._plot.box.addItem(item)


def _described(point: _Point) -> str:
    message = tr("{model} at {reliability:g}: {rate} of {n:,}")
    return message.format(
        model=one_line(player_title(point.group.model), 40),
        reliability=point.group.value,
        rate=wording.estimate(point.rate),
        n=point.rate.whole,
    )
