"""Shows how the session ended, its main findings and its score, with the radar chart beside them."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.model.findings import Finding, Mark, Status
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled, local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.grading.caps import cap_of
from codeagent_eval.ui.shared.finding_rows import FindingList
from codeagent_eval.ui.shared.radar import RadarChart
from codeagent_eval.ui.shared.status_icons import MARK_ICONS, STATUS_ICONS
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, Callout, Icon, card, column, label, row, set_text
from codeagent_eval.ui.widgets.gauges import ScoreRing
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_GOOD_SCORE = 70
_MAIN_FINDINGS = 3
_WIDTH_FOR_TWO = 720


class GradeCard(QWidget):
    def __init__(self, session_state: SessionState, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__()
        self._session_state = session_state
        self.ring = ScoreRing(theme)
        self._sign = Icon(theme, "info", size=20)
        self.headline = label(role="hero")
        self.meaning = label(wrap=True)
        self.likelihood = label(role="muted", wrap=True)
        self.likelihood.setToolTip(
            tr("A rough guess from how the session went.\nEven a session whose checks pass is often wrong.")
        )
        self.grade = label(role="strong", wrap=True)
        self.method = label(role="caption", wrap=True)
        self.summary = label(wrap=True)
        self.findings = FindingList(theme, is_brief=True, ready=_MAIN_FINDINGS)
        self.weakest = label(role="strong", wrap=True)
        self.reasons = label(role="muted", wrap=True)
        self.fallbacks = Callout(theme)
        self.mark = Callout(theme)
        self.all_findings = Button("", "link")
        self.back = Button(tr("Show the current grade"), "link")
        self.rubric = commands.button("classic", "link")
        self.set_up = commands.button("judge", "link")
        self.again = commands.button("evaluate-again", "link")
        self.again.setToolTip(tr("Ask the judges again, without the cache"))
        self.radar = RadarChart(theme)
        self._lay_out()
        self.back.clicked.connect(session_state.show_opening_result)
        session_state.row_changed.connect(self._show_mark)

    def refresh(self) -> None:
        session_state = self._session_state
        result = self._session_state.result
        self.setVisible(result is not None)
        if result is None or session_state.view is None:
            return
        self._show_outcome(result)
        self._show_findings(result)
        self._show_mark()
        saved = local_time(result.timestamp) if session_state.result_is_saved else ""
        set_text(self.method, " · ".join(filter(None, [result_words.method(result), saved])) if result.grade else "")
        set_text(self.summary, one_line(result.ai_summary or "", 600))
        notes = [
            session_state.change_since_result,
            *result_words.fallbacks(result),
            *result_words.judging_notes(result),
        ]
        self.fallbacks.show_message("\n".join(one_line(note) for note in notes if note))
        self._show_links(result, is_opening=result is session_state.view.opening_result)
        self._radar_card.setVisible(result.grade is not None)
        self.radar.show_results(result, session_state.previous_result)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Moves the chart below the findings in a narrow window, so that they have room."""
        super().resizeEvent(event)
        is_wide = self.width() >= _WIDTH_FOR_TWO
        self._cards.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)

    def _lay_out(self) -> None:
        heading = row(self.ring, spacing=L, margins=(S, 0, S, 0))
        words = column(None, row(self._sign, self.headline, None), self.meaning, self.likelihood, None, spacing=XS // 2)
        heading.addLayout(words, 1)
        notes = column(
            column(self.grade, self.method, spacing=XS // 2),
            self.summary,
            column(self.weakest, self.reasons, spacing=XS),
            self.fallbacks,
            self.mark,
            spacing=M,
            margins=(S, 0, S, 0),
        )
        # A link has padding of its own, which a smaller margin makes up for.
        links = row(
            self.all_findings, self.rubric, self.back, self.again, self.set_up, None, margins=(S - XS - 1, 0, 0, 0)
        )
        self._radar_card = card(self.radar, margins=S)
        self._cards = row(spacing=M)
        self._cards.addWidget(card(heading, self.findings, notes, None, links, margins=(S, L, S, M)), 3)
        self._cards.addWidget(self._radar_card, 2)
        self.setLayout(self._cards)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def _show_outcome(self, result: Evaluation) -> None:
        outcome = result.outcome
        grade = tr("Grade {grade}", grade=result.grade) if result.grade else tr("Unscored")
        self.ring.set_score(result.overall_score)
        self._sign.setVisible(outcome is not None)
        if outcome:
            self._sign.set_icon(*STATUS_ICONS[outcome.status])
        self.headline.setText(kinds.status_title(outcome.status) if outcome else grade)
        set_text(self.meaning, kinds.status_meaning(outcome.status) if outcome else result.unscored_reason)
        has_ended = outcome and outcome.status is not Status.IN_PROGRESS
        set_text(self.likelihood, _sentence(kinds.band(outcome.band)) if outcome and has_ended else "")
        set_text(self.grade, (_capped_grade_text(result) or grade) if outcome else "")

    def _show_findings(self, result: Evaluation) -> None:
        counted = [finding for finding in result.findings if not finding.dismissed]
        # The finding that caps the grade comes first, then one of each other kind, so that repeats hide nothing.
        firsts: dict[str, Finding] = {}
        capping = [finding for finding in counted if finding.kind == result.capped_by]
        for finding in [*sorted(capping, key=lambda finding: not finding.params.get("final")), *counted]:
            firsts.setdefault(finding.kind, finding)
        main = list(firsts.values())[:_MAIN_FINDINGS]
        total = len(result.findings)
        self.findings.show_findings(main)
        self.all_findings.setVisible(total > 0)
        every = trn("{n} finding", "All {n} findings", total)
        self.all_findings.setText(every if total > len(main) else tr("Suggestions"))
        title, reasons = ("", "") if result.outcome else _weakest(result)
        set_text(self.weakest, title)
        set_text(self.reasons, reasons)

    def _show_mark(self) -> None:
        mark = self._session_state.selected.mark if self._session_state.selected else None
        self.mark.show_message(_mark_text(mark) if mark else None)
        if mark:
            self.mark.icon.set_icon(*MARK_ICONS[mark.verdict])

    def _show_links(self, result: Evaluation, is_opening: bool) -> None:
        session_state = self._session_state
        has_judge = self._session_state.app.settings.judge.is_set_up
        is_from_history = session_state.result_is_saved and not is_opening
        self.back.setVisible(is_from_history)
        self.rubric.setVisible(session_state.can_switch_rubric and not is_from_history)
        self.rubric.setText(tr("Back to the evidence") if session_state.shows_classic else tr("Classic grade"))
        self.again.setVisible(has_judge and is_opening and result.tier in (Tier.PANEL, Tier.SINGLE))
        wants_judge = result.tier is Tier.RULES and (result.fallbacks or not has_judge)
        self.set_up.setVisible(bool(result.grade and wants_judge and is_opening))
        self.set_up.setText(tr("Judge settings…") if has_judge else tr("Set up a judge…"))


def _capped_grade_text(result: Evaluation) -> str:
    if result.capped_by is None or not (found := cap_of(result.findings)):
        return ""
    cap = found[0]
    title = kinds.title(result.capped_by)
    if cap == result.grade:
        return tr("Grade {grade}, capped by “{title}”", grade=cap, title=title)
    return tr("Grade {grade}. “{title}” allows {cap} at best.", grade=result.grade, title=title, cap=cap)


def _mark_text(mark: Mark) -> str:
    text = tr("You marked it as worked") if mark.verdict == "worked" else tr("You marked it as failed")
    return labelled(text, one_line(mark.note)) if mark.note else _sentence(text)


def _sentence(words: str) -> str:
    return tr("{sentence}.", sentence=words)


def _weakest(result: Evaluation) -> tuple[str, str]:
    """Returns a title that names the dimension that most needs attention, and the reasons for its score."""
    # Performance is skipped: at the classic flat rate, nearly every session is weakest there.
    scored = [m for m in result.metrics if m.score is not None and m.weight and m.dimension != Dimension.PERFORMANCE]
    if not scored:
        return "", ""
    # Any mark against security matters more than a low score elsewhere.
    lowest = min(scored, key=lambda m: (not _is_security_alarm(m), m.score))
    is_good = (lowest.score or 0) >= _GOOD_SCORE and not _is_security_alarm(lowest)
    title = tr("Room to improve: {name}, {score}") if is_good else tr("Look first at: {name}, {score}")
    reasons = [one_line(reason, 240) for reason in lowest.reasons[:2]]
    return title.format(name=result_words.dimension(lowest.dimension), score=lowest.score), "\n".join(reasons)


def _is_security_alarm(metric: DimensionScore) -> bool:
    return metric.dimension == Dimension.SECURITY and metric.source is Tier.RULES and bool(metric.suggestions)
