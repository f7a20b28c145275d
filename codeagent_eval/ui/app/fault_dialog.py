"""Shows unexpected errors, with details to copy."""

import platform
from pathlib import Path

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QFontDatabase, QGuiApplication, QTextCursor
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from codeagent_eval import __version__
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Icon, column, label, row
from codeagent_eval.ui.widgets.theme import XL, L, M, S, Theme

_SIZE = 680, 460
_MAX_SHOWN = 5


class FaultDialog(QDialog):
    def __init__(self, parent: QWidget | None, theme: Theme, log: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Unexpected error"))
        self.setModal(True)  # or another dialog that is open would block this one
        self._count = 0
        self.title = label(role="title")
        introduction = tr(
            "CodeAgent Eval is still running, but what it was doing may not have finished. If you report this, "
            "include the details. Secrets are masked in them, but they may quote a session."
        )
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName(tr("Details"))
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextBrowserInteraction | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        system = f"{platform.system()} {platform.release()}"
        self.details.setPlainText(
            f"CodeAgent Eval {__version__}, Python {platform.python_version()}, Qt {qVersion()}, {system}"
        )
        folder = Button(tr("Show the log's folder"), "link")
        folder.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log.parent)))
        self.copy = Button(tr("Copy details"), "", theme, "copy")
        self.dismiss = Button(tr("Continue"), "primary")
        self.copy.clicked.connect(self._copy)
        self.dismiss.clicked.connect(self.accept)
        self.dismiss.setDefault(True)
        self.setLayout(
            column(
                row(Icon(theme, "octagon-alert", "red", 22), self.title, None, spacing=M),
                label(introduction, "muted", wrap=True),
                column(self.details, ElidedLabel(tr("Log: {path}", path=abbreviate(log)), "caption"), spacing=S),
                row(folder, None, self.copy, self.dismiss),
                spacing=L,
                margins=XL,
            )
        )
        self.resize(*_SIZE)
        self.dismiss.setFocus()

    def add(self, details: str) -> None:
        self._count += 1
        self.title.setText(trn("Something unexpected went wrong", "{n} unexpected things went wrong", self._count))
        if self._count <= _MAX_SHOWN:
            self.details.appendPlainText(f"\n{details}")
            self.details.moveCursor(QTextCursor.MoveOperation.End)  # a traceback ends with its cause
            self.copy.setText(f" {tr('Copy details')}")

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())
        self.copy.setMinimumWidth(self.copy.width())
        self.copy.setText(f" {tr('Copied')}")
