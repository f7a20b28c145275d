"""Defines the Overview's figures and rows, each of which is a link to its evidence."""

from PySide6.QtCore import Qt

from codeagent_eval.core.model.overview import CostlyRequest, Measure, OpenSession
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.wording import overview_words
from codeagent_eval.core.wording.overview_words import FigureWords
from codeagent_eval.ui.shared.stat_cards import StatCard
from codeagent_eval.ui.widgets.basics import ElidedLabel, Icon, column, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.theme import L, S, Theme

_ICONS = {Measure.SPEND: "coins", Measure.FIRST_TRY: "check", Measure.REWORK: "wrench", Measure.SHIPPED: "git-merge"}
_TONES = {True: "green", False: "red", None: ""}


class FigureCard(LinkRow):
    def __init__(self, theme: Theme, measure: Measure) -> None:
        super().__init__(theme)
        self.card = StatCard(theme, _ICONS[measure], overview_words.title(measure))
        self.comparison = ElidedLabel(role="small")
        self.card.lines.addWidget(self.comparison)
        self.setLayout(column(self.card, margins=1))

    def show_figure(self, words: FigureWords, *, has_comparisons: bool) -> None:
        """Shows the figure. If any card `has_comparisons`, all keep a line for one, so that they line up."""
        self.card.show_value(words.value, words.note, words.meaning)
        self.comparison.setText(words.comparison)
        self.comparison.setVisible(has_comparisons)
        set_tone(self.comparison, _TONES[words.is_better] if words.has_arrow else "muted")
        self.setAccessibleName(" · ".join(filter(None, (self.card.accessibleName(), words.comparison))))
        self.setAccessibleDescription(words.meaning)


class CostlyRequestRow(LinkRow):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.prompt = ElidedLabel(role="strong")
        self.complaint = LinkRow.text_label()
        self.origin = ElidedLabel(role="caption")
        self.cost = label(role="strong")
        self.fixes = label(role="caption")
        for figure in (self.cost, self.fixes):
            figure.setAlignment(Qt.AlignmentFlag.AlignRight)
        line = row(column(self.cost, self.fixes, None, spacing=2), spacing=L, margins=S)
        line.insertLayout(0, column(self.prompt, self.complaint, self.origin, spacing=2), 1)
        self.setLayout(line)

    def show_request(self, request: CostlyRequest) -> None:
        self.prompt.setText(overview_words.prompt(request))
        set_text(self.complaint, overview_words.complaint(request))
        self.origin.setText(overview_words.origin(request))
        self.cost.setText(request.cost.text)
        self.fixes.setText(overview_words.fix_summary(request))
        self.setAccessibleName(labelled(self.prompt.text(), f"{self.cost.text()} · {self.fixes.text()}"))
        self.setAccessibleDescription(self.complaint.text())


class OpenSessionRow(LinkRow):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._icon = Icon(theme, "activity")
        self.state = label(role="strong")
        self.title = ElidedLabel()
        self.whereabouts = ElidedLabel(role="caption")
        self.whereabouts.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        line = row(self._icon, self.state, margins=(S, 6, S, 6))
        line.addWidget(self.title, 3)
        line.addWidget(self.whereabouts, 2)
        self.setLayout(line)

    def show_session(self, session: OpenSession) -> None:
        self._icon.set_icon(*(("circle-question-mark", "accent_text") if session.waiting_for else ("activity", "blue")))
        self.state.setText(overview_words.state(session))
        self.title.setText(one_line(session.title))
        self.whereabouts.setText(overview_words.whereabouts(session))
        self.setAccessibleName(labelled(self.state.text(), self.title.text()))
        self.setAccessibleDescription(self.whereabouts.text())
