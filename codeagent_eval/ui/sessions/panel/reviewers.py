"""Shows the four reviewers' cards, which fill in as answers arrive, and their consensus."""

from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.core.model.evaluation import Evaluation, Remark, Review, Tier
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.grading.reviewers import REVIEWERS, SCORES
from codeagent_eval.ui.sessions.panel.remark_quote import quote_label
from codeagent_eval.ui.state.evaluations import RunningEvaluation
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Frame,
    Icon,
    clear,
    column,
    label,
    row,
    set_text,
    set_tone,
)
from codeagent_eval.ui.widgets.gauges import ScoreBar
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme
from codeagent_eval.ui.widgets.waits import WaitNotice

_WIDTH_FOR_FOUR = 800
_BRIEF_LENGTH = 140


class RemarkRow(LinkRow):
    def __init__(self, theme: Theme, remark: Remark, is_concern: bool) -> None:
        super().__init__(theme)
        self.text_shown = self.text_label()
        self.quote = quote_label(remark)
        self.place = label(role="link")
        self.text_shown.setText(one_line(remark.text))
        set_text(self.place, result_words.steps(remark.steps) if remark.steps else "")
        line = row(margins=XS)
        sign = Icon(theme, "triangle-alert", "accent_text") if is_concern else Icon(theme, "search")
        line.addWidget(sign, alignment=Qt.AlignmentFlag.AlignTop)
        line.addLayout(column(self.text_shown, self.quote, self.place, spacing=2), 1)
        self.setLayout(line)
        template = tr("Concern: {text}") if is_concern else tr("Found: {text}")
        self.setAccessibleName(template.format(text=result_words.remark(remark)))
        if not remark.steps:
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)


class ReviewerCard(Frame):
    cited = Signal(str, object)
    """This carries the reviewer's name and the `Remark` whose steps the user wants to see."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__("card")
        self._theme = theme
        self.name = name
        self.remarks: list[RemarkRow] = []
        self._listed: list[tuple[Remark, bool]] = []
        self._rows = column(spacing=0)
        self._icon = Icon(theme, "circle-dashed")
        self._bar = ScoreBar(theme, 4)
        self.verdict = label(role="strong")
        self.score = label(role="strong")
        self.summary = label(wrap=True)
        self.details = label(role="caption", wrap=True)
        heading = row(label(name, "strong"), None, self.score)
        outcome = row(self._icon, self.verdict, self._bar, spacing=XS + 2)
        self.setLayout(column(heading, outcome, self.summary, self._rows, self.details, None, margins=M))

    def show_review(self, review: Review | None, in_full: bool, is_retrying: bool) -> None:
        if review is None:
            icon, tone = "clock" if is_retrying else "circle-dashed", "muted"
        elif review.error:
            icon, tone = "circle-alert", "muted"
        else:
            icon, tone = ("circle-check", "green") if review.passed else ("circle-x", "red")
        self._icon.set_icon(icon, tone)
        pending = tr("Retrying…") if is_retrying else tr("Reading…")
        self.verdict.setText(result_words.verdict(review) if review else pending)
        set_tone(self.verdict, tone)
        score = review.score if review else None
        self.score.setText("" if score is None else str(score))
        self._bar.set_score(score)
        text = (review.error or review.summary or "") if review else ""
        self.summary.setText(text if in_full else one_line(text, _BRIEF_LENGTH))
        set_text(self.details, _scores(review) if review and in_full else None)
        self._show_remarks(_remarks_to_show(review, in_full) if review else [])

    def _show_remarks(self, listed: list[tuple[Remark, bool]]) -> None:
        if listed == self._listed:
            return
        clear(self._rows)
        self._listed = listed
        self.remarks = [RemarkRow(self._theme, remark, is_concern) for remark, is_concern in listed]
        for remark_row, (remark, _) in zip(self.remarks, listed, strict=True):
            remark_row.clicked.connect(lambda _=False, remark=remark: self.cited.emit(self.name, remark))
            self._rows.addWidget(remark_row)


class Reviewers(QWidget):
    cited = Signal(str, object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.is_live = False
        self._reviews: dict[str, Review] = {}
        self._retrying: set[str] = set()
        self._columns = 0
        self.cards = {reviewer.id: ReviewerCard(theme, tr(reviewer.name)) for reviewer in REVIEWERS}
        for card in self.cards.values():
            card.cited.connect(self.cited)
        self.waits = WaitNotice(theme)
        self.consensus = ElidedLabel(role="muted")
        self.more = Button(tr("Show details"), "link")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._fill)
        self._grid = QGridLayout()
        self._grid.setSpacing(M)
        heading = row(label(tr("Reviewers"), "heading"), margins=(0, XS, 0, 0))
        heading.addWidget(self.consensus, 1)
        heading.addWidget(self.more)
        self.setLayout(column(heading, self.waits, self._grid, spacing=S))
        self._arrange()

    def show_state(self, run: RunningEvaluation | None, result: Evaluation | None) -> None:
        """Shows the reviews of the evaluation that is running, or else those of the result."""
        self.is_live = run is not None and run.tier in (Tier.PANEL, Tier.SINGLE)
        self._retrying = set(run.waits if run else ())
        self.waits.show_waits(run.waits if run else {}, run.notes if run else [])
        if run and self.is_live:
            self._reviews = dict(run.reviews)
            self.consensus.setText(tr("Too few answered") if run.fallbacks else tr("Waiting for their answers"))
        else:
            self._reviews = {review.id: review for review in result.reviewers} if result else {}
            self.consensus.setText(result_words.consensus(result.consensus) if result and result.consensus else "")
        if self.is_live or self._reviews:
            self._fill()
        self.setVisible(self.is_live or bool(self._reviews))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _fill(self) -> None:
        in_full = self.more.isChecked()
        self.more.setText(tr("Hide details") if in_full else tr("Show details"))
        for key, card in self.cards.items():
            card.show_review(self._reviews.get(key), in_full, card.name in self._retrying)
        stops = [self.more, *(remark_row for card in self.cards.values() for remark_row in card.remarks)]
        for before, after in pairwise(stops):  # or Tab would reach new rows last in the window
            QWidget.setTabOrder(before, after)
        self._arrange()

    def _arrange(self) -> None:
        columns = 4 if self.width() >= _WIDTH_FOR_FOUR and not self.more.isChecked() else 2
        if columns != self._columns:
            self._columns = columns
            for position, card in enumerate(self.cards.values()):
                self._grid.addWidget(card, *divmod(position, columns))
                self._grid.setColumnStretch(position, int(position < columns))


def _remarks_to_show(review: Review, in_full: bool) -> list[tuple[Remark, bool]]:
    """Returns remarks, each with whether it is a concern. The brief form gives only the reason for a failed verdict."""
    concerns = [(remark, True) for remark in review.concerns]
    if in_full:
        return concerns + [(remark, False) for remark in review.findings]
    return [] if review.passed else concerns[:1]


def _scores(review: Review) -> str:
    scores = [f"{result_words.dimension(SCORES[key][0])} {score}" for key, score in (review.scores or {}).items()]
    parts = [" · ".join(score.replace(" ", "\u00a0") for score in scores), review.model]
    return "\n".join(filter(None, [*parts, result_words.dropped_citations(review.dropped_citations)]))
