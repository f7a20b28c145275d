"""Asking for the Lab's files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from codeagent_eval.core.i18n import tr


def ask_for_files(parent: QWidget, title: str, then: Callable[[list[str]], object], *, several: bool = True) -> None:
    kinds = f"{tr('JSON, JSONL and CSV')} (*.json *.jsonl *.csv *.tsv *.gz);;{tr('All files')} (*)"
    dialog = QFileDialog(parent, title, str(Path.home()), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.filesSelected.connect(then)
    dialog.open()
