"""Defines the tray icon, with its menu and its notifications."""

from collections.abc import Callable
from datetime import date

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPen
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.events import Event, ScanFinished
from codeagent_eval.core.model.summary import Summary, live_sessions
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import live_words
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.widgets.theme import COLORS, app_icon

NOTIFICATION_MS = 10_000
_MOST_LISTED = 10
_CLOCK_MS = 60_000  # Sessions go silent without any event, and a timer does not count the time that a laptop sleeps.
# Notification servers read markup, and differ on whether they read it escaped.
_NO_MARKUP = str.maketrans("<>&", "‹›＆")


class Tray(QSystemTrayIcon):
    """Shows the sessions that are waiting or running, and today's spend. Its icon has a dot while an agent waits."""

    notified = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__(app_icon(), window)
        self._window = window
        self._on_click: Callable[[], object] = window.bring_forward
        self.menu = QMenu(window)
        self.evaluate = window.commands.actions["evaluate-current"]
        self.menu.addAction(self.evaluate)
        self.menu.addSeparator()
        self.running: list[QAction] = []
        self.details: list[QAction] = []
        """Each of these stands under one of `running`, and says what that agent is doing."""
        self._after_running = self.menu.addSeparator()
        self.spend = self.menu.addAction("", self._open_spend)
        self.spend.setVisible(False)
        self.menu.addSeparator()
        self.has_dot = False
        self._live: list[Summary] = []
        self.menu.addAction(tr("Open CodeAgent Eval"), window.bring_forward)
        self.menu.addSeparator()
        self.menu.addAction(window.commands.actions["quit"])
        for action in self.menu.actions():
            action.setShortcutVisibleInContextMenu(False)  # those keys work only in the window
        self.setContextMenu(self.menu)
        self.clock = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self.clock.timeout.connect(self._refresh)
        window.shell.workers.published.connect(self._on_event)
        self.menu.aboutToShow.connect(self._list_running)
        window.session_state.list_changed.connect(self._list_running)
        self._refresh()
        self.activated.connect(self._on_activated)
        self.messageClicked.connect(lambda: self._on_click())

    def notify(self, title: str, text: str, on_click: Callable[[], object]) -> None:
        self._on_click = on_click
        self.showMessage(title.translate(_NO_MARKUP), text.translate(_NO_MARKUP), app_icon(), NOTIFICATION_MS)
        self.notified.emit()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, ScanFinished):
            self._load_spend()

    def _refresh(self) -> None:
        self._list_running()
        if self._window.session_state.scanner.last:  # The first scan has better things to do, and reports its end.
            self._load_spend()
        until_midnight = day_start(date.today(), 1) - now_ms()
        self.clock.start(max(1, min(_CLOCK_MS, until_midnight)))

    def _load_spend(self) -> None:
        sessions = self._window.session_state.sessions
        today = date.today()
        self._window.shell.workers.run(
            lambda _: sessions.spent_on(today), self._show_spend, lambda _: self._show_spend(None), key="tray spend"
        )

    def _show_spend(self, cost: Cost | None) -> None:
        """Shows today's spend, or hides it if the library cannot be read, which the scan reports."""
        self.spend.setText(tr("Spent today: {cost}", cost=cost.text) if cost else "")
        self.spend.setVisible(cost is not None)
        self._show_state()

    def _list_running(self) -> None:
        live = live_sessions(self._window.session_state.listing.sessions)
        if live != self._live:
            self._live = live
            for action in (*self.running, *self.details):
                self.menu.removeAction(action)
                action.deleteLater()
            self.running = []
            self.details = []
            for summary in live[:_MOST_LISTED]:
                self._add_session(summary)
        self._show_state()

    def _add_session(self, summary: Summary) -> None:
        names = {"agent": agent_name(summary.agent), "title": excerpt(summary.display_title, 40)}
        if summary.waiting_for:
            text = tr("Waiting for you in {agent}: {title}", **names)
        else:
            text = tr("Running in {agent}: {title}", **names)
        doing = " · ".join(filter(None, (one_line(live_words.activity(summary), 44), live_words.figures(summary))))
        heading, detail = (QAction(line.replace("&", "&&"), self.menu) for line in (text, f"    {doing}"))
        heading.triggered.connect(lambda: self._open(summary))
        detail.setEnabled(False)
        self.running.append(heading)
        self.details.append(detail)
        self.menu.insertActions(self._after_running, [heading, detail])

    def _show_state(self) -> None:
        waiting = sum(summary.waiting_for is not None for summary in self._live)
        counts = live_words.counts(waiting, len(self._live) - waiting) if self._live else ""
        self.setToolTip("\n".join(filter(None, (APP_NAME, counts, self.spend.text()))))
        if self.has_dot != bool(waiting):
            self.has_dot = bool(waiting)
            self.setIcon(_dotted_icon() if waiting else app_icon())

    def _open_spend(self) -> None:
        self._window.commands.run("monitor-spend")
        self._window.monitor.show_the_present()
        self._window.bring_forward()

    def _open(self, summary: Summary) -> None:
        self._window.shell.open_session(summary)
        self._window.bring_forward()

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self._window.bring_forward()


def _dotted_icon() -> QIcon:
    """Returns the app's icon with a dot in its corner. A white ring sets the dot off from any panel."""
    pixmap = app_icon().pixmap(64, 64)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("white"), 4))
        painter.setBrush(QColor(COLORS["red_fill"][0]))
        painter.drawEllipse(QRectF(32, 2, 30, 30))
    return QIcon(pixmap)
