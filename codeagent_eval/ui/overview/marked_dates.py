"""Shows the dates that the user has marked, each with the figures before and since."""

from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.core.model.marked_dates import ChangeVerdict, DateComparison, MarkedDate
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import date_words
from codeagent_eval.service import marked_dates
from codeagent_eval.ui.overview.mark_date_dialog import MarkDateDialog
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, clear, column, label, row, rule, set_tone
from codeagent_eval.ui.widgets.theme import XS, L, M, S

_LATEST = 2
_TITLE_LENGTH = 40
_TONES = {ChangeVerdict.BETTER: "green", ChangeVerdict.WORSE: "red"}


class DateRow(QWidget):
    """Shows one marked date, and a table of its figures."""

    def __init__(self, comparison: DateComparison) -> None:
        super().__init__()
        self.comparison = comparison
        self.before, self.since = (Button(title, "link") for title in date_words.side_titles(comparison))
        self.before.setEnabled(bool(comparison.sessions_before))
        self.since.setEnabled(bool(comparison.sessions_since))
        self.remove = Button(tr("Remove"), "quiet")
        self.remove.setAccessibleDescription(comparison.date.note)
        heading = row(self.remove)
        heading.insertWidget(0, ElidedLabel(one_line(comparison.date.note), "strong"), 1)
        table = QGridLayout()
        table.setVerticalSpacing(XS)
        table.addWidget(ElidedLabel(date_words.day_and_project(comparison.date), "caption"), 0, 0)
        table.addWidget(self.before, 0, 1, Qt.AlignmentFlag.AlignLeft)
        table.addWidget(self.since, 0, 2, Qt.AlignmentFlag.AlignLeft)
        for number, figure in enumerate(date_words.figures(comparison), 1):
            verdict = label(date_words.verdict(figure.verdict), "strong" if figure.verdict in _TONES else "")
            set_tone(verdict, _TONES.get(figure.verdict, "muted"))
            cells = (label(figure.name), label(figure.before), label(figure.since), verdict)
            for position, cell in enumerate(cells):
                cell.setIndent(S if position else 0)  # to line up with the text of the buttons above
                table.addWidget(cell, number, position)
                table.setColumnStretch(position, 1)
        self.setLayout(column(heading, table, spacing=0))


class MarkedDatesCard(Frame):
    """Shows the latest marked dates, and all of them on request. The user can mark another, or remove one."""

    changed = Signal()
    """It is emitted once a date has been marked or removed. The owner should then load the comparisons again."""

    def __init__(self, shell: Shell) -> None:
        super().__init__("card")
        self._shell = shell
        self._comparisons: list[DateComparison] = []
        self._project: str | None = None
        self._shows_all = False
        self.rows: list[DateRow] = []
        self.mark = Button(tr("Mark a date…"), "link")
        self.more = Button("", "link")
        self.note = label(role="caption", wrap=True)
        self._list = column(spacing=M)
        heading = row(label(tr("Before and since"), "heading"), None, self.mark)
        self.setLayout(column(heading, self._list, row(None, self.more, None), self.note, margins=(L, M, L, M)))
        self.mark.clicked.connect(self.ask_for_date)
        self.more.clicked.connect(self._show_all)
        self._fill()

    def show_dates(self, comparisons: list[DateComparison], project: str | None) -> None:
        """`project` is the path of the project that the page shows, which is offered first for a new date."""
        self._project = project
        if comparisons != self._comparisons:
            self._comparisons = comparisons
            self._fill()
        self._show_note()

    def ask_for_date(self) -> None:
        dialog = MarkDateDialog(self._shell, self._project)
        dialog.accepted.connect(self.changed)
        dialog.open()

    def _show_all(self) -> None:
        self._shows_all = True
        self._fill()

    def _fill(self) -> None:
        clear(self._list)
        self.rows = [self._row(each) for each in self._comparisons[: None if self._shows_all else _LATEST]]
        for position, date_row in enumerate(self.rows):
            if position:
                self._list.addWidget(rule())
            self._list.addWidget(date_row)
        hidden = len(self._comparisons) - len(self.rows)
        self.more.setText(trn("Show {n} more", "Show {n} more", hidden))
        self.more.setHidden(not hidden)
        self._show_note()
        buttons = [button for each in self.rows for button in (each.remove, each.before, each.since)]
        for first, second in pairwise([self.mark, *buttons, self.more]):
            QWidget.setTabOrder(first, second)

    def _show_note(self) -> None:
        invitation = tr("Mark the day of a change, such as a new model, to compare the sessions before and since.")
        self.note.setText(date_words.caution() if self.rows else invitation)

    def _row(self, comparison: DateComparison) -> DateRow:
        date_row = DateRow(comparison)
        note = one_line(comparison.date.note, _TITLE_LENGTH)
        before, since = tr("Before “{note}”", note=note), tr("Since “{note}”", note=note)
        date_row.before.clicked.connect(lambda: self._list_sessions(before, comparison.sessions_before))
        date_row.since.clicked.connect(lambda: self._list_sessions(since, comparison.sessions_since))
        date_row.remove.clicked.connect(lambda: self._remove(comparison.date))
        return date_row

    def _list_sessions(self, title: str, session_ids: list[str]) -> None:
        self._shell.list_sessions(title, session_ids, lambda: None)

    def _remove(self, marked: MarkedDate) -> None:
        sessions = self._shell.session_state.sessions

        def restore() -> None:
            self._shell.workers.run(
                lambda _: marked_dates.restore_date(sessions, marked), lambda _: self.changed.emit()
            )

        def done(_: MarkedDate) -> None:
            self.changed.emit()
            self._shell.toast.offer(tr("Removed the mark “{note}”.", note=marked.note), tr("Undo"), restore)

        self.mark.setFocus()
        self._shell.workers.run(lambda _: marked_dates.remove_date(sessions, marked.id), done)
