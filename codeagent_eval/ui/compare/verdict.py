"""Shows a comparison's winner and the reason, above a heat table of the eight dimensions."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from codeagent_eval.core.model.comparison import CRITERIA, CandidateResult, Comparison, Strategy
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, clear, column, label, row, rule, set_text
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme, bar_tone, font

_CELL_HEIGHT = 26
_NAME_LENGTH = 28
_CENTRE = Qt.AlignmentFlag.AlignCenter


class HeatCell(QLabel):
    """Shows a number on a tint of its score. The best in its row is bold and has a tick."""

    def __init__(self, theme: Theme, text: str, score: float | None, is_best: bool) -> None:
        super().__init__(text)
        self._theme = theme
        self._score = score
        self.is_best = is_best
        self.setFixedHeight(_CELL_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            tone = None if self._score is None else bar_tone(int(self._score))
            painter.setBrush(theme.fill(tone, 0.3 if self.is_best else 0.16) if tone else theme.color("hover"))
            painter.drawRoundedRect(area, 5, 5)
            painter.setPen(theme.color("text"))
            painter.setFont(font(13, bold=self.is_best))
            painter.drawText(area, _CENTRE, self.text())
            if self.is_best:
                left = (self.width() + painter.fontMetrics().horizontalAdvance(self.text())) // 2 + XS
                painter.drawPixmap(left, (_CELL_HEIGHT - 14) // 2, theme.pixmap("check", "text", 14))


class CandidateHeatTable(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)
        self.setLayout(self._grid)
        self.rows: list[list[HeatCell]] = []

    def show_result(self, result: Comparison) -> None:
        clear(self._grid)
        self.rows = []
        candidates = result.candidates
        for position in range(2, max(self._grid.columnCount(), len(candidates) + 2)):
            self._grid.setColumnStretch(position, int(position < len(candidates) + 2))
        for position, candidate in enumerate(candidates, 2):
            name = ElidedLabel(one_line(candidate.name), "strong")
            name.setAlignment(_CENTRE)
            name.setContentsMargins(0, 0, 0, XS)
            self._grid.addWidget(name, 0, position)
        for key, (title, weight) in CRITERIA.items():
            cells = [
                self._scored(candidate.scores[key], key in (candidate.dimensions_won or ())) for candidate in candidates
            ]
            self._add_row(tr(title), cells, candidates, weight=f"{weight}%")
        self._grid.addWidget(rule(), len(CRITERIA) + 1, 0, 1, len(candidates) + 2)
        self._grid.setRowMinimumHeight(len(CRITERIA) + 1, S)
        self._add_totals(result)

    def _add_totals(self, result: Comparison) -> None:
        candidates = result.candidates
        for strategy, title in (
            (Strategy.WEIGHTED, tr("Weighted sum")),
            (Strategy.VOTE, tr("Dimensions won")),
            (Strategy.BEST, tr("Named best")),
        ):
            decides = strategy is result.strategy
            cells = []
            for candidate in candidates:
                text = {
                    Strategy.WEIGHTED: formatting.number(candidate.score),
                    Strategy.VOTE: str(len(candidate.dimensions_won or ())),
                    Strategy.BEST: tr("{n} of {total}", n=candidate.times_named, total=len(candidates)),
                }[strategy]
                score = candidate.score if strategy is Strategy.WEIGHTED else None
                cells.append(HeatCell(self._theme, text, score, decides and candidate.name == result.winner))
            self._add_row(title, cells, candidates, role="strong" if decides else "muted")

    def _scored(self, score: float | None, is_best: bool) -> HeatCell:
        return HeatCell(self._theme, formatting.number(score), score, is_best)

    def _add_row(
        self, title: str, cells: list[HeatCell], candidates: list[CandidateResult], weight: str = "", role: str = ""
    ) -> None:
        line = len(self.rows) + (1 if weight else 2)
        self.rows.append(cells)
        share = label(weight, "caption")
        share.setContentsMargins(S, 0, S, 0)
        self._grid.addWidget(label(title, role), line, 0)
        self._grid.addWidget(share, line, 1, Qt.AlignmentFlag.AlignRight)
        for position, (cell, candidate) in enumerate(zip(cells, candidates, strict=True), 2):
            text = formatting.with_parenthetical(cell.text(), tr("the best")) if cell.is_best else cell.text()
            cell.setAccessibleName(formatting.labelled(f"{candidate.name} · {title}", text))
            self._grid.addWidget(cell, line, position)


class VerdictCard(Frame):
    def __init__(self, theme: Theme) -> None:
        super().__init__("card")
        self._theme = theme
        self._icon = Icon(theme, "trophy", size=28)
        self.headline = ElidedLabel(role="title")
        self.reason = label(wrap=True)
        self.quote = label(role="muted", wrap=True)
        self.method = label(role="caption", wrap=True)
        self.table = CandidateHeatTable(theme)
        self._notes = column(spacing=XS)
        self._summaries = QGridLayout()
        self._summaries.setHorizontalSpacing(L)
        self._summaries.setVerticalSpacing(XS)
        self._summaries.setColumnStretch(1, 1)
        heading = row(spacing=M)
        heading.addWidget(self._icon, alignment=Qt.AlignmentFlag.AlignTop)
        heading.addLayout(column(self.headline, self.reason, self.quote, spacing=XS), 1)
        self.setLayout(column(heading, self._notes, self.table, self._summaries, self.method, spacing=M, margins=L))

    def show_result(self, result: Comparison) -> None:
        signs = {"winner": ("trophy", "accent_text"), "tie": ("equal", "blue"), "unscored": ("circle-alert", "red")}
        self._icon.set_icon(*signs[result.status])
        self.headline.setText(one_line(result.headline))
        self.reason.setText(one_line(result.reason))
        set_text(self.quote, result.judge_reason and tr("The judge: {reason}", reason=one_line(result.judge_reason)))
        set_text(self.method, result.method)
        clear(self._notes)
        clear(self._summaries)
        for note in result.all_notes:
            line = row()
            line.addWidget(Icon(self._theme, "info"), alignment=Qt.AlignmentFlag.AlignTop)
            line.addWidget(label(one_line(note), "muted", wrap=True), 1)
            self._notes.addLayout(line)
        for position, candidate in enumerate(result.candidates):
            if candidate.summary:
                name = label(one_line(candidate.name, _NAME_LENGTH), "strong")
                self._summaries.addWidget(name, position, 0, Qt.AlignmentFlag.AlignTop)
                self._summaries.addWidget(label(one_line(candidate.summary), "muted", wrap=True), position, 1)
        self.table.setVisible(result.status != "unscored")
        if result.status != "unscored":
            self.table.show_result(result)
