"""Edits a case, beside its soundness."""

import copy
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QMenu, QPlainTextEdit, QWidget

from codeagent_eval.core.errors import InputError
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.paths import abbreviate
from codeagent_eval.core.text import one_line
from codeagent_eval.lab.cases import forms
from codeagent_eval.lab.cases.case import Case, Document
from codeagent_eval.lab.cases.kind import Kept
from codeagent_eval.lab.cases.loading import SOLUTION, case_from, document_in, load_case, text_of
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.service.lab import case_shelf, cases
from codeagent_eval.service.lab.case_shelf import Opened
from codeagent_eval.service.lab.sandboxing import AUTO
from codeagent_eval.ui.compare.layout import chain_tabs
from codeagent_eval.ui.lab.cases import lines
from codeagent_eval.ui.lab.cases.entry_form import EntryForm
from codeagent_eval.ui.lab.cases.outline import SECTIONS, Place, Section, entry_at
from codeagent_eval.ui.lab.cases.tree import Tree
from codeagent_eval.ui.lab.code_view import code_box
from codeagent_eval.ui.lab.context import Context
from codeagent_eval.ui.lab.fields import form_area
from codeagent_eval.ui.theme import XL, XS, L, M
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Frame,
    IconButton,
    card,
    clear,
    column,
    label,
    row,
    set_text,
    set_tone,
)
from codeagent_eval.ui.widgets.dialogs import MessageDialog

_WIDTH, _HEIGHT, _OUTLINE_WIDTH, _SIDE_WIDTH, _KEY = 1180, 740, 230, 300, "lab case editor"


