"""Shows how the session went: its score and outcome, and the verdict of each request."""

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.model.findings import NO_EVIDENCE, Verdict
from codeagent_eval.core.model.requests import figures_of
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences, local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import request_words, result_words
from codeagent_eval.grading.caps import cap_of
from codeagent_eval.ui.sessions.panel.request_list import RequestList
from codeagent_eval.ui.shared.status_icons import MARK_ICONS, outcome_icon
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, Callout, Frame, Icon, column, label, row, rule, set_text
from codeagent_eval.ui.widgets.gauges import ScoreRing
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_GOOD_SCORE = 70


class GradeCard(Frame):
    """Leads the Evaluation tab. Its headline sums up the requests, or gives the outcome if there is only one."""

    def __init__(self, session_state: SessionState, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__("card")
        self._session_state = session_state
        self.ring = ScoreRing(theme)
        self._headline_icon = Icon(theme, "info", size=20)
        self.headline = label(role="headline", wrap=True)
        self._meaning_icon = Icon(theme, "info")
        self.meaning = label(wrap=True)
        self.grade = label(role="muted", wrap=True)
        self.summary = label(wrap=True)
        self.weakest = label(role="strong", wrap=True)
        self.reasons = label(role="muted", wrap=True)
        self.fallbacks = Callout(theme)
        self.requests = RequestList(theme)
        self.counted = label(role="caption", wrap=True)
        self.method = label(role="caption", wrap=True)
        self.all_findings = Button("", "link")
        self.back = Button(tr("Show the current grade"), "link")
        self.rubric = commands.button("classic", "link")
        self.set_up = commands.button("judge", "link")
        self.again = commands.button("evaluate-again", "link")
        self.again.setToolTip(tr("Ask the judges again, without the cache"))
        self._lay_out()
        self.back.clicked.connect(session_state.show_opening_result)
        session_state.row_changed.connect(self._show_heading)

    def refresh(self) -> None:
        session_state = self._session_state
        result = session_state.result
        self.setVisible(result is not None)
        if result is None or session_state.view is None:
            return
        self._show_heading()
        self._show_grade(result)
        self._show_notes(result)
        self.requests.show_requests(session_state.requests, session_state.findings, session_state.can_overrule)
        self.all_findings.setVisible(bool(result.findings))
        self.all_findings.setText(trn("{n} finding", "{n} findings", len(result.findings)))
        self._show_links(result, is_opening=result is session_state.view.opening_result)

    def _lay_out(self) -> None:
        headline = row(self._headline_icon)
        headline.addWidget(self.headline, 1)
        meaning = row(self._meaning_icon, spacing=XS + 2)
        meaning.addWidget(self.meaning, 1)
        heading = row(self.ring, spacing=L)
        heading.addLayout(column(None, headline, meaning, self.grade, None, spacing=XS), 1)
        weakest = column(self.weakest, self.reasons, spacing=XS)
        top = column(heading, self.summary, weakest, self.fallbacks, spacing=M, margins=(S, 0, S, M))
        footer = row(self.all_findings, self.rubric, self.back, self.again, self.set_up, margins=(S, S, XS, 0))
        footer.insertLayout(0, column(None, self.counted, self.method, None, spacing=2), 1)
        self.setLayout(column(top, self.requests, rule(), footer, spacing=0, margins=(S, M, S, S)))

    def _show_heading(self) -> None:
        result = self._session_state.result
        if result is None:
            return
        title, meaning, icon = self._outcome(result)
        figures = figures_of(self._session_state.requests)
        sums_up = figures.requests > 1 and bool(figures.first_tries or figures.rework_requests)
        self.headline.setText(request_words.headline(figures) if sums_up else title)
        set_text(self.meaning, f"{title} · {meaning}" if sums_up and meaning else meaning)
        for widget, is_used in ((self._headline_icon, not sums_up), (self._meaning_icon, sums_up)):
            widget.setVisible(is_used and icon is not None)
            if icon:
                widget.set_icon(*icon)
        is_partial = sums_up and figures.first_tries < figures.requests
        counted = tr(
            "First tries at a change: {n:,} of the {total:,} requests. Answers and rework are not counted.",
            n=figures.first_tries,
            total=figures.requests,
        )
        set_text(self.counted, counted if is_partial else "")

    def _outcome(self, result: Evaluation) -> tuple[str, str, tuple[str, str] | None]:
        """Returns the outcome's title, meaning and icon. The user's mark decides it, then a judge, then the rules."""
        selected = self._session_state.selected
        mark = selected.mark if selected else None
        judged = result.judge_verdict
        if selected and not (self._session_state.result_is_saved or self._session_state.shows_classic):
            judged = selected.judge_verdict
        if verdict := mark.verdict if mark else judged:
            sentence = kinds.verdict_sentence(mark.verdict if mark else None, judged)
            note = tr("“{quote}”", quote=one_line(mark.note)) if mark and mark.note else ""
            title = tr("Worked") if verdict is Verdict.WORKED else tr("Failed")
            return title, join_sentences(sentence, note), MARK_ICONS[verdict]
        if outcome := result.outcome:
            return kinds.outcome_title(outcome), kinds.outcome_meaning(outcome), outcome_icon(outcome)
        return _grade_text(result), result.unscored_reason or "", None

    def _show_grade(self, result: Evaluation) -> None:
        is_trivial = self._session_state.shows_trivial_chat
        self.ring.set_score(result.overall_score)
        self.ring.setVisible(not is_trivial)
        grade = _grade_text(result)
        set_text(self.grade, "" if is_trivial or grade == self.headline.text() else grade)
        saved = local_time(result.timestamp) if self._session_state.result_is_saved else ""
        set_text(self.method, " · ".join(filter(None, [result_words.method(result), saved])) if result.grade else "")

    def _show_notes(self, result: Evaluation) -> None:
        set_text(self.summary, one_line(result.ai_summary or "", 600))
        title, reasons = ("", "") if result.outcome else _weakest(result)
        set_text(self.weakest, title)
        set_text(self.reasons, reasons)
        notes = [
            self._session_state.change_since_result,
            *result_words.fallbacks(result),
            *result_words.judging_notes(result),
        ]
        self.fallbacks.show_message("\n".join(one_line(note) for note in notes if note))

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


def _grade_text(result: Evaluation) -> str:
    """Returns the grade, with whatever limits it."""
    if result.grade is None:
        return tr("Unscored")
    if result.capped_by == NO_EVIDENCE:
        return tr("Grade {grade}. An S needs a passing check or a commit.", grade=result.grade)
    if result.capped_by is None or not (found := cap_of(result.findings)):
        return tr("Grade {grade}", grade=result.grade)
    cap = found[0]
    title = kinds.title(result.capped_by)
    if cap == result.grade:
        return tr("Grade {grade}, capped by “{title}”", grade=cap, title=title)
    return tr("Grade {grade}. “{title}” allows {cap} at best.", grade=result.grade, title=title, cap=cap)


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
