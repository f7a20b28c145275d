"""The six expandable metric cards."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy

from codeagent_eval.core import wording
from codeagent_eval.core.evaluation import Dimension, DimensionScore, Evaluation, SubMetric, Tier
from codeagent_eval.core.formatting import number
from codeagent_eval.core.i18n import tr, trn
from codeagent_eval.core.text import printable
from codeagent_eval.ui.theme import XS, M, S, Theme
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, clear, column, label, row
from codeagent_eval.ui.widgets.expander import Expander
from codeagent_eval.ui.widgets.gauges import GradeBadge, ScoreBar


class MetricCard(Expander):
    def __init__(self, theme: Theme, dimension: str) -> None:
        super().__init__(theme, wording.dimension(dimension))
        self._theme = theme
        self._metric: DimensionScore | None = None
        self._is_borrowed = False
        name = ElidedLabel(wording.dimension(dimension), "strong")
        name.setFixedWidth(140)
        name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.badge, self.bar = GradeBadge(theme), ScoreBar(theme)
        self.score, self.weight = _right("", "strong", 30), _right("", "caption", 96)
        for widget in (name, self.badge, self.score, self.bar, self.weight):
            self.heading.addWidget(widget)
        self.opened.connect(self._fill)

    def show_metric(self, metric: DimensionScore, tier: Tier) -> None:
        self._metric = metric
        self.badge.set_score(metric.score)
        self.bar.set_score(metric.score)
        self.score.setText(number(metric.score))
        if metric.score is None:
            self.weight.setText(tr("unscored"))
        elif metric.source is not tier:
            self.weight.setText(tr("from rules, {weight:.0%}", weight=metric.weight))
        else:
            self.weight.setText(tr("weight {weight:.0%}", weight=metric.weight))
        self._is_borrowed = metric.source is not tier
        self.button.setAccessibleDescription(f"{self.score.text()}, {self.weight.text()}")
        self.refresh()

    def _fill(self) -> None:
        clear(self.body)
        if (metric := self._metric) is None:
            return
        reasons = [*metric.reasons] or ([] if metric.sub_metrics else [tr("No reasons were recorded.")])
        if self._is_borrowed:
            reasons.insert(0, tr("The judge does not score this. It comes from the rules, and has no weight."))
        for reason in reasons:
            self.body.addWidget(label(printable(reason), wrap=True))
        if metric.sub_metrics:
            self.body.addLayout(self._sub_metrics(metric.sub_metrics))
        for suggestion in metric.suggestions:
            line = row()
            line.addWidget(Icon(self._theme, "corner-down-right", "accent_text"), alignment=Qt.AlignmentFlag.AlignTop)
            line.addWidget(label(printable(suggestion), wrap=True), 1)
            self.body.addLayout(line)

    def _sub_metrics(self, parts: list[SubMetric]) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(0, XS, 0, XS)
        grid.setHorizontalSpacing(M)
        grid.setVerticalSpacing(S)
        for position, part in enumerate(parts):
            grid.addWidget(ElidedLabel(part.name, "muted"), position, 0)
            if part.unit or part.value != part.score:
                grid.addWidget(_right(wording.sub_metric_value(part), "", 110), position, 1)
            if part.score is not None:
                bar = ScoreBar(self._theme, 4)
                bar.set_score(part.score)
                grid.addWidget(bar, position, 2)
                grid.addWidget(_right(trn("{n} point", "{n} points", part.score), "caption", 92), position, 3)
        grid.setColumnStretch(0, 3)
        grid.setColumnStretch(2, 2)
        grid.setColumnMinimumWidth(3, 92)
        return grid


class DimensionCards(Frame):
    def __init__(self, theme: Theme) -> None:
        super().__init__("card")
        self._theme = theme
        self.cards = {dimension.value: MetricCard(theme, dimension) for dimension in Dimension}
        self._layout = column(*self.cards.values(), spacing=0, margins=XS)
        self.setLayout(self._layout)

    def show_result(self, result: Evaluation | None) -> None:
        self.setVisible(result is not None)
        if result is None:
            return
        for metric in result.metrics:
            if metric.dimension not in self.cards:  # Code Agent's later results have more dimensions
                self.cards[metric.dimension] = MetricCard(self._theme, metric.dimension)
                self._layout.addWidget(self.cards[metric.dimension])
            self.cards[metric.dimension].show_metric(metric, result.tier)
        present = {metric.dimension for metric in result.metrics}
        for dimension, each in self.cards.items():
            each.setVisible(dimension in present)


def _right(text: str, role: str, width: int) -> QLabel:
    made = label(text, role)
    made.setFixedWidth(width)
    made.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return made
