"""Defines the Overview's figures and rows, each of which is a link to its evidence."""

from PySide6.QtCore import Qt

from codeagent_eval.core.model.overview import CostlyRequest, Measure, OpenSession
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.wording import live_words, overview_words
from codeagent_eval.core.wording.overview_words import FigureWords
from codeagent_eval.ui.shared.status_icons import live_icon
from codeagent_eval.ui.widgets.basics import ElidedLabel, Icon, card, column, label, plain_tip, row, set_text, set_tone
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_ICONS = {Measure.SPEND: "coins", Measure.FIRST_TRY: "check", Measure.REWORK: "wrench", Measure.SHIPPED: "git-merge"}
_TONES = {True: "green", False: "red", None: ""}


class FigureCard(LinkRow):
    def __init__(self, theme: Theme, measure: Measure) -> None:
        super().__init__(theme)
        self._title = overview_words.title(measure)
        self.value = ElidedLabel(role="figure")
        self.note = LinkRow.text_label("caption")
        self.comparison = LinkRow.text_label("small")
        heading = row(Icon(theme, _ICONS[measure], size=14), ElidedLabel(self._title, "caption"), spacing=XS + 2)
        lines = card(heading, self.value, self.note, self.comparison, None, spacing=2, margins=(M, M, S, M))
        self.setLayout(column(lines, margins=1))

    def show_figure(self, words: FigureWords) -> None:
        self.value.setText(words.value)
        self.note.setText(words.note)
        set_text(self.comparison, words.comparison)
        set_tone(self.comparison, _TONES[words.is_better] if words.has_arrow else "muted")
        self.setToolTip(plain_tip(words.meaning))
        self.setAccessibleName(
            labelled(self._title, " · ".join(filter(None, (words.value, words.note, words.comparison))))
        )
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
        self.activity = ElidedLabel(role="caption")
        self.whereabouts = ElidedLabel(role="caption")
        self.figures = label(role="caption")
        self.whereabouts.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        first = row(self._icon, self.state)
        first.addWidget(self.title, 3)
        first.addWidget(self.whereabouts, 2)
        second = row(self.figures, margins=(self._icon.width() + S, 0, 0, 0))
        second.insertWidget(0, self.activity, 1)
        self.setLayout(column(first, second, spacing=2, margins=(S, 6, S, 6)))

    def show_session(self, session: OpenSession) -> None:
        self._icon.set_icon(*live_icon(session))
        self.state.setText(live_words.state(session))
        self.title.setText(one_line(session.title))
        self.activity.setText(live_words.activity(session))
        self.whereabouts.setText(overview_words.whereabouts(session))
        self.figures.setText(live_words.figures(session))
        self.setAccessibleName(labelled(self.state.text(), self.title.text()))
        self.setAccessibleDescription(
            " · ".join(filter(None, (part.text() for part in (self.activity, self.whereabouts, self.figures))))
        )
