"""Saves the window's geometry and splitter between runs. The file can safely be deleted."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from codeagent_eval.core.base.private_files import make_private


class WindowState:
    def __init__(self, folder: Path) -> None:
        self._file = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def restore(self, window: QWidget, splitter: QSplitter) -> None:
        """Restores the saved geometry. Qt moves the window back onto a screen if its own has gone."""
        for name, restore in (("geometry", window.restoreGeometry), ("splitter", splitter.restoreState)):
            if isinstance(saved := self._file.value(name), QByteArray):
                restore(saved)

    def choice(self, name: str) -> str:
        return str(self._file.value(name) or "")

    def save(self, window: QWidget, splitter: QSplitter, **choices: str) -> None:
        for name, value in {"geometry": window.saveGeometry(), "splitter": splitter.saveState(), **choices}.items():
            self._file.setValue(name, value)
        self._file.sync()
        make_private(Path(self._file.fileName()))
