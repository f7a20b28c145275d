"""Loads the pages and dialogs while the user is not waiting, so that their first opening is as quick as the second."""

import gc

from PySide6.QtCore import QObject

from codeagent_eval.ui.app.window import MainWindow

LIGHT_MODULES = (
    "ui.shared.palette",
    "ui.sessions.transcript.page",
    "ui.sessions.trace.page",
    "ui.sessions.changes.page",
    "ui.compare.page",
    "ui.settings.dialog",
    "ui.app.shortcut_sheet",
    "ui.app.send_dialog",
)
HEAVY_MODULES = ("ui.monitor.board", "ui.sessions.trace.plots", "ui.lab.board")
"""These bring in NumPy, pyqtgraph and the Lab's engine."""


class Preloader(QObject):
    """Loads the light modules after the first scan, and the heavy ones and the Monitor's totals after all its jobs.

    The heavy ones wait so that their memory is not added to that of the indexing. Nothing is loaded while the window
    stays in the tray.
    """

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._scanner = window.session_state.scanner
        self._workers = window.shell.workers
        self._has_begun_light = False
        self._has_begun_heavy = False
        self._scanner.changed.connect(self._load_what_is_due)
        window.first_painted.connect(self._load_what_is_due)

    def _load_what_is_due(self) -> None:
        if not self._window.isVisible():
            return
        if self._scanner.last and not self._has_begun_light:
            self._has_begun_light = True
            self._workers.load(LIGHT_MODULES, lambda: None)
        if self._scanner.has_looked_for_lessons and not self._has_begun_heavy:
            self._has_begun_heavy = True
            self._workers.load(HEAVY_MODULES, self._prepare_monitor)

    def _prepare_monitor(self) -> None:
        gc.freeze()  # or each garbage collection would go through the new modules' objects
        self._window.monitor.prepare()
