"""Looks for alerts after each scan, and shows them one after another, in the tray or else in the window."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.alerts import Alert, AlertKind, AlertRaised
from codeagent_eval.core.model.events import Event, ScanFinished
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.ui.app.tray import NOTIFICATION_MS, Tray
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.service.alerting import Alerter

_MAX_SHOWN_SEPARATELY = 5


class _Message(NamedTuple):
    title: str
    text: str
    on_click: Callable[[], object]


class Alerts(QObject):
    """Checks for alerts after each scan, and shows them one at a time, with critical ones first."""

    def __init__(self, window: MainWindow, workers: Workers, tray: Tray | None) -> None:
        super().__init__(window)
        self._window = window
        self._workers = workers
        self._tray = tray
        self._alerter: Alerter | None = None
        self._launched_at = now_ms()
        self._is_checking = False
        self._scans: list[ScanFinished] = []
        self._waiting: deque[Alert] = deque()
        self._showing: list[Alert] = []
        self.display_timer = QTimer(self, singleShot=True)
        """It runs while a message is on the screen."""
        self.display_timer.timeout.connect(self._show_next)
        self._look_again_timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._look_again_timer.timeout.connect(window.session_state.scanner.scan_if_idle)
        workers.published.connect(self._on_event)
        if tray:
            tray.notified.connect(self._on_notification_replaced)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, ScanFinished) and event.is_everyday:
            self._scans.append(event)
            self._check()
        elif isinstance(event, AlertRaised):
            alerts = [*self._waiting, event.alert]
            self._waiting = deque(sorted(alerts, key=lambda alert: alert.kind is not AlertKind.CRITICAL))
            if not self.display_timer.isActive():
                self.display_timer.start(0)

    def _check(self) -> None:
        """Starts a check unless one is running. Checks are never cancelled: a claimed alert must be shown."""
        if self._is_checking or not self._scans:
            return
        is_partial = all(scan.is_partial for scan in self._scans)
        app = self._window.session_state.app
        self._is_checking = True
        self._scans = []

        def check(cancel: CancelToken) -> None:
            from codeagent_eval.service.alerting import Alerter  # off the interface thread

            self._alerter = self._alerter or Alerter(app, self._launched_at)
            self._alerter.check(cancel, is_partial)

        self._workers.run(check, self._on_checked, self._on_checked)

    def _on_checked(self, error: str | None) -> None:
        self._is_checking = False
        if error:
            self._window.toast.warn(error)
        if self._alerter and (due_at := self._alerter.look_again_at):
            self._look_again_timer.start(max(0, due_at - now_ms()))
        self._check()

    def _show_next(self) -> None:
        self._showing = []
        if not self._window.session_state.app.settings.alerts:
            self._waiting.clear()
        self._waiting = deque(alert for alert in self._waiting if not self._is_answered(alert))
        if not self._waiting:
            return
        self.display_timer.start(NOTIFICATION_MS)
        tray = self._tray if QSystemTrayIcon.isSystemTrayAvailable() and QSystemTrayIcon.supportsMessages() else None
        if tray is None and (self._window.isMinimized() or not self._window.isVisible()):
            QApplication.alert(self._window)
            return
        count = len(self._waiting) if len(self._waiting) > _MAX_SHOWN_SEPARATELY else 1
        alerts = [self._waiting.popleft() for _ in range(count)]
        message = self._message(alerts)
        if tray:
            tray.notify(message.title, message.text, lambda: self._on_clicked(message))
        else:
            text = tr("{title}. {text}", title=message.title, text=message.text)
            self._window.toast.warn(text, lambda: self._on_clicked(message))
        self._showing = alerts

    def _is_answered(self, alert: Alert) -> bool:
        """Tells whether the alert is about a wait that has ended while the alert was queued."""
        if alert.kind is not AlertKind.WAITING:
            return False
        rows = (row for row in self._window.session_state.listing.sessions if row.id == alert.session_id)
        # The list may still be older than the alert, so a row that is not waiting proves nothing by itself.
        return any(not row.is_waiting and (row.updated_at or 0) > alert.timestamp for row in rows)

    def _message(self, alerts: list[Alert]) -> _Message:
        if len(alerts) == 1:
            return _Message(alerts[0].title, alerts[0].text, lambda: self._open(alerts[0]))
        named = "; ".join(alert.title for alert in alerts[:2])
        return _Message(tr("{n} alerts", n=len(alerts)), tr("{named}; and more.", named=named), self._open_monitor)

    def _on_notification_replaced(self) -> None:
        """Queues the current alert again when another notification has replaced it in the tray."""
        if self._showing:
            self._waiting.extendleft(reversed(self._showing))
            self._showing = []
            self.display_timer.start(NOTIFICATION_MS)

    def _on_clicked(self, message: _Message) -> None:
        if self._window.toast.message.text().startswith(message.title):
            self._window.toast.hide()
        self._showing = []
        self.display_timer.start(0)
        message.on_click()

    def _open(self, alert: Alert) -> None:
        if alert.session_id is None:
            self._open_monitor("budgets" if alert.kind is AlertKind.BUDGET else "errors")
            return
        self._show_everyday()
        sessions = Sessions(self._window.session_state.app, Scope())
        self._workers.run(
            lambda _: sessions.find(alert.session_id),
            lambda summary: self._window.shell.open_session(summary, alert.finding),
            key="open alert",
        )

    def _open_monitor(self, view: str = "budgets") -> None:
        """Opens a view of the Monitor. The default is Budgets, which also lists the alerts."""
        self._show_everyday()
        self._window.commands.run(f"monitor-{view}")
        self._window.monitor.show_the_present()

    def _show_everyday(self) -> None:
        self._window.commands.run("everyday")
        self._window.bring_forward()
