"""Paints scores as badges, bars and rings. An unscored value is drawn as absent, never as zero."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from codeagent_eval.core.text.formatting import UNKNOWN, number
from codeagent_eval.core.text.grades import GRADE_FLOORS, grade_of
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.theme import Theme, bar_tone, font, grade_tone


def paint_grade(painter: QPainter, area: QRectF, grade: str | None, theme: Theme) -> None:
    tone = grade_tone(grade)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.fill(tone, 0.17))
    painter.drawRoundedRect(area, area.height() / 4, area.height() / 4)
    painter.setPen(theme.color(tone))
    painter.setFont(font(round(area.height() * 0.3 + 6), bold=True))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, grade or UNKNOWN)


class _Gauge(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.score: int | None = None
        floors = ", ".join(f"{grade} {floor}" for grade, floor in GRADE_FLOORS.items() if floor)
        self.setToolTip(tr("Grades start at: {floors}. Below is F.", floors=floors))

    def set_score(self, score: int | None) -> None:
        self.score = score
        self.setAccessibleName(tr("Unscored") if score is None else f"{grade_of(score)} {score}")
        self.update()


class GradeBadge(_Gauge):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.setFixedSize(24, 24)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_grade(painter, QRectF(self.rect()), grade_of(self.score), self._theme)


class ScoreBar(_Gauge):
    def __init__(self, theme: Theme, height: int = 8) -> None:
        super().__init__(theme)
        self.setFixedHeight(height)
        self.setMinimumWidth(40)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        track = QRectF(self.rect())
        radius = self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._theme.color("border"))
            painter.drawRoundedRect(track, radius, radius)
            if self.score is not None:
                track.setWidth(max(track.height(), track.width() * self.score / 100))
                painter.setBrush(self._theme.fill(bar_tone(self.score)))
                painter.drawRoundedRect(track, radius, radius)


class ScoreRing(_Gauge):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.setFixedSize(80, 80)

    def paintEvent(self, event: QPaintEvent) -> None:
        ring = QRectF(self.rect()).adjusted(4, 4, -4, -4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._theme.color("border"), 7))
            painter.drawEllipse(ring)
            if self.score:
                color = self._theme.fill(grade_tone(grade_of(self.score)))
                painter.setPen(QPen(color, 7, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
                painter.drawArc(ring, 90 * 16, round(-360 * 16 * self.score / 100))
            painter.setPen(self._theme.color("text"))
            painter.setFont(font(25, bold=True))
            painter.drawText(ring, Qt.AlignmentFlag.AlignCenter, number(self.score))
