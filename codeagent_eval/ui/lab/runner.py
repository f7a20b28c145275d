"""Tracks the Lab's runs for the window, and starts and stops them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.model.events import Event, LabProgress
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.queue import Paused
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.runs import RunProgress, RunState
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import playing, runs
from codeagent_eval.service.lab.playing import PreparedRun
from codeagent_eval.service.lab.sheet import RunSheet, sheet_of
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.workers import Workers

_DEBOUNCE_MS = 250
_POLL_MS = 2000
_TRIALS_PER_MS = 3
_REFOCUS_MS = 150
_COMMANDS_HEIGHT = 200


def _commands_box(commands: str) -> QWidget:
    """Returns a scrolling box of commands. A label would cut off a long word, and so hide a command's end."""
    box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    box.setObjectName("code")
    box.setAccessibleName(tr("The cases' commands"))
    box.setFont(code_font())
    box.setPlainText(commands)
    box.setFixedHeight(_COMMANDS_HEIGHT)
    box.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    return box


def confirm_unconfined(parent: QWidget, then: Callable[[], object]) -> None:
    warning = tr("The code can then read, change and send anything that you can. Go on only if you trust it.")
    dialog = MessageDialog(parent, tr("Run without a sandbox?"), [warning], tr("Run unconfined"))
    dialog.accepted.connect(then)
    dialog.open()


class LabRuns(QObject):
    """Holds the list of runs and the one that is open, and plays runs on workers. Views redraw on `changed`."""

    changed = Signal()
    """It is emitted when the list of runs or the open run has changed."""
    case_saved = Signal(object, bool)
    """It carries the case's path, and whether the case is to be run."""

    def __init__(self, page: QWidget, app: App, workers: Workers, theme: Theme, toast: Toast) -> None:
        super().__init__(page)
        self._page = page
        self._app = app
        self._workers = workers
        self._theme = theme
        self._toast = toast
        self.progresses: list[RunProgress] | None = None
        self.open_id: str | None = None
        self.sheet: RunSheet | None = None
        self._playing: dict[str, CancelToken] = {}
        self._is_loading = self._is_stale = False
        self._reload_timer = QTimer(self, singleShot=True)
        self._reload_timer.timeout.connect(self.reload)
        workers.published.connect(self._on_event)

    def plays(self, run_id: str) -> bool:
        """Returns whether this window, and not another process, is playing the run."""
        return run_id in self._playing

    def open(self, run_id: str | None) -> None:
        if run_id != self.open_id:
            self.open_id = run_id
            self.sheet = None
            self.changed.emit()
        self.reload()

    def reload(self) -> None:
        if self._is_loading:
            self._is_stale = True
            return
        self._is_loading = True
        self._is_stale = False
        wanted = self.open_id

        def load(_: CancelToken) -> tuple[list[RunProgress], RunSheet | None]:
            listed = runs.list_runs(self._app)
            if wanted and any(progress.run.id == wanted for progress in listed):
                return listed, sheet_of(runs.records(self._app, wanted).results())
            return listed, None

        def show(loaded: tuple[list[RunProgress], RunSheet | None]) -> None:
            self._is_loading = False
            if wanted == self.open_id:
                self.progresses, self.sheet = loaded
                self.open_id = wanted if self.sheet else None
                self.changed.emit()
            if self._is_stale:
                self.reload()
            elif self._page.isVisible() and any(progress.state is RunState.RUNNING for progress in loaded[0]):
                self._reload_timer.start(_POLL_MS)  # another process sends no events

        def fail(message: str) -> None:
            self._is_loading = False
            self._toast.warn(message)

        self._workers.run(load, show, fail)

    def begin(self, prepared: PreparedRun, parent: QWidget, then: Callable[[], object] = lambda: None) -> None:
        """Plays a run, after asking if text would be sent or code would run unconfined. A yes also calls `then`."""

        def play() -> None:
            then()
            self._play(prepared)
            # Two dialogs may have closed at once, and a window manager then gives the focus to neither's parent.
            QTimer.singleShot(_REFOCUS_MS, self._page, self._refocus)

        def ask_to_send() -> None:
            if not prepared.calls_models:
                play()
                return
            introduction = tr(vocabulary_of(prepared.run).sent)
            dialog = ConsentDialog(parent, self._theme, prepared.plan, tr("Start this run?"), introduction)
            dialog.accepted.connect(play)
            dialog.open()

        if prepared.starts_agent:
            warning, commands = prepared.agent_warning()
            dialog = MessageDialog(parent, tr("Start your agent, unconfined?"), warning, tr("Start it"))
            if commands:
                dialog.add_below_text(_commands_box(commands))
            dialog.confirm.setDefault(False)
            dialog.accepted.connect(play)
            dialog.open()
        elif prepared.runs_code_unconfined:
            confirm_unconfined(parent, ask_to_send)
        else:
            ask_to_send()

    def _refocus(self) -> None:
        if self._page.isVisible() and QApplication.activeWindow() is None:
            self._page.activateWindow()

    def resume(self, run_id: str, *, retry: bool = False, **changes: float | None) -> None:
        self._workers.run(
            lambda _: playing.prepare_rest(self._app, run_id, retry=retry, **changes),
            lambda prepared: self.begin(prepared, self._page),
            key="lab resume",
        )

    def pause(self, run_id: str) -> None:
        if stop := self._playing.get(run_id):
            stop.cancel()

    def cancel(self, run_id: str) -> None:
        self.pause(run_id)
        self._workers.run(lambda _: runs.records(self._app, run_id).cancel(), lambda _: self.reload())

    def delete(self, run_id: str) -> None:
        self._workers.run(lambda _: runs.delete(self._app, runs.records(self._app, run_id)), lambda _: self.reload())

    def _play(self, prepared: PreparedRun) -> None:
        run_id = prepared.run.id
        if run_id in self._playing:
            return
        stop = self._playing[run_id] = CancelToken()

        def ended(is_finished: bool, error: str = "") -> None:
            del self._playing[run_id]
            self.reload()
            if error:
                self._toast.warn(error)
            elif is_finished and not (self._page.isVisible() and self.open_id == run_id):
                self._toast.inform(tr("The Lab has finished {name}.", name=prepared.run.name))

        def play(closing: CancelToken) -> bool:
            closing.pass_on_to(stop)
            with suppress(Cancelled, Paused):  # the run itself says why it paused
                playing.play(self._app, prepared, stop)
                return True
            return False

        def started(_: object) -> None:
            self.open(run_id)
            self._workers.run(play, ended, partial(ended, False))

        self._workers.run(lambda _: playing.start(self._app, prepared), started, partial(ended, False))

    def _on_event(self, event: Event) -> None:
        if isinstance(event, LabProgress) and self._page.isVisible():
            wait = max(_DEBOUNCE_MS, event.total // _TRIALS_PER_MS)  # adding up a large run again slows the run itself
            if not 0 <= self._reload_timer.remainingTime() <= wait:
                self._reload_timer.start(wait)
