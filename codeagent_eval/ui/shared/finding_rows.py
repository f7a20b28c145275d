"""Shows findings as rows that lead to their steps, and defines the card that lists them all."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.shared.status_icons import finding_icon
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Icon, column, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

_FIRST_PAGE = 5
_PAGE = 10
_BRIEF_LENGTH = 130


class FindingRow(LinkRow):
    """Shows one finding. A brief row leaves out the suggestion, the points and the button."""

    def __init__(self, theme: Theme, is_brief: bool) -> None:
        super().__init__(theme)
        self.finding: Finding | None = None
        self._is_brief = is_brief
        self._icon = Icon(theme, "info")
        self.title = label(role="strong")
        self.weight = ElidedLabel(role="caption")
        self.place = label(role="link")
        self.message = self.text_label()
        self.suggestion = self.text_label("muted")
        self.dismiss = Button("", "quiet")
        heading = row(self._icon, self.title)
        heading.addWidget(self.weight, 1)
        heading.addWidget(self.dismiss)
        heading.addWidget(self.place)
        body = column(self.message, self.suggestion, spacing=2, margins=(16 + S, 0, 0, 0))
        self.setLayout(column(heading, body, spacing=2, margins=(S, XS + 2, S, XS + 2)))

    def show_finding(self, finding: Finding, can_dismiss: bool) -> None:
        self.dismiss.setVisible(can_dismiss and (finding.dismissed or finding.severity.rank > 0))
        if finding == self.finding:
            return
        self.finding = finding
        icon, tone, word = finding_icon(finding)
        self._icon.set_icon(icon, tone)
        self.title.setText(kinds.title(finding.kind))
        self.weight.setText(word if self._is_brief else " · ".join(filter(None, [word, result_words.cost_of(finding)])))
        self.place.setText(result_words.steps(finding.steps))
        self.message.setText(one_line(kinds.message(finding), _BRIEF_LENGTH if self._is_brief else None))
        set_text(self.suggestion, "" if self._is_brief or finding.dismissed else one_line(kinds.suggestion(finding)))
        for text_label in (self.title, self.message):
            set_tone(text_label, "muted" if finding.dismissed else "")
        self.dismiss.setText(tr("Restore") if finding.dismissed else tr("Dismiss"))
        self.dismiss.setToolTip(tr("Count it again") if finding.dismissed else tr("Grade the session without it"))
        self.setAccessibleName(f"{word}: {self.title.text()}. {self.message.text()} {self.place.text()}")


class FindingList(QWidget):
    """Shows a row for each finding. It reuses its rows, since making them would slow a change of session."""

    chosen = Signal(object)
    toggled = Signal(object)
    """It carries the finding that the user has asked to dismiss or restore."""

    def __init__(self, theme: Theme, ready: int = 0) -> None:
        super().__init__()
        self._theme = theme
        self.rows: list[FindingRow] = []
        self._layout = column(spacing=0)
        self.setLayout(self._layout)
        for _ in range(ready):
            self._add_row()

    def show_findings(self, findings: list[Finding], can_dismiss: bool = False) -> None:
        if len(findings) != sum(not finding_row.isHidden() for finding_row in self.rows):
            self.hide()  # or the page would be laid out again for each row that comes or goes
        while len(self.rows) < len(findings):
            self._add_row()
        for position, finding_row in enumerate(self.rows):
            if position < len(findings):
                finding_row.show_finding(findings[position], can_dismiss)
            finding_row.setVisible(position < len(findings))
        self.setVisible(bool(findings))

    def _add_row(self) -> None:
        finding_row = FindingRow(self._theme, is_brief=False)
        finding_row.clicked.connect(lambda: self.chosen.emit(finding_row.finding))
        finding_row.dismiss.clicked.connect(lambda: self.toggled.emit(finding_row.finding))
        self._layout.addWidget(finding_row)
        if self.rows:  # or Tab would reach it last in the window
            QWidget.setTabOrder(self.rows[-1].dismiss, finding_row)
            QWidget.setTabOrder(finding_row, finding_row.dismiss)
        self.rows.append(finding_row)


class FindingsCard(Frame):
    """Lists a session's findings a few at a time, under their totals. Those that add little start folded."""

    def __init__(self, theme: Theme) -> None:
        super().__init__("card")
        self._findings: list[Finding] = []
        self._leading = self._asked_for = 0
        self._can_dismiss = False
        self.totals = ElidedLabel(role="caption")
        self.list = FindingList(theme, ready=_FIRST_PAGE)
        self.hidden_kinds = ElidedLabel(role="muted")
        self.more = Button("", "link")
        heading = row(label(tr("Findings"), "heading"), spacing=M, margins=(S, 0, S, 0))
        heading.addWidget(self.totals, 1)
        rest = row(self.more, margins=(XS, 0, S, 0))
        rest.addWidget(self.hidden_kinds, 1)
        self._rest = Frame("", rest)
        self.setLayout(column(heading, self.list, self._rest, spacing=XS, margins=(S, M, S, S)))
        self.more.clicked.connect(self.show_more)

    def start_over(self) -> None:
        self._asked_for = 0

    def show_findings(self, findings: list[Finding], can_dismiss: bool, is_folded: Callable[[Finding], bool]) -> None:
        """Shows the findings. Those for which `is_folded` holds come last, and only when the user asks for more."""
        self._findings = sorted(findings, key=is_folded)
        self._leading = sum(not is_folded(finding) for finding in findings)
        self._can_dismiss = can_dismiss
        self.setVisible(bool(findings))
        self.totals.setText(result_words.finding_totals(findings))
        self._show_rows()

    def show_more(self) -> None:
        first_new = self.shown_count
        self._asked_for = first_new + _PAGE
        had_focus = self.more.hasFocus()
        self._show_rows()
        if had_focus:
            self.list.rows[first_new].setFocus()

    @property
    def shown_count(self) -> int:
        return self._asked_for or min(self._leading, _FIRST_PAGE)

    def _show_rows(self) -> None:
        shown, hidden = self._findings[: self.shown_count], self._findings[self.shown_count :]
        self.list.show_findings(shown, self._can_dismiss)
        self._rest.setVisible(bool(hidden))
        n = min(len(hidden), _PAGE)
        self.more.setText(trn("Show {n} more", "Show {n} more", n) if shown else tr("Show"))
        counts = Counter(kinds.title(finding.kind) for finding in hidden)
        self.hidden_kinds.setText(" · ".join(f"{title} ×{n:,}" if n > 1 else title for title, n in counts.items()))
        self.more.setAccessibleDescription(self.hidden_kinds.text())
