"""The cards that say how two sessions differ."""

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
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Icon, clear, column, label, row, rule, set_tone
from codeagent_eval.ui.widgets.gauges import ScoreRing
from codeagent_eval.ui.widgets.pane import side_by_side
from codeagent_eval.ui.widgets.signs import STATUS_SIGNS
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TONES = {"first": "red", "second": "green", None: "muted"}
_ROW_HEIGHT, _FIGURE_WIDTH = 27, 64


class SessionSlot(Frame):
    """One of the two sessions, or the place for it."""

    def __init__(self, theme: Theme, side: int, name: str) -> None:
        super().__init__("card")
        self._name = name
        self.ring, self._sign = ScoreRing(theme), Icon(theme, "info")
        self.title, self.facts = ElidedLabel(role="heading"), ElidedLabel(role="caption")
        self.standing = ElidedLabel()
        self.open, self.choose = Button(tr("Open"), "link"), Button("", "link")
        self.open.setAccessibleName(labelled(name, self.open.text()))
        heading = row(Swatch(theme, side), label(name, "caption"), None, self.open, self.choose)
        layout = row(self.ring, spacing=L, margins=(L, M, M, M))
        layout.addLayout(column(heading, self.title, self.facts, row(self._sign, self.standing), spacing=XS), 1)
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
        self.standing.setText("")
        if summary is None:
            return
        facts = [agent_name(summary.agent), local_time(summary.ended_at), summary.project_name, *summary.models[:1]]
        self.facts.setText(one_line(" · ".join(filter(None, facts))))
        standing = [tr("Grade {grade}", grade=summary.grade) if summary.grade else tr("Unscored")]
        if summary.status:
            self._sign.set_icon(*STATUS_SIGNS[summary.status])
            standing.insert(0, kinds.status_title(summary.status))
        self.standing.setText(" · ".join(standing))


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
        headings = [label(each, "caption") for each in (tr("First"), tr("Second"), tr("Change"), "")]
        self._add_line(0, [label(self._title, "heading"), *headings])
        for position, each in enumerate(differences, 1):
            role = "strong" if each.id == "overall" else ""
            cells = [label(text, role) for text in (*each.cells, each.verdict)]
            for cell in cells[-2:]:
                set_tone(cell, _TONES[each.better])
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
    """Each side's findings stand under its session. A kind is shown once, by its gravest."""

    chosen = Signal(int, object)
    """The side, and the finding."""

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
            self._own(0, tr("Only in the first"), found.only_in_first),
            self._own(1, tr("Only in the second"), found.only_in_second),
        )
        if found.in_both:
            self._body.addWidget(rule())
            self._body.addWidget(_inset(label(tr("In both"), "caption")))
        for each in found.in_both:
            self._add_pair(self._row(0, each.first), self._row(1, each.second))

    def _own(self, side: int, title: str, found: list[KindOfFinding]) -> QWidget:
        heading = row(Swatch(self._theme, side), label(title, "caption"), None, margins=(S, 0, S, XS))
        rows: list[QWidget] = [self._row(side, each.second if side else each.first) for each in found]
        return Frame("", column(heading, *(rows or [_inset(label(tr("None"), "muted"))]), None, spacing=0))

    def _row(self, side: int, findings: list[Finding]) -> FindingRow:
        made = FindingRow(self._theme, is_brief=True)
        made.show_finding(findings[0], can_dismiss=False)
        if more := len(findings) - 1:
            made.weight.setText(f"{made.weight.text()} · {trn('and {n} more', 'and {n} more', more)}")
        made.clicked.connect(lambda: self.chosen.emit(side, findings[0]))
        self.rows.append(made)
        return made

    def _add_pair(self, first: QWidget, second: QWidget) -> None:
        line = side_by_side(first, second, spacing=L)
        for each in (first, second):
            line.setAlignment(each, Qt.AlignmentFlag.AlignTop)
        self._body.addLayout(line)


def _inset(text: QLabel) -> QLabel:
    text.setContentsMargins(S, XS, S, XS)
    return text
