"""Draws the radar chart: six axes, five rings, and the previous result as an outline."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from codeagent_eval.core.model.evaluation import Dimension, Evaluation
from codeagent_eval.core.text.formatting import labelled, number
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.theme import Theme, font

AXES = list(Dimension)
RINGS = 5
_LABELS = (mark("Task"), mark("Tools"), mark("Dialog"), mark("Code"), mark("Performance"), mark("Security"))
_LABEL_WIDTH = 76
_LABEL_HEIGHT = 30


class RadarChart(QWidget):
    axis_clicked = Signal(str)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.scores: list[int | None] = [None] * len(AXES)
        self.previous: list[int | None] | None = None
        self.setMinimumSize(280, 232)
        self.setAccessibleName(tr("Radar chart of the six dimensions"))

    def show_results(self, result: Evaluation, previous: Evaluation | None) -> None:
        self.scores = [result.score_of(axis) for axis in AXES]
        self.previous = [previous.score_of(axis) for axis in AXES] if previous else None
        self.setAccessibleDescription("; ".join(map(self.describe, range(len(AXES)))))
        self.update()

    def describe(self, axis: int) -> str:
        score = self.scores[axis]
        score_text = tr("unscored") if score is None else f"{score} ({grade_of(score)})"
        lines = [labelled(result_words.dimension(AXES[axis]), score_text)]
        before = self.previous[axis] if self.previous else None
        if before is not None:
            change = "" if score is None or score == before else f" ({score - before:+})"
            lines.append(tr("Previous result: {score}{change}", score=before, change=change))
        return "\n".join(lines)

    def point(self, axis: int, score: float) -> QPointF:
        """Returns where a score lies along an axis."""
        x, y = self.width() / 2, self.height() / 2
        radius = min((x - _LABEL_WIDTH - 4) / math.cos(math.pi / 6), y - _LABEL_HEIGHT - 4) * score / 100
        angle = 2 * math.pi * axis / len(AXES)
        return QPointF(x + radius * math.sin(angle), y - radius * math.cos(angle))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.describe(self._axis_at(QPointF(event.pos())))), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.axis_clicked.emit(AXES[self._axis_at(event.position())].value)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_grid(painter)
            self._paint_scores(painter)
            if self.previous:
                self._paint_previous(painter, self.previous)
            self._paint_labels(painter)

    def _axis_at(self, position: QPointF) -> int:
        offset = position - self.point(0, 0)
        return round(math.atan2(offset.x(), -offset.y()) / (2 * math.pi) * len(AXES)) % len(AXES)

    def _points(self, scores: list[int | None]) -> list[QPointF]:
        """Returns the polygon's corners. An unscored axis has none, since at the centre it would read as zero."""
        return [self.point(axis, score) for axis, score in enumerate(scores) if score is not None]

    def _paint_grid(self, painter: QPainter) -> None:
        for ring in range(1, RINGS + 1):
            painter.setPen(self._theme.color("border_strong" if ring == RINGS else "border"))
            painter.drawPolygon(QPolygonF(self._points([100 * ring // RINGS] * len(AXES))))
        painter.setPen(self._theme.color("border"))
        for axis in range(len(AXES)):
            painter.drawLine(self.point(axis, 0), self.point(axis, 100))

    def _paint_scores(self, painter: QPainter) -> None:
        points = self._points(self.scores)
        painter.setPen(QPen(self._theme.color("accent"), 2, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(self._theme.color("accent", 0.25))
        painter.drawPolygon(QPolygonF(points))
        painter.setBrush(self._theme.color("surface"))
        for point in points:
            painter.drawEllipse(point, 3, 3)

    def _paint_previous(self, painter: QPainter, scores: list[int | None]) -> None:
        painter.setPen(QPen(self._theme.color("muted"), 1.2, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(QPolygonF(self._points(scores)))
        baseline = self.height() - 6
        painter.drawLine(QPointF(6, baseline - 4), QPointF(24, baseline - 4))
        painter.setFont(font(11))
        painter.drawText(QPointF(30, baseline), tr("previous"))

    def _paint_labels(self, painter: QPainter) -> None:
        for axis in range(len(AXES)):
            tip = self.point(axis, 100)
            centre = self.point(axis, 0)
            side = round((tip.x() - centre.x()) / max(1, abs(tip.x() - centre.x())))
            box = QRectF(0, 0, _LABEL_WIDTH, _LABEL_HEIGHT)
            lift = 0 if side else math.copysign(_LABEL_HEIGHT / 2 + 4, tip.y() - centre.y())
            box.moveCenter(tip + QPointF(side * (_LABEL_WIDTH / 2 + 7), lift))
            across = (Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)[side]
            painter.setFont(font(11))
            painter.setPen(self._theme.color("muted"))
            painter.drawText(box, across | Qt.AlignmentFlag.AlignTop, tr(_LABELS[axis]))
            painter.setFont(font(12, bold=True))
            painter.setPen(self._theme.color("text"))
            painter.drawText(box, across | Qt.AlignmentFlag.AlignBottom, self._figure(axis))

    def _figure(self, axis: int) -> str:
        return number(self.scores[axis])
