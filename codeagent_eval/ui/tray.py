"""The tray icon: its menu and its notifications."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line
from codeagent_eval.ui.theme import app_icon
from codeagent_eval.ui.window import MainWindow

_NOTIFICATION_MS, _TITLE_LENGTH = 10_000, 40
# Notification servers read markup, and differ on whether they read it escaped.
_NO_MARKUP = str.maketrans("<>&", "‹›＆")


class Tray(QSystemTrayIcon):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(app_icon(), window)
        self._window = window
        self._on_click: Callable[[], object] = window.bring_forward
        self.menu = QMenu(window)
        self.evaluate = self.menu.addAction("", lambda: window.commands.run("evaluate-current"))
        self.menu.addAction(tr("Open CodeAgent Eval"), window.bring_forward)
        self.menu.addSeparator()
        self.menu.addAction(window.commands.commands["quit"].title, lambda: window.commands.run("quit"))
        self.setContextMenu(self.menu)
        self.setToolTip("CodeAgent Eval")
        self.menu.aboutToShow.connect(window.workspace.refresh)
        self.activated.connect(self._on_activated)
        self.messageClicked.connect(lambda: self._on_click())
        window.workspace.list_changed.connect(self._name_current)
        self._name_current()

    def notify(self, title: str, text: str, on_click: Callable[[], object]) -> None:
        self._on_click = on_click
        self.showMessage(title.translate(_NO_MARKUP), text.translate(_NO_MARKUP), self.icon(), _NOTIFICATION_MS)

    def _name_current(self) -> None:
        current = self._window.workspace.overview.current
        title = self._window.commands.commands["evaluate-current"].title
        name = one_line(current.display_title, _TITLE_LENGTH).replace("&", "&&") if current else tr("none found")
        self.evaluate.setText(f"{title}: {name}")
        self.evaluate.setEnabled(current is not None)

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self._window.bring_forward()
