"""Plots a session's saved scores, oldest first."""

from typing import Any

import pyqtgraph
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.text.formatting import local_time, short_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.widgets.basics import column, plain_tip
from codeagent_eval.ui.widgets.theme import Theme, font, grade_tone

_TICKS = 6


class Trend(QWidget):
    chosen = Signal(str)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._results: list[Evaluation] = []
        self._shown_id: str | None = None
        self.setAccessibleName(tr("Trend of the saved scores"))
        self.setFixedHeight(132)
        self._view = pyqtgraph.GraphicsView(background=None)
        self._view.setAntialiasing(True)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Assembled from parts: a PlotItem builds a hidden options dialog, which stalls the window.
        self._plot = pyqtgraph.ViewBox(enableMouse=False, enableMenu=False)
        self._plot.setYRange(0, 100, padding=0.1)
        self._scores, self._times = (pyqtgraph.AxisItem(side, linkView=self._plot) for side in ("left", "bottom"))
        self._scores.setTicks([[(score, str(score)) for score in (0, 50, 100)]])
        self._scores.setGrid(255)
        self._scores.setZValue(-1000)
        grid = pyqtgraph.GraphicsLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        for item, row, col in ((self._scores, 0, 0), (self._plot, 0, 1), (self._times, 1, 1)):
            grid.addItem(item, row, col)
        self._view.setCentralItem(grid)
        self._view.viewport().installEventFilter(self)
        self.line = pyqtgraph.PlotCurveItem(antialias=True)
        self.points = pyqtgraph.ScatterPlotItem(hoverable=True, tip=self._tip)
        self._plot.addItem(self.line)
        self._plot.addItem(self.points)
        self.points.sigClicked.connect(self._on_clicked)
        self.setLayout(column(self._view))
        theme.changed.connect(self._draw)

    def show_results(self, results: list[Evaluation], shown_id: str | None) -> None:
        self._results = results
        self._shown_id = shown_id
        self.setVisible(len(results) > 1)
        self._draw()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Passes wheel events on to the page, so that it scrolls."""
        if is_wheel := event.type() == QEvent.Type.Wheel:
            event.ignore()
        return is_wheel

    def _draw(self) -> None:
        results = self._results
        theme = self._theme
        if len(results) < 2:
            return
        self._view.setBackground(theme.color("surface"))
        for axis in (self._scores, self._times):
            axis.setPen(None)
            axis.setTickPen(theme.color("border"))
            axis.setTextPen(theme.color("muted"))
            axis.setStyle(tickFont=font(11), tickLength=0, hideOverlappingLabels=False)
        positions = list(range(len(results)))
        scores = [result.overall_score for result in results]
        labelled = positions[:: -(len(results) // _TICKS + 1)]
        ticks = {short_time(results[n].timestamp): n for n in labelled}
        self._times.setTicks([[(n, text) for text, n in ticks.items()]])
        self._plot.setXRange(0, len(results) - 1, padding=0.06)
        self.line.setData(positions, scores, pen=pyqtgraph.mkPen(theme.color("accent"), width=2))
        self.points.setData(
            positions,
            scores,
            data=positions,
            # A rules' score and a judge's are different measures, so they get different marks.
            symbol=["o" if result.tier in (Tier.PANEL, Tier.SINGLE) else "s" for result in results],
            size=[14 if result.id == self._shown_id else 10 for result in results],
            brush=[theme.fill(grade_tone(result.grade)) for result in results],
            pen=pyqtgraph.mkPen(theme.color("surface"), width=2),
        )

    def _tip(self, x: float, y: float, data: int) -> str:
        result = self._results[data]
        return plain_tip(
            f"{result_words.overall(result)} · {local_time(result.timestamp)}\n{result_words.method(result)}"
        )

    def _on_clicked(self, _item: object, points: Any, _event: object) -> None:
        self.chosen.emit(self._results[points[0].data()].id)
