"""Draws two sessions on one radar chart. They differ in line and marker as well as in colour."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.library.views.diffing import Difference
from codeagent_eval.ui.shared.radar import AXES, RadarChart
from codeagent_eval.ui.widgets.theme import Theme


def _paint_series(painter: QPainter, theme: Theme, side: int, points: list[QPointF], marked: list[QPointF]) -> None:
    tone, line = (("accent", Qt.PenStyle.SolidLine), ("blue", Qt.PenStyle.DashLine))[side]
    painter.setPen(QPen(theme.fill(tone), 2, line, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin))
    painter.setBrush(theme.fill(tone, 0.1 if side else 0.22))
    if len(points) == 2:
        painter.drawLine(*points)
    else:
        painter.drawPolygon(QPolygonF(points))
    painter.setPen(QPen(theme.fill(tone), 2))
    painter.setBrush(theme.fill(tone) if side else theme.color("surface"))
    for point in marked:
        if side:
            painter.drawRect(QRectF(point.x() - 1.5, point.y() - 1.5, 3, 3))
        else:
            painter.drawEllipse(point, 4, 4)


class Swatch(QWidget):
    """Shows a sample of one side's line, for the legend."""

    def __init__(self, theme: Theme, side: int) -> None:
        super().__init__()
        self._theme = theme
        self._side = side
        self.setFixedSize(32, 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _paint_series(painter, self._theme, self._side, [QPointF(0, 6), QPointF(32, 6)], [QPointF(16, 6)])


class OverlaidRadar(RadarChart):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.second: list[int | None] = [None] * len(AXES)

    def show_differences(self, dimensions: list[Difference]) -> None:
        self.scores = [None if dimension.first is None else round(dimension.first) for dimension in dimensions]
        self.second = [None if dimension.second is None else round(dimension.second) for dimension in dimensions]
        self.setAccessibleDescription("; ".join(map(self.describe, range(len(AXES)))))
        self.update()

    def describe(self, axis: int) -> str:
        first, second = (
            tr("unscored") if scores[axis] is None else scores[axis] for scores in (self.scores, self.second)
        )
        return tr(
            "{name}: first {first}, second {second}",
            name=result_words.dimension(AXES[axis]),
            first=first,
            second=second,
        )

    def _figure(self, axis: int) -> str:
        return f"{number(self.scores[axis])} → {number(self.second[axis])}"

    def _paint_scores(self, painter: QPainter) -> None:
        for side, points in enumerate(map(self._points, (self.scores, self.second))):
            _paint_series(painter, self._theme, side, points, points)
