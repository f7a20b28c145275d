"""Where the window was and how it was divided, from one run to the next. The file may be deleted at will."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from codeagent_eval.core.base.private_files import make_private


class WindowState:
    def __init__(self, folder: Path) -> None:
        self._file = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def restore(self, window: QWidget, splitter: QSplitter) -> None:
        """Qt moves a window back onto a screen, should its own have gone."""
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
