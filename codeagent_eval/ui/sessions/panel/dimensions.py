"""Shows each dimension's score as an expandable card."""

from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, SubMetric, Tier
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.sessions.panel.remark_quote import quote_label
from codeagent_eval.ui.shared.finding_rows import FindingList
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, clear, column, label, row
from codeagent_eval.ui.widgets.expander import Expander
from codeagent_eval.ui.widgets.gauges import GradeBadge, ScoreBar
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

_FINDINGS_SHOWN = 10


class MetricCard(Expander):
    """Shows one dimension's score, and expands to show its reasons, findings and sub-metrics."""

    chosen = Signal(object)
    """This carries the `Finding` or `SubMetric` whose steps the user wants to see."""

    def __init__(self, theme: Theme, dimension: str) -> None:
        super().__init__(theme, result_words.dimension(dimension))
        self._theme = theme
        self._metric: DimensionScore | None = None
        self._findings: list[Finding] = []
        self._is_from_rules = False
        self.body.setContentsMargins(32 - S, XS, XS, M)
        self.body.setSpacing(0)
        name = ElidedLabel(result_words.dimension(dimension), "strong")
        name.setFixedWidth(140)
        name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.badge = GradeBadge(theme)
        self.bar = ScoreBar(theme)
        self.score = _right_aligned_label("", "strong", 30)
        self.weight = _right_aligned_label("", "caption", 96)
        for widget in (name, self.badge, self.score, self.bar, self.weight):
            self.heading.addWidget(widget)
        self.opened.connect(self._fill)

    def show_metric(self, metric: DimensionScore, tier: Tier, findings: list[Finding]) -> None:
        self._metric = metric
        self._findings = findings
        self.badge.set_score(metric.score)
        self.bar.set_score(metric.score)
        self.score.setText(number(metric.score))
        if metric.score is None:
            self.weight.setText(tr("unscored"))
        elif metric.source is not tier:
            self.weight.setText(tr("from rules, {weight:.0%}", weight=metric.weight))
        else:
            self.weight.setText(tr("weight {weight:.0%}", weight=metric.weight))
        self._is_from_rules = metric.source is not tier
        self.button.setAccessibleDescription(f"{self.score.text()}, {self.weight.text()}")
        self.refresh()

    def _fill(self) -> None:
        clear(self.body)
        if (metric := self._metric) is None:
            return
        reasons = self._reasons(metric)
        for reason in reasons:
            quote = quote_label(metric.remark_for(reason))
            self.body.addLayout(column(label(printable(reason), wrap=True), quote, spacing=XS, margins=(S, XS, S, XS)))
        if self._findings:
            self._add_findings()
        has_points = any(part.score is not None for part in metric.sub_metrics)
        has_steps = any(part.steps for part in metric.sub_metrics)
        for part in metric.sub_metrics:
            self.body.addWidget(self._sub_metric(part, has_points, has_steps))
        suggestions = [] if self._findings else metric.suggestions
        for suggestion in suggestions:
            line = row(margins=(S, XS, S, XS))
            line.addWidget(Icon(self._theme, "corner-down-right", "accent_text"), alignment=Qt.AlignmentFlag.AlignTop)
            line.addWidget(label(printable(suggestion), wrap=True), 1)
            self.body.addLayout(line)
        # Tab would otherwise reach these last in the window.
        links = self.findChildren(LinkRow)
        for before, after in pairwise([self.button, *links]):
            QWidget.setTabOrder(before, after)

    def _reasons(self, metric: DimensionScore) -> list[str]:
        # The rules' reasons repeat their findings, and a finding's row also links to its step.
        reasons = [] if self._findings else [*metric.reasons]
        if not (reasons or self._findings or metric.sub_metrics):
            reasons = [tr("Nothing was found.") if metric.score == 100 else tr("No reasons were recorded.")]
        if self._is_from_rules:
            reasons.insert(0, tr("The judge does not score this. It comes from the rules, and has no weight."))
        return reasons

    def _add_findings(self) -> None:
        listed = FindingList(self._theme)
        self.body.addWidget(listed)
        listed.show_findings(self._findings[:_FINDINGS_SHOWN])
        listed.chosen.connect(self.chosen)
        if (left := len(self._findings) - _FINDINGS_SHOWN) > 0:
            more = trn("{n} more is under Findings.", "{n} more are under Findings.", left)
            self.body.addLayout(row(label(more, "caption"), margins=(S, XS, S, XS)))

    def _sub_metric(self, part: SubMetric, has_points: bool, has_steps: bool) -> QWidget:
        """Builds the row of a sub-metric. `has_points` and `has_steps` say which columns the card has."""
        line = row(spacing=M, margins=(S, XS, S, XS))
        line.addWidget(ElidedLabel(part.name, "muted"), 3)
        value = result_words.sub_metric_value(part)
        # It may cite only the first of its steps, so their number would mislead.
        place = tr("from step {n}", n=part.steps[0]) if len(part.steps) > 1 else result_words.steps(part.steps)
        line.addWidget(_right_aligned_label(value if part.unit or part.value != part.score else "", "", 100))
        if part.score is not None:
            bar = ScoreBar(self._theme, 4)
            bar.set_score(part.score)
            line.addWidget(bar, 2)
        elif has_points:
            line.addWidget(QWidget(), 2)
        if has_points:
            points = "" if part.score is None else trn("{n} point", "{n} points", part.score)
            line.addWidget(_right_aligned_label(points, "caption", 68))
        if has_steps:
            line.addWidget(_right_aligned_label(place, "link", 92))
        if not part.steps:
            return Frame("", line)
        link = LinkRow(self._theme)
        link.setLayout(line)
        link.setAccessibleName(f"{part.name}: {value}, {place}")
        link.clicked.connect(lambda: self.chosen.emit(part))
        return link


class DimensionCards(Frame):
    chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__("card")
        self._theme = theme
        self.cards: dict[str, MetricCard] = {}
        self._layout = column(spacing=0, margins=XS)
        self.setLayout(self._layout)
        for dimension in Dimension:
            self._add_card(dimension.value)

    def show_result(self, result: Evaluation | None) -> None:
        self.setVisible(result is not None)
        if result is None:
            return
        for metric in result.metrics:
            if metric.dimension not in self.cards:  # Code Agent's later results have more dimensions
                self._add_card(metric.dimension)
            counted = [
                finding
                for finding in result.findings
                if finding.dimension == metric.dimension and not finding.dismissed
            ]
            self.cards[metric.dimension].show_metric(
                metric, result.tier, counted if metric.source is Tier.RULES else []
            )
        present = {metric.dimension for metric in result.metrics}
        for dimension, metric_card in self.cards.items():
            metric_card.setVisible(dimension in present)

    def _add_card(self, dimension: str) -> None:
        self.cards[dimension] = MetricCard(self._theme, dimension)
        self.cards[dimension].chosen.connect(self.chosen)
        self._layout.addWidget(self.cards[dimension])


def _right_aligned_label(text: str, role: str, width: int) -> QLabel:
    aligned = label(text, role)
    aligned.setFixedWidth(width)
    aligned.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return aligned
