"""Tells the user once about each unexpected error, whichever thread it happened on."""

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.logs.faults import fault_of
from codeagent_eval.ui.widgets.theme import Theme

if TYPE_CHECKING:
    from codeagent_eval.ui.app.fault_dialog import FaultDialog

_QUIET_SECONDS = 600
"""A fault is shown again only after it has not occurred for this long."""


class _Listener(logging.Handler):
    """Watches the log, which every unexpected error reaches through its handler or the hooks in `core.logs`."""

    def __init__(self, faults: "Faults") -> None:
        super().__init__(logging.ERROR)
        self._faults = faults
        self._last_seen: dict[object, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        is_ours = record.name == "root" or record.name.startswith("codeagent_eval")  # libraries log what they handled
        if not (is_ours and record.exc_info and record.exc_info[1]):
            return
        fault = fault_of(record)
        now = time.monotonic()
        last = self._last_seen.get(fault)
        self._last_seen[fault] = now
        if last is None or now - last >= _QUIET_SECONDS:
            from codeagent_eval.core.logs.report import report

            self._faults.happened.emit(report(record.exc_info[1]))


class Faults(QObject):
    """Opens a `FaultDialog` for each unexpected error that is logged, until `close` is called."""

    happened = Signal(str)

    def __init__(self, window: QWidget, theme: Theme, log: Path) -> None:
        super().__init__()
        self._window = window
        self._theme = theme
        self._log = log
        self._dialog: FaultDialog | None = None
        # This is queued even on this thread, where the error may come in the middle of a paint.
        self.happened.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._listener = _Listener(self)
        logging.getLogger().addHandler(self._listener)

    def close(self) -> None:
        logging.getLogger().removeHandler(self._listener)

    def _show(self, details: str) -> None:
        from codeagent_eval.ui.app.fault_dialog import FaultDialog

        if self._dialog is None:
            self._dialog = FaultDialog(self._window if self._window.isVisible() else None, self._theme, self._log)
            self._dialog.finished.connect(self._on_closed)
        self._dialog.add(details)
        self._dialog.show()

    def _on_closed(self) -> None:
        if self._dialog:
            self._dialog.deleteLater()
        self._dialog = None
