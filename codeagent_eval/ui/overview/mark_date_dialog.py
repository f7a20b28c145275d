"""Asks for a date, a note and a project, and marks that date."""

from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.service import marked_dates
from codeagent_eval.ui.overview.day_field import DayField
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, Callout, column, label, row
from codeagent_eval.ui.widgets.fields import combo, form
from codeagent_eval.ui.widgets.theme import XL, L

_WIDTH = 480
_PROJECTS_VISIBLE = 12
_NAME_LENGTH = 50


class MarkDateDialog(QDialog):
    """It is accepted once the date has been stored."""

    def __init__(self, shell: Shell, project: str | None) -> None:
        super().__init__(shell.dialog_parent)
        self.setWindowTitle(tr("Mark a date"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._shell = shell
        self._is_saving = False
        names = {each.project_path: each.project_name for each in shell.session_state.listing.sessions}
        by_name = sorted((one_line(name, _NAME_LENGTH), path) for path, name in names.items() if path)
        self.note = QLineEdit(placeholderText=tr("Changed to another model"), maxLength=marked_dates.MAX_NOTE_LENGTH)
        self.day = DayField(tr("Date"))
        self.day.set_quietly(date.today())
        self.project = combo({"": tr("All projects")} | {path: name for name, path in by_name})
        self.project.setMaxVisibleItems(_PROJECTS_VISIBLE)
        self.project.setCurrentIndex(max(0, self.project.findData(project)))
        self.problem = Callout(shell.theme, "circle-alert")
        cancel = Button(tr("Cancel"))
        self.save = Button(tr("Save"), "primary")
        self.save.setDefault(True)
        fields = form(
            (tr_in("a remark that the user types", "Note"), self.note, row(self.note)),
            (tr("Date"), self.day, row(self.day, None)),
            (tr("Project"), self.project, row(self.project)),
        )
        parts = (label(tr("Mark a date"), "title"), fields, self.problem, row(None, cancel, self.save))
        self.setLayout(column(*parts, spacing=L, margins=XL))
        self.setMinimumWidth(_WIDTH)
        cancel.clicked.connect(self.reject)
        self.save.clicked.connect(self._save)

    def done(self, result: int) -> None:
        if not self._is_saving:
            super().done(result)

    def _save(self) -> None:
        day = self.day.day
        sessions, note, project = self._shell.session_state.sessions, self.note.text(), self.project.currentData()
        self._is_saving = True
        self.save.setEnabled(False)
        self._shell.workers.run(
            lambda _: marked_dates.mark_date(sessions, day, note, project or None), self._on_saved, self._on_failed
        )

    def _on_saved(self, _: object) -> None:
        self._is_saving = False
        self.accept()

    def _on_failed(self, problem: str) -> None:
        self._is_saving = False
        self.save.setEnabled(True)
        self.problem.show_message(problem)
        self.adjustSize()
