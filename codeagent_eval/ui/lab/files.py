"""Asks the user for the Lab's input files."""

from collections.abc import Callable

from PySide6.QtWidgets import QFileDialog, QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.dialogs import ask_for_paths


def ask_for_files(parent: QWidget, title: str, then: Callable[[list[str]], object], *, several: bool = True) -> None:
    mode = QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile
    ask_for_paths(parent, title, then, tr("JSON, JSONL and CSV (*.json *.jsonl *.csv *.tsv *.gz)"), mode)
