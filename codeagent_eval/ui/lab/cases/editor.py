"""Defines the dialog that edits a case and checks its soundness."""

import copy
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import forms
from codeagent_eval.lab.cases.case import Case, Document
from codeagent_eval.lab.cases.kind import StoredCase
from codeagent_eval.lab.cases.loading import SOLUTION, case_from
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.service.lab import case_list, cases
from codeagent_eval.service.lab.case_list import OpenedCase
from codeagent_eval.service.lab.sandboxing import AUTO
from codeagent_eval.ui.lab.cases import lines
from codeagent_eval.ui.lab.cases.parts import CasePartsEditor
from codeagent_eval.ui.lab.cases.repository_dialogs import lend_box, when_approved
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.form_dialog import FormDialog
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    clear,
    column,
    row,
)
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.theme import XS, L, M

_SIZE = QSize(1180, 740)
_SIDE_WIDTH = 300
_KEY = "lab case editor"


class CaseEditor(FormDialog):
    def __init__(
        self,
        context: LabContext,
        document: Document,
        opened: OpenedCase | None,
        checked: Soundness | None = None,
        *,
        is_new: bool = False,
    ) -> None:
        """Edits `document`, which is in the full form. With nothing `opened`, it is saved among the user's own cases.

        `is_new` says that the document holds work that is not yet in any file.
        """
        super().__init__(context.shell.dialog_parent, tr("Edit the case") if opened else tr("New test case"), _SIZE)
        self._context = context
        self._opened = opened
        self.document = document
        theme = context.theme
        self.checked = checked
        self._is_changed = is_new
        case = self._case()
        self._notes = case.notes
        self.lend = lend_box(is_on=bool(case.repository and case.repository.lends_dependencies))
        self._has_repository = case.repository is not None
        self._shown_side: object = None
        self.parts = CasePartsEditor(theme, document)
        self._side = column(spacing=M)
        self.check = Button(tr("Check soundness"), "", theme, "shield-check")
        self.save = Button(tr("Save"))
        self.run = Button(tr("Save and run…"), "primary")
        self._lay_out()
        self._connect()
        self._show_side()
        self.parts.outline.setFocus()

    @classmethod
    def of(cls, context: LabContext, path: Path, case: Case) -> "CaseEditor":
        return cls(context, forms.full_form(case.document, case.id), case_list.opened(path, case))

    def check_soundness(self) -> None:
        if case := self._validated_case():
            when_approved(self._context, self, [case], partial(self._check_approved, case))

    def _check_approved(self, case: Case) -> None:
        def show(soundness: Soundness) -> None:
            self.checked = soundness
            self._show_side()

        app = self._context.app
        self.checked = None
        self._show_side(tr("Checking it in the sandbox…"))
        self._context.workers.run(lambda cancel: cases.check(app, case, AUTO, cancel), show, self._show_side, key=_KEY)

    def reject(self) -> None:
        if not self._is_changed:
            super().reject()
            return
        dialog = MessageDialog(self, tr("Discard this?"), [tr("The case has not been saved.")], tr("Discard"))
        dialog.accepted.connect(lambda: self.done(QDialog.DialogCode.Rejected))
        dialog.open()

    def _lay_out(self) -> None:
        side = Pane(column(self._side, None, margins=(0, 0, XS, 0)), tr("Soundness and notes"))
        side.setFixedWidth(_SIDE_WIDTH)
        where = abbreviate(self._opened.path) if self._opened else tr("It is saved among your own cases.")
        buttons = row(ElidedLabel(where, "caption"), self.lend, self.check, self.cancel, self.save, self.run)
        buttons.setStretch(0, 1)
        introduction = tr("An agent is given the request and the files. The checks then decide whether it passed.")
        self.lay_out(introduction, row(self.parts, side, spacing=L), buttons)
        self.lend.setVisible(self._has_repository)

    def _connect(self) -> None:
        self.parts.changed.connect(self._on_changed)
        self.parts.refused.connect(self.show_error)
        self.lend.clicked.connect(self._set_lending)
        self.check.clicked.connect(self.check_soundness)
        for button, keys in ((self.save, QKeySequence("Ctrl+S")), (self.run, QKeySequence("Ctrl+Return"))):
            button.clicked.connect(partial(self._save, then_run=button is self.run))
            button.setToolTip(keys.toString(QKeySequence.SequenceFormat.NativeText))
            QShortcut(keys, self, button.click)
        self.finished.connect(lambda: self._context.workers.cancel(_KEY))

    def _set_lending(self, is_on: bool) -> None:
        if self.parts.commit_edits() and (repository := forms.field(self.document, "repository")):
            forms.set_field(repository, ("lend_dependencies",), is_on)
            self.parts.reload()
            self._on_changed()
        else:
            self.lend.setChecked(not is_on)

    def _on_changed(self) -> None:
        self._context.workers.cancel(_KEY)
        self.checked = None
        self._is_changed = True
        self.show_error("")
        self._show_side()

    def _show_side(self, status: str = "") -> None:
        status = status or tr("Check soundness to see that it fails untouched, and passes after its solution.")
        if self._shown_side == (shown := (id(self.checked), status)):
            return
        self._shown_side = shown
        theme = self._context.theme
        clear(self._side)
        self._side.addWidget(lines.soundness_card(theme, self.checked) if self.checked else lines.status_card(status))
        if self._notes:
            notes = lines.remarks(theme, self._notes, ("info", "muted"))
            self._side.addWidget(lines.section(tr("About this draft"), "", notes))

    def _case(self) -> Case:
        return case_from(copy.deepcopy(self.document), "", "case")

    def _validated_case(self) -> Case | None:
        try:
            return self._case() if self.parts.commit_edits() else None
        except InputError as error:
            self.parts.point_at(str(error))
            self.show_error(str(error).lstrip(":： "))  # it would begin with the name of a file, and there is none
            return None

    def _save(self, *, then_run: bool) -> None:
        context = self._context
        opened = self._opened
        checked = self.checked

        def saved(path: Path) -> None:
            self.accept()
            context.runner.case_saved.emit(path, then_run)
            if not then_run:
                context.shell.toast.inform(tr("Saved {path}", path=abbreviate(path)))

        def fail(error: str) -> None:
            self.setEnabled(True)
            self.show_error(error)

        if case := self._validated_case():
            self.setEnabled(False)
            context.workers.run(lambda _: case_list.save(context.app, case, opened, checked), saved, fail, key=_KEY)


def edit_with_solution(context: LabContext, stored: StoredCase, solution: list[Document]) -> None:
    """Opens a run's case in the editor, with this solution in place of its own."""

    def show(reopened: tuple[Case, OpenedCase | None]) -> None:
        case, opened = reopened
        document = forms.full_form(case.document, case.id)
        forms.set_field(document, SOLUTION, solution)
        editor = CaseEditor(context, document, opened, is_new=True)
        editor.open()
        editor.check_soundness()

    context.workers.run(lambda _: case_list.reopen(stored), show)
