"""Defines the cards that show how two sessions differ."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled, local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.library.views.diffing import Difference, KindOfFinding, SessionDiff
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.compare.radar import Swatch
from codeagent_eval.ui.shared.finding_rows import FindingRow
from codeagent_eval.ui.shared.status_icons import STATUS_ICONS
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Icon, clear, column, label, row, rule, set_tone
from codeagent_eval.ui.widgets.gauges import ScoreRing
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TONES = {"first": "red", "second": "green", None: "muted"}
_ROW_HEIGHT = 27
_FIGURE_WIDTH = 64


class SessionSlot(Frame):
    """Shows one of the two sessions, or a button to choose it."""

    def __init__(self, theme: Theme, side: int, name: str) -> None:
        super().__init__("card")
        self._name = name
        self.ring = ScoreRing(theme)
        self._sign = Icon(theme, "info")
        self.title = ElidedLabel(role="heading")
        self.facts = ElidedLabel(role="caption")
        self.status = ElidedLabel()
        self.open = Button(tr("Open"), "link")
        self.choose = Button("", "link")
        self.open.setAccessibleName(labelled(name, self.open.text()))
        heading = row(Swatch(theme, side), label(name, "caption"), None, self.open, self.choose)
        layout = row(self.ring, spacing=L, margins=(L, M, M, M))
        layout.addLayout(column(heading, self.title, self.facts, row(self._sign, self.status), spacing=XS), 1)
        self.setLayout(layout)

    def show_session(self, summary: Summary | None) -> None:
        self.ring.set_score(summary.score if summary else None)
        self.open.setVisible(summary is not None)
        self.choose.setText(tr("Change…") if summary else tr("Choose…"))
        self.choose.setAccessibleName(labelled(self._name, self.choose.text()))
        self.title.setText(one_line(summary.display_title) if summary else tr("No session yet"))
        set_tone(self.title, "" if summary else "muted")
        self._sign.setVisible(bool(summary and summary.status))
        self.facts.setText("")
        self.status.setText("")
        if summary is None:
            return
        facts = [agent_name(summary.agent), local_time(summary.ended_at), summary.project_name, *summary.models[:1]]
        self.facts.setText(one_line(" · ".join(filter(None, facts))))
        status_parts = [tr("Grade {grade}", grade=summary.grade) if summary.grade else tr("Unscored")]
        if summary.status:
            self._sign.set_icon(*STATUS_ICONS[summary.status])
            status_parts.insert(0, kinds.status_title(summary.status))
        self.status.setText(" · ".join(status_parts))


class DifferenceTable(Frame):
    def __init__(self, title: str) -> None:
        super().__init__("card")
        self._title = title
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(M)
        self._grid.setVerticalSpacing(0)
        self._grid.setColumnStretch(0, 1)
        self.setLayout(column(self._grid, None, margins=(L, M, L, M)))

    def show_differences(self, differences: list[Difference]) -> None:
        clear(self._grid)
        headings = [label(title, "caption") for title in (tr("First"), tr("Second"), tr("Change"), "")]
        self._add_line(0, [label(self._title, "heading"), *headings])
        for position, difference in enumerate(differences, 1):
            role = "strong" if difference.id == "overall" else ""
            cells = [label(text, role) for text in (*difference.cells, difference.verdict)]
            for cell in cells[-2:]:
                set_tone(cell, _TONES[difference.better])
            self._grid.addWidget(rule(), 2 * position - 1, 0, 1, len(cells))
            self._add_line(2 * position, cells)

    def _add_line(self, line: int, cells: list[QLabel]) -> None:
        for position, cell in enumerate(cells):
            cell.setMinimumHeight(_ROW_HEIGHT)
            if 0 < position < len(cells) - 1:
                cell.setAlignment(_RIGHT)
                cell.setMinimumWidth(_FIGURE_WIDTH)
            self._grid.addWidget(cell, line, position)


class FindingsSideBySide(Frame):
    """Lists each session's findings under it. Each kind is shown once, by its most severe finding."""

    chosen = Signal(int, object)
    """This carries the side and the finding that was chosen."""

    def __init__(self, theme: Theme) -> None:
        super().__init__("card")
        self._theme = theme
        self.rows: list[FindingRow] = []
        self._body = column(spacing=XS)
        self.setLayout(column(_inset(label(tr("Findings"), "heading")), self._body, margins=(S, L, S, M)))

    def show_diff(self, found: SessionDiff) -> None:
        clear(self._body)
        self.rows = []
        if not found.findings:
            self._body.addWidget(_inset(label(tr("Neither has a finding."), "muted")))
            return
        self._add_pair(
            self._one_side(0, tr("Only in the first"), found.only_in_first),
            self._one_side(1, tr("Only in the second"), found.only_in_second),
        )
        if found.in_both:
            self._body.addWidget(rule())
            self._body.addWidget(_inset(label(tr("In both"), "caption")))
        for kind in found.in_both:
            self._add_pair(self._row(0, kind.first), self._row(1, kind.second))

    def _one_side(self, side: int, title: str, found: list[KindOfFinding]) -> QWidget:
        heading = row(Swatch(self._theme, side), label(title, "caption"), None, margins=(S, 0, S, XS))
        rows: list[QWidget] = [self._row(side, kind.second if side else kind.first) for kind in found]
        return Frame("", column(heading, *(rows or [_inset(label(tr("None"), "muted"))]), None, spacing=0))

    def _row(self, side: int, findings: list[Finding]) -> FindingRow:
        finding_row = FindingRow(self._theme, is_brief=True)
        finding_row.show_finding(findings[0], can_dismiss=False)
        if more := len(findings) - 1:
            finding_row.weight.setText(f"{finding_row.weight.text()} · {trn('and {n} more', 'and {n} more', more)}")
        finding_row.clicked.connect(lambda: self.chosen.emit(side, findings[0]))
        self.rows.append(finding_row)
        return finding_row

    def _add_pair(self, first: QWidget, second: QWidget) -> None:
        line = side_by_side(first, second, spacing=L)
        for widget in (first, second):
            line.setAlignment(widget, Qt.AlignmentFlag.AlignTop)
        self._body.addLayout(line)


def _inset(text: QLabel) -> QLabel:
    text.setContentsMargins(S, XS, S, XS)
    return text
