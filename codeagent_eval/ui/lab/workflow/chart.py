"""Success against reliability: a line for each model, with intervals. Each point leads to its tests."""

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
from codeagent_eval.ui.widgets.readout import tell
from codeagent_eval.ui.widgets.theme import Theme

_TONES, _SYMBOLS = ("blue", "accent", "purple", "teal", "pink", "green", "orange"), "osdtph"
_HEIGHT, _AXIS_WIDTH, _REACH_PX, _MOST_TICKS = 190, 38, 14, 9
_LEAST_SPAN, _WIDEST_SPREAD, _APART = 0.1, 0.07, 0.014
"""Models stand a little apart, as a share of the span, so that their intervals can be told from each other."""
_MOVES = {
    Qt.Key.Key_Left: ("model", -1),
    Qt.Key.Key_Right: ("model", 1),
    Qt.Key.Key_Up: ("value", -1),
    Qt.Key.Key_Down: ("value", 1),
}
"""What the next point shares with this one, and which way it lies."""


class _Point(NamedTuple):
    x: float
    found: RateEstimate
    group: RecordGroup


class ReliabilityChart(QWidget):
    def __init__(self, theme: Theme, follow: Callable[[RecordGroup], object]) -> None:
        super().__init__()
        self._theme, self._follow, self._plot = theme, follow, Plot(_HEIGHT)
        self._shown: tuple[Sequence[str], Sequence[RecordGroup], str] = ((), (), "")
        self.points: list[_Point] = []
        self.current: _Point | None = None
        self._ring = pyqtgraph.ScatterPlotItem(size=16, brush=None, antialias=True)
        self.view, self.legend, self.readout = self._plot.view, Legend(theme), ElidedLabel(role="caption")
        self.setAccessibleName(tr("Success against reliability"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.view.setAntialiasing(True)
        self.view.viewport().installEventFilter(self)
        self.setLayout(column(self.legend, self.view, self.readout, spacing=2))
        theme.changed.connect(self._draw)

    def show_groups(self, models: Sequence[str], groups: Sequence[RecordGroup], measure: str) -> None:
        self._shown = models, [each for each in groups if each.figures.tests], measure
        self._draw()

    def place_of(self, point: _Point) -> QPoint:
        place: QPoint = self.view.mapFromScene(
            self._plot.box.mapViewToScene(pyqtgraph.Point(point.x, point.found.value))
        )
        return place

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:  # left to the page
            event.ignore()
            return True
        if event.type() == QEvent.Type.Leave and not self.hasFocus():
            self._tell(None)
        if not isinstance(event, QMouseEvent):
            return False
        away = [((self.place_of(each) - event.position().toPoint()).manhattanLength(), each) for each in self.points]
        point = min((each for each in away if each[0] <= _REACH_PX), key=lambda each: each[0], default=(0, None))[1]
        self._tell(point)
        if point and event.type() == QEvent.Type.MouseButtonRelease:
            self._follow(point.group)
        return True

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._tell(min(self.points, key=lambda each: each.x, default=None))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._tell(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, here = Qt.Key(event.key()), self.current or next(iter(self.points), None)
        if here and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._follow(here.group)
        elif here and key in _MOVES:
            shared, step = _MOVES[key]
            line = [each for each in self.points if getattr(each.group, shared) == getattr(here.group, shared)]
            line.sort(key=lambda each: each.x)
            self._tell(line[(line.index(here) + step) % len(line)])
        else:
            super().keyPressEvent(event)

    def _tell(self, point: _Point | None) -> None:
        self.current = point
        self._ring.setData(*(([point.x], [point.found.value]) if point else ([], [])))
        self.view.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        if point:
            tell(self, self.readout, _described(point))
        elif len({each.group.value for each in self.points}) > 1:
            self.readout.setText(tr("Reliability is how often a tool works. Bars are 95% intervals."))
        else:
            self.readout.setText(tr("Play this at another reliability to draw a line."))

    def _draw(self) -> None:
        (models, groups, measure), theme, plot = self._shown, self._theme, self._plot
        plot.restyle(theme)
        plot.box.clear()
        levels = sorted({each.value for each in groups}) or [0.8]
        span, self.points, entries = max(_LEAST_SPAN, levels[-1] - levels[0]), [], []
        if measure == "full_success_rate" and len(levels) > 1:
            self._draw_the_best(levels, groups)
            entries.append((tr("Best chance"), "faint"))
        drawn = [name for name in models if any(each.model == name for each in groups)]
        for n, (model, tone, symbol) in enumerate(zip(drawn, cycle(_TONES), cycle(_SYMBOLS))):
            shift = (n - (len(drawn) - 1) / 2) * span * min(_APART, _WIDEST_SPREAD / len(drawn))
            own = [_Point(it.value + shift, getattr(it.figures, measure), it) for it in groups if it.model == model]
            self._draw_line(own, tone, symbol)
            self.points += own
            entries.insert(n, (short_name(model, models), tone))
        middle = (levels[0] + levels[-1]) / 2
        plot.left.setTicks([[(each / 100, f"{each}%") for each in range(0, 101, 25)]])
        plot.left.setWidth(_AXIS_WIDTH)
        plot.bottom.setTicks([[(each, f"{each:g}") for each in levels[:: 1 + len(levels) // _MOST_TICKS]]])
        plot.box.setRange(xRange=(middle - 0.6 * span, middle + 0.6 * span), yRange=(-0.05, 1.08), padding=0)
        self.legend.show_entries(entries)
        self.setAccessibleDescription("\n".join(map(_described, self.points)))
        self._ring.setPen(self._pen(theme.color("text"), 1.5))
        plot.box.addItem(self._ring)
        held = self.current and (self.current.group.model, self.current.group.value)
        self._tell(next((each for each in self.points if (each.group.model, each.group.value) == held), None))

    def _pen(self, colour: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """pyqtgraph measures in the screen's own pixels, which would halve the line on a dense one."""
        pen: QPen = pyqtgraph.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)
        return pen

    def _draw_the_best(self, levels: Sequence[float], groups: Sequence[RecordGroup]) -> None:
        """On the tasks of whoever has played the most."""
        fullest = (max((it for it in groups if it.value == each), key=lambda it: it.figures.tests) for each in levels)
        pen = self._pen(self._theme.color("faint"), 1.5, Qt.PenStyle.DashLine)
        chances = [each.figures.best_chance for each in fullest]
        self._plot.box.addItem(pyqtgraph.PlotCurveItem(np.array(levels), np.array(chances), pen=pen, antialias=True))

    def _draw_line(self, points: Sequence[_Point], tone: str, symbol: str) -> None:
        x, y = np.array([(each.x, each.found.value) for each in points]).T
        low, high = np.array([each.found.interval for each in points]).T
        colour, faint = self._theme.fill(tone), self._pen(self._theme.fill(tone, 0.45), 2)
        for item in (
            pyqtgraph.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=faint),
            pyqtgraph.PlotCurveItem(x, y, pen=self._pen(colour, 2), antialias=True),
            pyqtgraph.ScatterPlotItem(x, y, symbol=symbol, size=8, pen=None, brush=colour, antialias=True),
        ):
            self._plot.box.addItem(item)


def _described(point: _Point) -> str:
    words = tr("{model} at {reliability:g}: {rate} of {n:,}")
    return words.format(
        model=one_line(player_title(point.group.model), 40),
        reliability=point.group.value,
        rate=wording.estimate(point.found),
        n=point.found.whole,
    )