class CaseEditor(QDialog):
    def __init__(
        self,
        context: Context,
        document: Document,
        opened: Opened | None,
        checked: Soundness | None = None,
        *,
        is_new: bool = False,
    ) -> None:
        """`document` is in the full form. With nothing `opened`, it is saved among the user's own cases.

        One that `is_new` holds work that is in no file yet.
        """
        super().__init__(context.window)
        self.setWindowTitle(tr("Edit the case"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, self._opened, self.document, theme = context, opened, document, context.theme
        self.checked, self._is_changed = checked, is_new
        self._notes = self._case().notes
        self._place: Place | None = None
        self._shown_side: object = None
        self._set_aside: Document = {}
        self.form: EntryForm | None = None
        self.json: QPlainTextEdit | None = None
        self.outline: Tree[Place] = Tree(theme, tr("Parts of the case"))
        self.add, self.remove = Button(tr("Add"), "", theme, "plus"), IconButton(theme, "trash", tr("Remove"))
        self.up, self.down = (
            IconButton(theme, "chevron-up", tr("Move up")),
            IconButton(theme, "chevron-down", tr("Move down")),
        )
        self.check, self.save = Button(tr("Check soundness"), "", theme, "shield-check"), Button(tr("Save"), "primary")
        self.error, self._middle, self._side = label(wrap=True), column(), column(spacing=M)
        self._lay_out()
        self._connect()
        self._list()
        self._show_side()

    @classmethod
    def of(cls, context: Context, path: Path, case: Case) -> "CaseEditor":
        return cls(context, forms.full_form(case.document, case.id), case_shelf.opened(path, case))

    def check_soundness(self) -> None:
        def show(found: Soundness) -> None:
            self.checked = found
            self._show_side()

        if case := self._settled():
            app, self.checked = self._context.app, None
            self._show_side(tr("Checking it in the sandbox…"))
            self._context.workers.run(
                lambda cancel: cases.check(app, case, AUTO, cancel), show, self._show_side, key=_KEY
            )

    def reject(self) -> None:
        if not self._is_changed:
            super().reject()
            return
        dialog = MessageDialog(self, tr("Discard this?"), [tr("The case has not been saved.")], tr("Discard"))
        dialog.accepted.connect(lambda: self.done(QDialog.DialogCode.Rejected))
        dialog.open()

    def _lay_out(self) -> None:
        left = Frame(
            "", column(card(self.outline, margins=XS), row(self.add, None, self.up, self.down, self.remove, spacing=0))
        )
        left.setFixedWidth(_OUTLINE_WIDTH)
        side = form_area(column(self._side, None, margins=(0, 0, XS, 0)))
        side.setFixedWidth(_SIDE_WIDTH)
        body = row(left, form_area(self._middle), side, spacing=L)
        body.setStretch(1, 1)
        where = abbreviate(self._opened.path) if self._opened else tr("It is saved among your own cases.")
        cancel = Button(tr("Cancel"))
        cancel.clicked.connect(self.reject)
        buttons = row(ElidedLabel(where, "caption"), self.check, cancel, self.save)
        buttons.setStretch(0, 1)
        set_tone(self.error, "red")
        self.error.hide()
        self.setLayout(
            column(label(self.windowTitle(), "title"), body, self.error, buttons, spacing=M, margins=(XL, L, XL, L))
        )
        room = self._context.window.size()
        self.resize(min(_WIDTH, room.width() - XL), min(_HEIGHT, room.height() - XL))

    def _connect(self) -> None:
        menu = QMenu(self)
        for each in SECTIONS:
            menu.addAction(tr(each.one), partial(self.add_entry, each))
        self.add.setMenu(menu)
        self.outline.currentItemChanged.connect(self._on_chosen)
        self.up.clicked.connect(lambda: self._move(-1))
        self.down.clicked.connect(lambda: self._move(1))
        self.remove.clicked.connect(self._remove)
        self.check.clicked.connect(self.check_soundness)
        self.save.clicked.connect(self._save)
        QShortcut(QKeySequence.StandardKey.Save, self, self._save)
        self.finished.connect(lambda: self._context.workers.cancel(_KEY))

    def add_entry(self, section: Section) -> None:
        if self._can_leave():
            self._list(section.add_to(self.document))
            self._on_changed()
            if self.form:
                next(iter(self.form.fields.values())).setFocus()

    def _move(self, by: int) -> None:
        if (place := self._place) and place.among and self._can_leave():
            position = place.position
            place.among.insert(position + by, place.among.pop(position))
            self._list(place.entry)
            self._on_changed()

    def _remove(self) -> None:
        if (place := self._place) and place.among:
            position = place.position
            del place.among[position]
            self._list(place.among[min(position, len(place.among) - 1)] if place.among else None)
            self._on_changed()

    def _list(self, chosen: Document | None = None) -> None:
        tree, scrolled = self.outline, self.outline.verticalScrollBar().value()
        with QSignalBlocker(tree):
            tree.empty()
            tree.add(None, tr("Request"), Place(forms.field(self.document, "task")), ("message-square", "muted"))
            tree.add(None, tr("All of it, as JSON"), Place(self.document), ("scroll-text", "muted"))
            for section in SECTIONS:
                if places := [Place(it, section, among) for among in section.lists(self.document) for it in among]:
                    tree.add(None, tr(section.title), None, aside=str(len(places)))
                for each in places:
                    tree.add(None, section.name_of(each.entry) or "…", each, (section.icon, "muted"))
            tree.verticalScrollBar().setValue(scrolled)
            tree.choose(lambda each: each.entry is chosen)
        self._show_form()

    def _on_chosen(self) -> None:
        before, number = self._place, self.outline.currentIndex().row()
        if not self._can_leave():
            with QSignalBlocker(self.outline):
                self.outline.choose(lambda each: each is before)
        elif self.json:  # the rows may now be others
            self._list()
            self.outline.setCurrentIndex(self.outline.model().index(min(number, len(self.outline.rows) - 1), 0))
        else:
            self._show_form()

    def _show_form(self) -> None:
        clear(self._middle)
        if self.outline.current is not self._place:
            self._set_aside = {}
        self._place, self.form, self.json = self.outline.current, None, None
        if not (place := self._place):
            return
        made: QWidget
        if place.entry is self.document:
            made = self.json = code_box(tr("All of it, as JSON"))
            self.json.setPlainText(text_of(self.document).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029"))
            self.json.textChanged.connect(self._on_changed)
        else:
            made = self.form = EntryForm(place, self._set_aside)
            self.form.changed.connect(self._on_changed)
            self.form.reshaped.connect(self._reshape)
        self._middle.addWidget(made)
        chain_tabs([self.remove, *(self.form.fields.values() if self.form else [made]), self.check])
        position, size = (place.position, len(place.among)) if place.among else (0, 0)
        self.up.setEnabled(position > 0)
        self.down.setEnabled(position < size - 1)
        self.remove.setEnabled(size > 0)

    def _reshape(self) -> None:
        self._show_form()
        if self.form:
            next(iter(self.form.fields.values())).setFocus()

    def _on_changed(self) -> None:
        self._context.workers.cancel(_KEY)
        self.checked, self._is_changed = None, True
        set_text(self.error, "")
        self._show_side()
        if (place := self._place) and place.section and (item := self.outline.currentItem()):
            item.setText(0, one_line(place.section.name_of(place.entry), 200) or "…")

    def _show_side(self, status: str = "") -> None:
        theme, status = (
            self._context.theme,
            status or tr("Check soundness to see that it fails untouched, and passes after its solution."),
        )
        if self._shown_side == (shown := (id(self.checked), status)):
            return
        self._shown_side = shown
        clear(self._side)
        self._side.addWidget(
            lines.soundness_card(theme, self.checked)
            if self.checked
            else card(label(status, "muted", wrap=True), margins=M)
        )
        if self._notes:
            self._side.addWidget(
                lines.section(tr("About this draft"), "", lines.remarks(theme, self._notes, ("info", "muted")))
            )

    def _can_leave(self) -> bool:
        """Whether what is typed is in the document. If not, it says why."""
        try:
            if self.form and self.form.unfit:
                raise InputError(" ".join(self.form.unfit.values()))
            if self.json and self._is_changed:
                typed = document_in(self.json.document().toRawText().replace("\u2029", "\n"), Path("JSON"))
                whole = forms.full_form(typed, case_from(typed, "", "case").id)
                self.document.clear()
                self.document.update(whole)
        except InputError as error:
            set_text(self.error, str(error))
            return False
        return True

    def _case(self) -> Case:
        return case_from(copy.deepcopy(self.document), "", "case")

    def _settled(self) -> Case | None:
        try:
            return self._case() if self._can_leave() else None
        except InputError as error:
            if not self.json and (entry := entry_at(self.document, str(error))) is not None:
                self.outline.choose(lambda each: each.entry is entry)
            set_text(self.error, str(error).removeprefix(": "))
            return None

    def _save(self) -> None:
        context, opened, checked = self._context, self._opened, self.checked

        def saved(path: Path) -> None:
            context.runner.case_saved.emit(path)
            context.window.toast.inform(tr("Saved {path}", path=abbreviate(path)))
            self.accept()

        def fail(error: str) -> None:
            self.setEnabled(True)
            set_text(self.error, error)

        if case := self._settled():
            self.setEnabled(False)
            context.workers.run(lambda _: case_shelf.keep(context.app, case, opened, checked), saved, fail, key=_KEY)


def edit_with_solution(context: Context, kept: Kept, solution: list[Document]) -> None:
    """The case as its file now is or, if that is gone, as the run kept it."""

    def load(_: object) -> tuple[Case, Opened | None]:
        try:
            return (case := load_case(Path(kept.file))), case_shelf.opened(Path(kept.file), case)
        except InputError:
            return kept.case(), None

    def show(found: tuple[Case, Opened | None]) -> None:
        document = forms.full_form(found[0].document, found[0].id)
        forms.set_field(document, SOLUTION, solution)
        editor = CaseEditor(context, document, found[1], is_new=True)
        editor.open()
        editor.check_soundness()

    context.workers.run(load, show)
