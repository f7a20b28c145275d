"""The outline of a case, beside the form of the part that is chosen. It edits the document in place."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import in_sequence
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import forms
from codeagent_eval.lab.cases.case import Document
from codeagent_eval.lab.cases.loading import case_from, document_in, text_of
from codeagent_eval.ui.lab.cases.entry_form import EntryForm
from codeagent_eval.ui.lab.cases.outline import SECTIONS, OutlineRow, OutlineSection, entry_at
from codeagent_eval.ui.lab.cases.tree import ItemTree
from codeagent_eval.ui.lab.code_view import code_box
from codeagent_eval.ui.widgets.basics import (
    Button,
    Frame,
    IconButton,
    card,
    clear,
    column,
    row,
)
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.theme import XS, L, Theme

_OUTLINE_WIDTH = 230


class Parts(QWidget):
    changed = Signal()
    refused = Signal(str)
    """Why what is typed cannot go into the document."""

    def __init__(self, theme: Theme, document: Document) -> None:
        super().__init__()
        self.document, self._is_changed = document, False
        self._place: OutlineRow | None = None
        self._set_aside: Document = {}
        self.form: EntryForm | None = None
        self.json: QPlainTextEdit | None = None
        self.outline: ItemTree[OutlineRow] = ItemTree(theme, tr("Parts of the case"))
        self.outline.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.add, self.remove = Button(tr("Add"), "", theme, "plus"), IconButton(theme, "trash", tr("Remove"))
        self.up = IconButton(theme, "chevron-up", tr("Move up"))
        self.down = IconButton(theme, "chevron-down", tr("Move down"))
        buttons = row(self.add, None, self.up, self.down, self.remove, spacing=0)
        left, self._middle = Frame("", column(card(self.outline, margins=XS), buttons)), column()
        left.setFixedWidth(_OUTLINE_WIDTH)
        self.setLayout(row(left, Pane(self._middle), spacing=L))
        menu = QMenu(self)
        for each in SECTIONS:
            menu.addAction(each.one(), partial(self.add_entry, each))
        self.add.setMenu(menu)
        self.outline.currentItemChanged.connect(self._on_chosen)
        self.up.clicked.connect(lambda: self._move(-1))
        self.down.clicked.connect(lambda: self._move(1))
        self.remove.clicked.connect(self._remove)
        self._list()

    def settle(self) -> bool:
        """Whether what is typed is in the document. If not, it says why."""
        try:
            if self.form and self.form.unfit:
                raise InputError(in_sequence(*self.form.unfit.values()))
            if self.json and self._is_changed:
                typed = document_in(self.json.document().toRawText().replace("\u2029", "\n"), Path("JSON"))
                whole = forms.full_form(typed, case_from(typed, "", "case").id)
                self.document.clear()
                self.document.update(whole)
        except InputError as error:
            self.refused.emit(str(error))
            return False
        return True

    def point_at(self, error: str) -> None:
        """Chooses the part that an error of the loader's names."""
        if not self.json and (entry := entry_at(self.document, error)) is not None:
            self.outline.choose(lambda each: each.entry is entry)

    def add_entry(self, section: OutlineSection) -> None:
        if self.settle():
            self._list(section.add_to(self.document))
            self._on_changed()
            if self.form:
                self.form.first.setFocus()

    def _move(self, by: int) -> None:
        if (place := self._place) and place.among and self.settle():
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
            tree.add(None, tr("Request"), OutlineRow(forms.field(self.document, "task")), ("message-square", "muted"))
            tree.add(None, tr("All of it, as JSON"), OutlineRow(self.document), ("scroll-text", "muted"))
            for section in SECTIONS:
                if places := [OutlineRow(it, section, among) for among in section.lists(self.document) for it in among]:
                    tree.add(None, tr(section.title), None, aside=str(len(places)))
                for each in places:
                    tree.add(None, section.name_of(each.entry) or "…", each, (section.icon, "muted"))
            tree.verticalScrollBar().setValue(scrolled)
            tree.choose(lambda each: each.entry is chosen)
        self._show_form()

    def _on_chosen(self) -> None:
        before, number = self._place, self.outline.currentIndex().row()
        if not self.settle():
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
        position, size = (place.position, len(place.among)) if place.among else (0, 0)
        self.up.setEnabled(position > 0)
        self.down.setEnabled(position < size - 1)
        self.remove.setEnabled(size > 0)

    def _reshape(self) -> None:
        self._show_form()
        if self.form:
            self.form.first.setFocus()

    def _on_changed(self) -> None:
        self._is_changed = True
        if (place := self._place) and place.section and (item := self.outline.currentItem()):
            item.setText(0, one_line(place.section.name_of(place.entry), 200) or "…")
        self.changed.emit()
