"""Shows the outline of a case beside the form for the selected part, and edits the document in place."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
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


class CasePartsEditor(QWidget):
    changed = Signal()
    refused = Signal(str)
    """It carries the reason why the typed text cannot go into the document."""

    def __init__(self, theme: Theme, document: Document) -> None:
        super().__init__()
        self.document = document
        self._is_changed = False
        self._row: OutlineRow | None = None
        self._set_aside: Document = {}
        self.form: EntryForm | None = None
        self.json: QPlainTextEdit | None = None
        self.outline: ItemTree[OutlineRow] = ItemTree(theme, tr("Parts of the case"))
        self.outline.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.add = Button(tr("Add"), "", theme, "plus")
        self.remove = IconButton(theme, "trash", tr("Remove"))
        self.up = IconButton(theme, "chevron-up", tr("Move up"))
        self.down = IconButton(theme, "chevron-down", tr("Move down"))
        buttons = row(self.add, None, self.up, self.down, self.remove, spacing=0)
        left = Frame("", column(card(self.outline, margins=XS), buttons))
        self._middle = column()
        left.setFixedWidth(_OUTLINE_WIDTH)
        self.setLayout(row(left, Pane(self._middle), spacing=L))
        menu = QMenu(self)
        for section in SECTIONS:
            menu.addAction(section.one(), partial(self.add_entry, section))
        self.add.setMenu(menu)
        self.outline.currentItemChanged.connect(self._on_chosen)
        self.up.clicked.connect(lambda: self._move(-1))
        self.down.clicked.connect(lambda: self._move(1))
        self.remove.clicked.connect(self._remove)
        self._list()

    def commit_edits(self) -> bool:
        """Puts the typed text into the document, and returns whether that worked. If not, it emits `refused`."""
        try:
            if self.form and self.form.errors:
                raise InputError(join_sentences(*self.form.errors.values()))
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
        """Selects the part that a loader's error names."""
        if not self.json and (entry := entry_at(self.document, error)) is not None:
            self.outline.choose(lambda outline_row: outline_row.entry is entry)

    def reload(self) -> None:
        """Shows the document again, after something else has changed it."""
        self._show_form()

    def add_entry(self, section: OutlineSection) -> None:
        if self.commit_edits():
            self._list(section.add_to(self.document))
            self._on_changed()
            if self.form:
                self.form.first.setFocus()

    def _move(self, by: int) -> None:
        if (selected := self._row) and selected.among and self.commit_edits():
            position = selected.position
            selected.among.insert(position + by, selected.among.pop(position))
            self._list(selected.entry)
            self._on_changed()

    def _remove(self) -> None:
        if (selected := self._row) and selected.among:
            position = selected.position
            del selected.among[position]
            self._list(selected.among[min(position, len(selected.among) - 1)] if selected.among else None)
            self._on_changed()

    def _list(self, chosen: Document | None = None) -> None:
        tree = self.outline
        scrolled = self.outline.verticalScrollBar().value()
        with QSignalBlocker(tree):
            tree.empty()
            tree.add(None, tr("Request"), OutlineRow(forms.field(self.document, "task")), ("message-square", "muted"))
            tree.add(None, tr("The whole case, as JSON"), OutlineRow(self.document), ("scroll-text", "muted"))
            for section in SECTIONS:
                if rows := [
                    OutlineRow(entry, section, among) for among in section.lists(self.document) for entry in among
                ]:
                    tree.add(None, tr(section.title), None, aside=str(len(rows)))
                for outline_row in rows:
                    tree.add(None, section.name_of(outline_row.entry) or "…", outline_row, (section.icon, "muted"))
            tree.verticalScrollBar().setValue(scrolled)
            tree.choose(lambda outline_row: outline_row.entry is chosen)
        self._show_form()

    def _on_chosen(self) -> None:
        before = self._row
        number = self.outline.currentIndex().row()
        if not self.commit_edits():
            with QSignalBlocker(self.outline):
                self.outline.choose(lambda outline_row: outline_row is before)
        elif self.json:  # editing the JSON may have changed the rows
            self._list()
            self.outline.setCurrentIndex(self.outline.model().index(min(number, len(self.outline.rows) - 1), 0))
        else:
            self._show_form()

    def _show_form(self) -> None:
        clear(self._middle)
        if self.outline.current is not self._row:
            self._set_aside = {}
        self._row = self.outline.current
        self.form = None
        self.json = None
        if not (selected := self._row):
            return
        editor: QWidget
        if selected.entry is self.document:
            editor = self.json = code_box(tr("The whole case, as JSON"))
            self.json.setPlainText(text_of(self.document).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029"))
            self.json.textChanged.connect(self._on_changed)
        else:
            editor = self.form = EntryForm(selected, self._set_aside)
            self.form.changed.connect(self._on_changed)
            self.form.reshaped.connect(self._reshape)
        self._middle.addWidget(editor)
        position, size = (selected.position, len(selected.among)) if selected.among else (0, 0)
        self.up.setEnabled(position > 0)
        self.down.setEnabled(position < size - 1)
        self.remove.setEnabled(size > 0)

    def _reshape(self) -> None:
        self._show_form()
        if self.form:
            self.form.first.setFocus()

    def _on_changed(self) -> None:
        self._is_changed = True
        if (selected := self._row) and selected.section and (item := self.outline.currentItem()):
            item.setText(0, one_line(selected.section.name_of(selected.entry), 200) or "…")
        self.changed.emit()
