"""Ties the window, the tray and the workers into one running app."""

import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSystemTrayIcon

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences, labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.app import App
from codeagent_eval.ui.app.instance import LaunchRequest
from codeagent_eval.ui.app.menus import declare_commands
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.evaluations import RunningEvaluation
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.app.tray import Tray

_QUIT_WAIT_MS = 2000
_TRAY_TRIES = 20
_TRAY_PAUSE_MS = 500


class Desktop(QObject):
    """Owns one running app: its workers, state, window and tray. Call `open` to start it and `close` to end it."""

    quit_requested = Signal()
    reopen_requested = Signal()
    """It is emitted when the language has changed, and every widget must be built again."""

    def __init__(self, app: App, theme: Theme, request: LaunchRequest) -> None:
        super().__init__()
        self._app = app
        self._first_request = request
        self.workers = Workers(app.bus)
        self.session_state = SessionState(app, request.scope, self.workers)
        self.window = MainWindow(self.session_state, self.workers, theme, declare_commands)
        self.tray: Tray | None = None
        self._has_explained_tray = False
        self._has_started = False
        self.window.first_painted.connect(self._start)
        self.window.preferences.reopen_requested.connect(self.reopen_requested)
        self.window.preferences.shortcut.pressed.connect(lambda: self.handle(LaunchRequest(evaluate_current=True)))
        self.window.sessions.built.connect(self._on_built)
        self.window.closed.connect(self._on_closed)
        self.window.quit_requested.connect(self.quit_requested)
        self.window.evaluations.finished.connect(self._on_evaluated)
        self.window.evaluations.failed.connect(self._on_failed)
        if not (request.evaluate_current or request.scope.lab):
            self.window.start_on_overview(may_return=request.scope.is_everyday)

    def open(self) -> None:
        if self._first_request.in_tray:
            self._start()
        else:
            self.window.show()

    def handle(self, request: LaunchRequest) -> None:
        """Acts on a request from a second launch or from the global shortcut."""
        if not request.scope.is_everyday:
            self.window.shell.switch_scope(request.scope)
        if request.evaluate_current:
            self.window.commands.run("evaluate-current")
        if not (request.in_tray or (request.evaluate_current and self.tray)):
            self.window.bring_forward()

    def close(self) -> bool:
        """Stops all work. Returns `False` if a thread is still blocked."""
        self.session_state.scanner.close()
        self.window.preferences.shortcut.release()
        if self.window.isVisible():
            self.window.remember()
        if self.tray:
            self.tray.hide()
        self.window.hide()
        self.workers.close()
        self._app.close()
        return self.workers.wait(_QUIT_WAIT_MS)

    def _start(self) -> None:
        """Begins the work that the first paint can do without."""
        if self._has_started:
            return
        self._has_started = True
        if self._app.head_start:
            self.workers.load(["service.sessions", "ui.sessions.sidebar.session_rows"], self._list_head_start)
        else:
            self._load()

    def _list_head_start(self) -> None:
        """Lists a first launch's newest sessions before all else, since the other threads would slow that down."""
        from codeagent_eval.analysis.registry import finding_kinds

        def prepare(_: CancelToken) -> None:
            finding_kinds()
            self._app.await_head_start()

        self.window.sessions.sidebar.list.prepare_rows()
        self.workers.run(prepare, lambda _: self.session_state.reload_list(then=self._load))

    def _load(self) -> None:
        self.workers.load(["service.search", "ui.sessions.sidebar.session_rows"], self._on_loaded)

    def _on_loaded(self) -> None:
        from codeagent_eval.analysis.registry import finding_kinds  # The first paint does not need it.

        self.session_state.start()
        # The list's rows show findings' titles, and loading those while painting would stall the window.
        self.workers.run(lambda _: finding_kinds(), lambda _: None)
        self.window.sessions.finish_building()
        self.workers.load(["ui.app.alerts", "ui.app.tray"], self._add_tray)
        if self._app.settings_warning:
            self.window.toast.warn(self._app.settings_warning)
        if self._first_request.evaluate_current:
            self.window.commands.run("evaluate-current")

    def _on_built(self) -> None:
        self.window.preferences.shortcut.bind_soon(self._app.settings.global_shortcut)
        if sys.platform == "darwin" and isinstance(application := QGuiApplication.instance(), QGuiApplication):
            application.applicationStateChanged.connect(self._on_application_state)
        if self._first_request == LaunchRequest():
            self.window.return_to_last_page()

    def _on_application_state(self, state: Qt.ApplicationState) -> None:
        """Shows the window after a click on the Dock's icon, which starts no second process."""
        if state == Qt.ApplicationState.ApplicationActive and not self.window.isVisible():
            self.window.bring_forward()

    def _add_tray(self, tries: int = _TRAY_TRIES) -> None:
        from codeagent_eval.ui.app.alerts import Alerts  # not at start-up
        from codeagent_eval.ui.app.tray import Tray

        if QSystemTrayIcon.isSystemTrayAvailable():
            self.tray = Tray(self.window)
            self.tray.show()
        elif self._first_request.in_tray and not self.window.isVisible():
            if tries:  # at login, the desktop's panel may come up after the app
                QTimer.singleShot(_TRAY_PAUSE_MS, self, lambda: self._add_tray(tries - 1))
                return
            self.window.showMinimized()  # or the user would have no way to reach it
        self.alerts = Alerts(self.window, self.workers, self.tray)

    def _on_closed(self) -> None:
        if not (self.tray and QSystemTrayIcon.isSystemTrayAvailable()):
            self.quit_requested.emit()
        elif not self._has_explained_tray:
            self._has_explained_tray = True
            self.tray.notify(APP_NAME, tr("Still running here. Quit from this icon's menu."), self.window.bring_forward)

    def _on_evaluated(self, run: RunningEvaluation, result: Evaluation) -> None:
        def open_result() -> None:
            self.window.shell.show_sessions()
            self.session_state.select(run.summary, result.id)
            self.window.bring_forward()

        title = one_line(run.summary.display_title, 60)
        grade = result_words.overall(result)
        selected = self.session_state.selected
        if self.tray and (run.announce or not self.window.isActiveWindow()):
            method = (
                result.unscored_reason
                or join_sentences(*result_words.fallbacks(result)[:2])
                or result_words.method(result)
            )
            self.tray.notify(f"{grade} · {title}", f"{method}\n{tr('Click to open the result.')}", open_result)
        elif run.announce:
            open_result()
            self.window.toast.inform(labelled(title, grade))
        elif result.tier is Tier.RULES and result.fallbacks and self._app.settings.judge.is_set_up:
            reason = join_sentences(*result_words.fallbacks(result)[:2])
            self.window.toast.warn(reason, lambda: self.window.commands.run("judge"), tr("Judge settings…"))
        elif not selected or selected.id != run.summary.id:
            self.window.toast.inform(labelled(title, grade))

    def _on_failed(self, reason: str, announce: bool) -> None:
        self.window.toast.warn(reason)
        if self.tray and announce:
            self.tray.notify(tr("The evaluation failed"), reason, self.window.bring_forward)
