"""Defines dialogs that return at once, and answer through signals."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QScrollArea, QWidget

from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.ui.widgets.basics import Button, Frame, column, label, row
from codeagent_eval.ui.widgets.theme import XL, L, M

_WIDTH = 480
_MAX_TEXT_HEIGHT = 320


class MessageDialog(QDialog):
    """Shows a message. With `confirm`, it asks a question and is accepted on a yes.

    The confirming button is styled as dangerous unless `is_safe` is set.
    """

    def __init__(
        self, parent: QWidget | None, title: str, paragraphs: list[str], confirm: str = "", is_safe: bool = False
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = label("\n\n".join(paragraphs), wrap=True)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setAccessibleName(title)
        self.setAccessibleDescription(self.text.text())
        scroller.setWidget(Frame("page", column(self.text)))
        height = self.text.heightForWidth(_WIDTH - M) + M
        scroller.setFixedSize(_WIDTH, min(_MAX_TEXT_HEIGHT, height))
        scroller.setFocusPolicy(Qt.FocusPolicy.TabFocus if height > _MAX_TEXT_HEIGHT else Qt.FocusPolicy.NoFocus)
        self.dismiss = dismiss = Button(tr("Cancel") if confirm else tr("Close"))
        dismiss.clicked.connect(self.reject)
        buttons = row(None, dismiss)
        self.confirm = Button(confirm, "primary" if is_safe else "danger")
        self.confirm.clicked.connect(self.accept)
        if confirm:
            buttons.addWidget(self.confirm)
        (self.confirm if confirm else dismiss).setDefault(True)
        self._column = column(label(title, "title"), scroller, buttons, spacing=L, margins=XL)
        self.setLayout(self._column)

    def add_below_text(self, widget: QWidget) -> None:
        self._column.insertWidget(self._column.count() - 1, widget)


class NoteDialog(QDialog):
    """Asks for an optional line of text, and emits it with `saved`."""

    saved = Signal(str)

    def __init__(self, parent: QWidget, title: str, text: str, note: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.note = QLineEdit(note, placeholderText=tr("A note on why (optional)"))
        self.note.setAccessibleName(tr_in("a remark that the user types", "Note"))
        cancel = Button(tr("Cancel"))
        self.save = Button(tr("Save"), "primary")
        self.save.setDefault(True)
        self._buttons = row(None, cancel, self.save)
        lines = (label(title, "title"), label(text, "muted", wrap=True), self.note, self._buttons)
        self.setLayout(column(*lines, spacing=L, margins=XL))
        self.setFixedSize(_WIDTH, self.heightForWidth(_WIDTH))
        cancel.clicked.connect(self.reject)
        self.save.clicked.connect(self.accept)
        self.accepted.connect(lambda: self.saved.emit(self.note.text().strip()))

    def offer(self, title: str, run: Callable[[], object]) -> None:
        """Adds a button that calls `run` and closes the dialog without saving."""
        button = Button(title)
        button.clicked.connect(lambda: run())
        button.clicked.connect(self.reject)
        self._buttons.insertWidget(0, button)


def choose_sources(parent: QWidget, chosen: Callable[[list[str]], object], *, folder: bool) -> None:
    title = tr("Open a folder of logs") if folder else tr("Open sessions")
    mode = QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFiles
    ask_for_paths(parent, title, chosen, "" if folder else tr("Sessions (*.db *.json *.jsonl *.zst)"), mode)


def ask_for_paths(
    parent: QWidget,
    title: str,
    chosen: Callable[[list[str]], object],
    kinds: str = "",
    mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFiles,
) -> None:
    """Opens a file dialog and calls `chosen` with the paths. `kinds` is a name filter in Qt's format."""
    dialog = QFileDialog(parent, title, str(Path.home()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)  # agents keep their files in dot folders
    if kinds:
        dialog.setNameFilters([kinds, tr("All files (*)")])
    dialog.filesSelected.connect(chosen)
    dialog.open()
