"""Holds the Monitor's filters and views, and keeps them up to date with the library."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from codeagent_eval.core.model.alerts import AlertRaised
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.monitor.selection import Choices, Selection
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.ui.monitor.budgets import BudgetsView
from codeagent_eval.ui.monitor.context import MonitorContext
from codeagent_eval.ui.monitor.errors import ErrorsView
from codeagent_eval.ui.monitor.filters import MonitorFilters
from codeagent_eval.ui.monitor.live import LiveView
from codeagent_eval.ui.monitor.quality import QualityView
from codeagent_eval.ui.monitor.spend import SpendView
from codeagent_eval.ui.monitor.tools import ToolsView
from codeagent_eval.ui.monitor.view import MonitorView
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.page_header import PageHeader
from codeagent_eval.ui.widgets.theme import XL

VIEWS: dict[str, Callable[[MonitorContext], MonitorView[Any]]] = {
    "spend": SpendView,
    "quality": QualityView,
    "tools": ToolsView,
    "errors": ErrorsView,
    "live": LiveView,
    "budgets": BudgetsView,
}
_CLOCK_MS = 30_000  # days end, and sessions go silent, with no change to the library
_COOLDOWN_FACTOR = 2
_PAINT_MS = 5  # lets a report paint before the loading of the other views' tables competes with it


class MonitorBoard(QWidget):
    """Computes the current view's report in a worker whenever the filters or the library change."""

    answered = Signal()

    def __init__(self, shell: Shell, header: PageHeader) -> None:
        super().__init__()
        self._session_state = shell.session_state
        self._workers = shell.workers
        self._commands = shell.commands
        self._monitor = Monitor(shell.session_state.sessions)
        self._is_stale = True
        self._is_reloading = False
        self._settings = shell.session_state.app.settings
        self._on_notice: Callable[[], object] = self.ask
        self.views: dict[str, MonitorView[Any]] = {}
        self._header = header
        self.tabs = header.tabs
        self.filters = MonitorFilters()
        self.notice = Placeholder(shell.theme)
        self._stack = QStackedWidget()
        self._context = MonitorContext(shell, self.filters.describe)
        self._placeholder_page = Frame("", column(self.notice, margins=XL))
        self._stack.addWidget(self._placeholder_page)
        header.add_control(self.filters)
        self.setLayout(column(self._stack))
        self._show_placeholder("chart-column", tr("Adding up your sessions…"), "")
        self._clock = QTimer(self, interval=_CLOCK_MS)
        self._cooldown = QTimer(self, singleShot=True)

        self._clock.timeout.connect(self.ask)
        self._cooldown.timeout.connect(self._reload_if_stale)
        self.tabs.currentChanged.connect(self.ask)
        self.filters.changed.connect(self.ask)
        self.notice.action.clicked.connect(lambda: self._on_notice())
        self._session_state.list_changed.connect(self._on_library_changed)
        self._session_state.scanner.changed.connect(self._follow_settings)
        shell.workers.published.connect(self._on_event)

    @property
    def view(self) -> MonitorView[Any]:
        key = self._header.current
        if key not in self.views:
            self.views[key] = VIEWS[key](self._context)
            self.views[key].changed.connect(self.ask)
            self._stack.addWidget(self.views[key])
        return self.views[key]

    def show_view(self, key: str) -> None:
        self._header.show_tab(key)

    def rank_projects(self) -> None:
        self.show_view("spend")
        assert isinstance(self.view, SpendView)
        self.view.rank_projects()

    def prepare(self) -> None:
        """Makes the first view and loads its totals, while the page is still hidden."""
        self.view.ensurePolished()
        monitor = self._monitor
        stored = self._session_state.listing.stored
        # A failure is shown when the page opens, and meets it again.
        self._workers.run(lambda _: monitor.catch_up(stored), lambda _: None, lambda _: None)

    def ask(self) -> None:
        """Requests a new report for the current view. The old one stays on screen until it arrives."""
        if not self.isVisible():
            return
        monitor = self._monitor
        view = self.view
        selection = self.filters.selection
        question = view.question(monitor)
        self.filters.setEnabled(view.is_filtered)
        stored = self._session_state.listing.stored if self._is_stale else None

        def answer(_: CancelToken) -> tuple[Any, Choices]:
            if stored:
                monitor.catch_up(stored)
            return monitor.ask(selection, question)

        self._workers.run(answer, lambda found: self._show(view, selection, *found), self._on_failed, key="monitor")

    def showEvent(self, event: QShowEvent) -> None:
        self._clock.start()
        self.ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()

    def _follow_settings(self) -> None:
        """Requests a new report if the settings have changed. Saving them starts a scan, whose signal calls this."""
        if self._settings is not self._session_state.app.settings:
            self._settings = self._session_state.app.settings
            self.ask()

    def _on_event(self, event: object) -> None:
        if isinstance(event, AlertRaised):
            self.ask()

    def _on_library_changed(self) -> None:
        if self._session_state.sessions is not self._monitor.sessions:
            self._workers.cancel("monitor")
            self._monitor = Monitor(self._session_state.sessions)
            self._show_placeholder("chart-column", tr("Adding up your sessions…"), "")
            self.filters.start_over()
            self.ask()
        self._is_stale = True
        self._reload_if_stale()

    def _reload_if_stale(self) -> None:
        if not (self._is_stale and self.isVisible()) or self._is_reloading or self._cooldown.isActive():
            return
        self._is_stale = False
        self._is_reloading = True
        started = time.monotonic()
        monitor = self._monitor
        stored = self._session_state.listing.stored

        def finish(_: None) -> None:
            # The pause keeps a busy agent and a large library from using a whole core.
            self._is_reloading = False
            self._cooldown.start(round((time.monotonic() - started) * 1000 * _COOLDOWN_FACTOR))
            self.ask()

        def fail(error: str) -> None:
            self._is_stale = True
            self._is_reloading = False
            self._on_failed(error)

        self._workers.run(lambda _: monitor.reload(stored), finish, fail)

    def _show(self, view: MonitorView[Any], selection: Selection, report: Any, choices: Choices) -> None:
        self.filters.offer(choices)
        self.filters.count_older(self._session_state.listing.sessions)
        if selection != self.filters.selection:
            self.ask()
            return
        if view.is_filtered and not choices.agents:
            text = tr("Totals appear here once a coding agent has left a session on this machine.")
            self._show_placeholder("chart-column", tr("No sessions yet"), text, tr("Try the demo"), self._show_demo)
        elif not view.is_empty(report):
            view.show_report(report, selection)
            self._stack.setCurrentWidget(view)
            view.on_shown()
        elif narrowed := self.filters.describe(True):
            self._show_placeholder(
                "list-filter", tr("Nothing matches"), narrowed, tr("Show everything"), self.filters.clear
            )
        else:
            self._show_placeholder("chart-column", tr("Nothing to show"), tr("These sessions' logs do not record it."))
        self.answered.emit()
        QTimer.singleShot(_PAINT_MS, self, self._reload_if_stale)

    def _show_demo(self) -> None:
        self._commands.run("demo")

    def _on_failed(self, error: str) -> None:
        self._show_placeholder("circle-alert", tr("The totals could not be computed"), error, tr("Try again"), self.ask)

    def _show_placeholder(
        self, icon: str, title: str, text: str, action: str = "", run: Callable[[], object] = str
    ) -> None:
        self._on_notice = run
        self.notice.show_message(icon, title, text, action)
        self._stack.setCurrentWidget(self._placeholder_page)
