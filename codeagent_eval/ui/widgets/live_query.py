"""Repeats a widget's query as its data changes, without keeping a core busy."""

import time
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.ui.widgets.workers import Workers

T = TypeVar("T")
_REST_FACTOR = 2


class LiveQuery(QObject):
    """Runs one query at a time while its widget is visible. The widget must `restart` it whenever it is shown."""

    def __init__(self, widget: QWidget, workers: Workers, key: str, ask: Callable[[], object]) -> None:
        """`ask` gathers what the query needs, and passes the work to `run`."""
        super().__init__(widget)
        self._widget = widget
        self._workers = workers
        self._key = key
        self._ask = ask
        self._is_running = False
        self._is_stale = False
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._ask_if_stale)

    def restart(self) -> None:
        """Asks at once, because the question has changed. An answer that is on its way is dropped."""
        self._workers.cancel(self._key)
        self._is_running = False
        self._rest.stop()
        self.refresh()

    def refresh(self) -> None:
        """Asks again because the data has changed, but lets a running query finish, and rests after it."""
        self._is_stale = True
        self._ask_if_stale()

    def run(
        self, work: Callable[[CancelToken], T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> None:
        started = time.monotonic()
        self._is_running = True

        def finish(then: Callable[[], object]) -> None:
            self._is_running = False
            self._rest.start(round((time.monotonic() - started) * 1000 * _REST_FACTOR))
            then()

        self._workers.run(
            work,
            lambda answer: finish(lambda: done(answer)),
            lambda error: finish(lambda: failed(error)),
            key=self._key,
        )

    def _ask_if_stale(self) -> None:
        if self._is_stale and self._widget.isVisible() and not (self._is_running or self._rest.isActive()):
            self._is_stale = False
            self._ask()
