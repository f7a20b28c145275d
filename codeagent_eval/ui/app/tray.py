"""Defines the tray icon, with its menu and its notifications."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.widgets.theme import app_icon

NOTIFICATION_MS = 10_000
# Notification servers read markup, and differ on whether they read it escaped.
_NO_MARKUP = str.maketrans("<>&", "‹›＆")


class Tray(QSystemTrayIcon):
    notified = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__(app_icon(), window)
        self._window = window
        self._on_click: Callable[[], object] = window.bring_forward
        self.menu = QMenu(window)
        self.evaluate = window.commands.actions["evaluate-current"]
        self.menu.addAction(self.evaluate)
        self.running: list[QAction] = []
        self._after_running = self.menu.addSeparator()
        self.menu.addAction(tr("Open CodeAgent Eval"), window.bring_forward)
        self.menu.addSeparator()
        self.menu.addAction(window.commands.actions["quit"])
        for action in self.menu.actions():
            action.setShortcutVisibleInContextMenu(False)  # those keys work only in the window
        self.setContextMenu(self.menu)
        self.setToolTip(APP_NAME)
        self.menu.aboutToShow.connect(self._list_running)
        window.session_state.list_changed.connect(self._list_running)
        self._list_running()
        self.activated.connect(self._on_activated)
        self.messageClicked.connect(lambda: self._on_click())

    def notify(self, title: str, text: str, on_click: Callable[[], object]) -> None:
        self._on_click = on_click
        self.showMessage(title.translate(_NO_MARKUP), text.translate(_NO_MARKUP), self.icon(), NOTIFICATION_MS)
        self.notified.emit()

    def _list_running(self) -> None:
        for action in self.running:
            self.menu.removeAction(action)
            action.deleteLater()
        self.running = []
        for summary in self._window.session_state.listing.sessions:
            if not summary.is_running:
                continue
            text = tr(
                "Running in {agent}: {title}",
                agent=agent_name(summary.agent),
                title=one_line(summary.display_title, 40),
            )
            self.running.append(QAction(text.replace("&", "&&"), self.menu))
            self.running[-1].triggered.connect(lambda _=False, summary=summary: self._open(summary))
        self.menu.insertActions(self._after_running, self.running)

    def _open(self, summary: Summary) -> None:
        self._window.shell.open_session(summary)
        self._window.bring_forward()

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self._window.bring_forward()
