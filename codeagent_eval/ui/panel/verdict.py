"""The overall score, how it was reached, and the radar chart beside it."""

from PySide6.QtWidgets import QWidget

from codeagent_eval.core import wording
from codeagent_eval.core.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.formatting import local_time
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line
from codeagent_eval.ui.commands import CommandRegistry
from codeagent_eval.ui.panel.radar import RadarChart
from codeagent_eval.ui.theme import XS, L, M, S, Theme
from codeagent_eval.ui.widgets.basics import Button, Callout, card, column, label, row, set_text
from codeagent_eval.ui.widgets.gauges import ScoreRing
from codeagent_eval.ui.workspace import Workspace

_SOUND_SCORE = 70


class Verdict(QWidget):
    def __init__(self, workspace: Workspace, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__()
        self._workspace = workspace
        self.ring = ScoreRing(theme)
        self.grade, self.method = label(role="hero"), label(role="caption", wrap=True)
        self.summary = label(wrap=True)
        self.weakest, self.reasons = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self.fallbacks = Callout(theme)
        self.set_up = commands.button("judge", "link")
        self.back = Button(tr("Show the current grade"), "link")
        self.radar = RadarChart(theme)
        heading = row(self.ring, spacing=L)
        heading.addLayout(column(None, self.grade, self.method, None, spacing=XS // 2), 1)
        explanation = column(self.summary, column(self.weakest, self.reasons, spacing=XS), spacing=M)
        self._radar_card = card(self.radar, margins=S)
        layout = row(spacing=M)
        layout.addWidget(
            card(heading, explanation, self.fallbacks, None, row(self.set_up, self.back, None), spacing=M, margins=L), 3
        )
        layout.addWidget(self._radar_card, 2)
        self.setLayout(layout)
        self.back.clicked.connect(workspace.show_opening_result)

    def refresh(self) -> None:
        workspace, result = self._workspace, self._workspace.result
        self.setVisible(result is not None)
        if result is None or workspace.view is None:
            return
        self.ring.set_score(result.overall_score)
        self.grade.setText(tr("Grade {grade}", grade=result.grade) if result.grade else tr("Unscored"))
        saved = local_time(result.timestamp) if workspace.result_is_saved else ""
        self.method.setText(result.unscored_reason or "\n".join(filter(None, [wording.method(result), saved])))
        set_text(self.summary, one_line(result.ai_summary or "", 600))
        title, reasons = _weakest(result)
        set_text(self.weakest, title)
        set_text(self.reasons, reasons)
        outdated = [tr("The session has gone on since this result.")] if workspace.result_is_outdated else []
        self.fallbacks.say("\n".join([*outdated, *wording.fallbacks(result)]))
        is_opening = result is workspace.view.opening_result
        wants_judge = result.tier is Tier.RULES and (result.fallbacks or not workspace.app.settings.judge.is_set_up)
        self.set_up.setVisible(bool(result.grade and wants_judge and is_opening))
        self.set_up.setText(tr("Judge settings…") if workspace.app.settings.judge.is_set_up else tr("Set up a judge…"))
        self.back.setVisible(not is_opening)
        self._radar_card.setVisible(result.grade is not None)
        self.radar.show_results(result, workspace.previous_result)


def _weakest(result: Evaluation) -> tuple[str, str]:
    """The dimension that most needs a look, and why."""
    # Performance is passed over: at the classic flat rate, nearly every session is weakest there.
    scored = [m for m in result.metrics if m.score is not None and m.weight and m.dimension != Dimension.PERFORMANCE]
    if not scored:
        return "", ""
    # Any mark against security matters more than a low score elsewhere.
    lowest = min(scored, key=lambda m: (not _is_security_alarm(m), m.score))
    is_sound = (lowest.score or 0) >= _SOUND_SCORE and not _is_security_alarm(lowest)
    title = tr("Room to improve: {name}, {score}") if is_sound else tr("Look first at: {name}, {score}")
    reasons = [one_line(reason, 240) for reason in lowest.reasons[:2]]
    return title.format(name=wording.dimension(lowest.dimension), score=lowest.score), "\n".join(reasons)


def _is_security_alarm(metric: DimensionScore) -> bool:
    return metric.dimension == Dimension.SECURITY and metric.source is Tier.RULES and bool(metric.suggestions)
