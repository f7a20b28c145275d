"""Shows each contestant's pass rates, with their confidence intervals."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab import wording
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.runs import Run
from codeagent_eval.lab.statistics import PassRate, TrialTotals
from codeagent_eval.service.lab.sheet import RunSheet
from codeagent_eval.ui.widgets.basics import ElidedLabel, card, clear, column, label
from codeagent_eval.ui.widgets.pane import side_pane
from codeagent_eval.ui.widgets.theme import XS, M, Theme

_MAX_DIMENSIONS = 12


class _Interval(QWidget):
    def __init__(self, theme: Theme, rate: PassRate) -> None:
        super().__init__()
        self._theme = theme
        self._rate = rate
        self.setFixedHeight(12)
        self.setMinimumWidth(60)

    def paintEvent(self, event: QPaintEvent) -> None:
        track = QRectF(self.rect()).adjusted(5, 3, -5, -3)
        (low, high) = self._rate.interval
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._theme.color("border"))
            painter.drawRoundedRect(track, 3, 3)
            painter.setBrush(self._theme.fill("blue", 0.45))
            painter.drawRoundedRect(track.adjusted(low * track.width(), 0, (high - 1) * track.width(), 0), 3, 3)
            painter.setBrush(self._theme.fill("blue"))
            painter.drawEllipse(QPointF(track.left() + self._rate.value * track.width(), track.center().y()), 5, 5)


class Scoreboard(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._cards = column()
        self._shown: object = None
        self._notes = label(role="caption", wrap=True)
        self.setLayout(column(side_pane(self._cards, self._notes, name=tr("Pass rates"))))

    def show_sheet(self, sheet: RunSheet) -> None:
        run = sheet.results.run
        if self._shown == (run.id, sheet.tallies):
            return
        self._shown = (run.id, sheet.tallies)
        clear(self._cards)
        for contestant, tally in zip(run.contestants, sheet.tallies, strict=True):
            self._cards.addWidget(self._card(run, contestant.title, tally))
        guide = tr(vocabulary_of(run).guide)
        self._notes.setText("\n\n".join([*wording.caveats(sheet.total, run.max_tokens), guide]))

    def _card(self, run: Run, name: str, tally: TrialTotals) -> QWidget:
        grid = QGridLayout()
        grid.setHorizontalSpacing(M)
        grid.setVerticalSpacing(XS)
        grid.setColumnStretch(2, 1)
        for column_number, width in ((0, 52), (1, 46), (3, 56)):
            grid.setColumnMinimumWidth(column_number, width)
        for n, (title, rate) in enumerate(vocabulary_of(run).named_rates(tally)):
            grid.addWidget(label(title, "caption"), n, 0)
            grid.addWidget(label(wording.share(rate.value), "strong"), n, 1, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(_Interval(self._theme, rate), n, 2)
            grid.addWidget(label(wording.interval(rate), "caption"), n, 3, Qt.AlignmentFlag.AlignRight)
        decided = tally.passed + tally.failed
        facts = [
            tr("{n} of {total} passed", n=number(tally.passed), total=number(decided))
            if decided
            else tr("No verdict yet"),
            tally.score is not None and tr("score {n}", n=f"{tally.score:.1f}".removesuffix(".0")),
            tally.cost.usd and tally.cost.text,
        ]
        lines = [" · ".join(str(fact) for fact in facts if fact)]
        for rate in tally.pass_at_k[1:]:
            if rate.problems < tally.pass_at_k[0].problems:
                note = trn(
                    "pass@{k} is based on the {n} problem with that many verdicts.",
                    "pass@{k} is based on the {n} problems with that many verdicts.",
                    rate.problems,
                    k=rate.k,
                )
                lines.append(note)
        if len(tally.dimensions) > 1:
            shown = list(tally.dimensions.items())[:_MAX_DIMENSIONS]
            lines.append(" · ".join(f"{one_line(title, 30)} {score:.0f}" for title, score in shown))
        return card(ElidedLabel(one_line(name), "strong"), grid, label("\n".join(lines), "caption", wrap=True))
