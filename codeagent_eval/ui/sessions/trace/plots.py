"""Plots context size and cumulative cost along the waterfall's axis."""

from collections.abc import Callable, Iterator

import numpy
import pyqtgraph
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip, QWidget

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.text.formatting import compact
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.trace.series import PlotSeries
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.trace import wording
from codeagent_eval.ui.sessions.trace.scale import Scale
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, column, label, plain_tip, row, set_text
from codeagent_eval.ui.widgets.theme import XS, Theme

_MAX_POINTS = 300
_MAX_DOTS = 60
_MIN_HEIGHT = 48
_MAX_HEIGHT = 220
_MOVES: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class TracePlot(Frame):
    """Plots one series. Clicking a point, or moving to it with the arrow keys, selects its span."""

    chosen = Signal(int)

    def __init__(self, scale: Scale, theme: Theme, tone: str, *, is_stepped: bool) -> None:
        super().__init__("plot")
        self._scale = scale
        self._theme = theme
        self._tone = tone
        self._is_stepped = is_stepped
        self._trace: Waterfall | None = None
        self._figure: Callable[[float], str] = str
        self._spans = self._xs = self._ys = numpy.empty(0)
        self._marked = 0
        self._laid_out = scale.layout
        self.title = label(role="strong")
        self.figure = label(role="caption")
        self.note = ElidedLabel(role="caption")
        self.view = pyqtgraph.GraphicsView(background=None)
        self.view.setAntialiasing(True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setMinimumHeight(_MIN_HEIGHT)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.view.viewport().installEventFilter(self)
        self._box = pyqtgraph.ViewBox(enableMouse=False, enableMenu=False)
        self._box.disableAutoRange()
        self.view.setCentralItem(self._box)
        self.window_shown = pyqtgraph.LinearRegionItem(movable=False, pen=pyqtgraph.mkPen(None))
        self.line = pyqtgraph.PlotCurveItem(antialias=True)
        self.compactions = pyqtgraph.PlotCurveItem()
        self.dots = pyqtgraph.ScatterPlotItem(pen=None)
        self.marker = pyqtgraph.ScatterPlotItem()
        self.rule = pyqtgraph.InfiniteLine()
        for item in (self.window_shown, self.line, self.compactions, self.dots, self.rule, self.marker):
            self._box.addItem(item)
        for item in (self.line, self.compactions, self.dots):  # only the marks move as the user does
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        layout = column(row(self.title, None, self.figure), self.view, self.note, spacing=XS, margins=XS - 1)
        layout.setStretchFactor(self.view, 1)
        self.setLayout(layout)
        scale.changed.connect(self._shade)
        theme.changed.connect(self._draw)

    def show_series(self, trace: Waterfall, series: PlotSeries, title: str, figure: Callable[[float], str]) -> None:
        self._trace = trace
        self._laid_out = self._scale.layout
        self._figure = figure
        self._spans, self._xs, self._ys = map(numpy.asarray, (series.spans, series.positions, series.values))
        self.title.setText(title)
        self.setAccessibleName(title)
        self.view.setVisible(bool(series.spans))
        self.setMaximumHeight(_MAX_HEIGHT if series.spans else _MIN_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if series.spans else Qt.FocusPolicy.NoFocus)
        self._marked = 0
        self._draw()

    def mark(self, span: int) -> None:
        self._marked = span
        layout = self._laid_out
        point = numpy.flatnonzero(self._spans == span)
        self.marker.setData(self._xs[point], self._ys[point])
        is_placed = 0 < span < len(layout.lefts) and layout.has_place(span)
        self.rule.setVisible(is_placed)
        if is_placed:
            self.rule.setValue(self._xs[point[0]] if point.size else layout.lefts[span])

    def place_of(self, point: int) -> QPoint:
        """Returns the position of a point in the view, in pixels."""
        at = self._box.mapViewToScene(pyqtgraph.Point(self._xs[point], self._ys[point]))
        return QPoint(self.view.mapFromScene(at))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (by := _MOVES.get(event.key())) and self._spans.size:
            here = numpy.flatnonzero(self._spans == self._marked)
            point = here[0] + by if here.size else numpy.searchsorted(self._xs, self._laid_out.lefts[self._marked])
            self.chosen.emit(int(self._spans[min(max(point, 0), self._spans.size - 1)]))
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()  # the surrounding column scrolls instead
        elif isinstance(event, QMouseEvent) and event.buttons() & Qt.MouseButton.LeftButton:
            self.chosen.emit(int(self._spans[self._nearest(event.position().toPoint())]))
        elif isinstance(event, QHelpEvent) and self._trace:
            point = self._nearest(event.pos())
            about = wording.summary_of(self._trace.rows[int(self._spans[point])])
            QToolTip.showText(event.globalPos(), plain_tip(f"{self._figure(self._ys[point])}\n{about}"), self)
        else:
            return False
        return True

    def _nearest(self, pixel: QPoint) -> int:
        at = self._box.mapSceneToView(self.view.mapToScene(pixel))
        across, up = self._box.viewPixelSize()
        return int(numpy.argmin(numpy.hypot((self._xs - at.x()) / across, (self._ys - at.y()) / up / 3)))

    def _draw(self) -> None:
        if self._trace is None or not self._spans.size:
            return
        theme = self._theme
        layout = self._laid_out
        top = float(self._ys.max()) or 1
        self.view.setBackground(theme.color("surface"))
        self._box.setRange(xRange=(-0.03 * layout.length, 1.03 * layout.length), yRange=(0, top * 1.14), padding=0)
        xs, ys = _downsample(self._xs, self._ys)
        is_dotted = self._spans.size <= _MAX_DOTS
        self.dots.setData(xs if is_dotted else [], ys if is_dotted else [], size=5, brush=theme.fill(self._tone))
        if self._is_stepped:
            xs, ys = numpy.r_[0, xs.repeat(2), layout.length], numpy.r_[0, 0, ys.repeat(2)]
        pen = pyqtgraph.mkPen(theme.fill(self._tone), width=1.5 if is_dotted else 1)
        self.line.setData(xs, ys, pen=pen, fillLevel=0, brush=theme.fill(self._tone, 0.14))
        cuts = numpy.array([layout.lefts[span] for span in self._trace.compactions if layout.has_place(span)])
        dashed = pyqtgraph.mkPen(theme.color("purple"), style=Qt.PenStyle.DashLine)
        self.compactions.setData(cuts.repeat(2), numpy.tile([0, top * 1.14], cuts.size), connect="pairs", pen=dashed)
        self.rule.setPen(theme.color("accent_text"))
        self.marker.setPen(theme.color("accent_text"))
        self.marker.setBrush(theme.color("accent"))
        self.marker.setSize(9)
        self.window_shown.setBrush(theme.color("accent", 0.16))
        self._shade()
        self.mark(self._marked)

    def _shade(self) -> None:
        self.window_shown.setVisible(not self._scale.is_whole)
        self.window_shown.setRegion((self._scale.left, self._scale.right))


def _downsample(xs: numpy.ndarray, ys: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Keeps the lowest and the highest point of each stretch, so that fewer points still show every peak and drop."""
    if xs.size <= _MAX_POINTS:
        return xs, ys
    stretches = numpy.array_split(numpy.arange(xs.size), _MAX_POINTS // 2)
    kept = sorted(
        {
            0,
            xs.size - 1,
            *(stretch[pick(ys[stretch])] for stretch in stretches for pick in (numpy.argmin, numpy.argmax)),
        }
    )
    return xs[kept], ys[kept]


def _tokens(value: float) -> str:
    return tr("{n} tokens", n=compact(round(value)))


class TracePlots(QWidget):
    """Holds the plots of context size and of cumulative cost."""

    chosen = Signal(int)

    def __init__(self, scale: Scale, theme: Theme) -> None:
        super().__init__()
        self._scale = scale
        self._theme = theme
        self._layout = column(spacing=XS)
        self.setLayout(self._layout)

    def make_parts(self) -> Iterator[QWidget]:
        self.context = self._add(wording.MODEL_TONE, is_stepped=False)
        yield self.context
        self.spending = self._add("orange", is_stepped=True)
        yield self.spending
        self._layout.addStretch()

    def show_trace(self, trace: Waterfall) -> None:
        plots = trace.plots(self._scale.layout)
        context = self.context
        spending = self.spending
        sizes = plots.context.values
        totals = plots.spending.values

        def cost(usd: float) -> str:
            return Cost(usd, plots.is_estimate, bool(plots.unpriced)).text

        context.show_series(trace, plots.context, tr("Context size"), _tokens)
        context.figure.setText(tr("peak {n}", n=compact(round(max(sizes)))) if sizes else "")
        if not sizes:
            set_text(context.note, tr("Not recorded for each call"))
        elif count := len(trace.compactions):
            set_text(context.note, trn("Dashed: {n} compaction", "Dashed: {n} compactions", count))
        else:
            set_text(context.note, "")
        title = tr("Cumulative cost") if plots.has_prices else tr("Cumulative tokens")
        spending.show_series(trace, plots.spending, title, cost if plots.has_prices else _tokens)
        if totals:
            spending.figure.setText(cost(totals[-1]) if plots.has_prices else compact(round(totals[-1])))
        else:
            spending.figure.setText("")
        if not totals:
            spending.note.setText(tr("Not recorded"))
        elif not plots.has_prices:
            spending.note.setText(tr("The model has no price"))
        elif plots.unpriced:
            spending.note.setText(trn("Without {n} unpriced request", "Without {n} unpriced requests", plots.unpriced))
        elif plots.is_estimate:
            spending.note.setText(tr("Estimated, with no list price"))
        else:
            spending.note.setText(tr("At API list prices"))
        for plot, values in ((context, sizes), (spending, totals)):
            self._layout.setStretchFactor(plot, int(bool(values)))

    def mark(self, span: int) -> None:
        for plot in (self.context, self.spending):
            plot.mark(span)

    def _add(self, tone: str, *, is_stepped: bool) -> TracePlot:
        plot = TracePlot(self._scale, self._theme, tone, is_stepped=is_stepped)
        plot.chosen.connect(self.chosen)
        self._layout.addWidget(plot)
        return plot
