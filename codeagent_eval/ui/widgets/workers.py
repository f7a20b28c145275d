"""Runs work on QThreads. It is the only way off the interface thread."""

import importlib
import logging
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QDeadlineTimer, QObject, QThread, Signal, Slot

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.ui.widgets.class_table import grow_class_table

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Worker(QThread):
    def __init__(
        self, work: Callable[[CancelToken], Any], done: Callable[[Any], object], failed: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.token = CancelToken()
        self._work = work
        self._done = done
        self._failed = failed
        self._value: Any = None
        self._error: str | None = None

    def run(self) -> None:
        try:
            self._value = self._work(self.token)
        except Cancelled:
            self.token.cancel()
        except AppError as error:
            self._error = str(error)
        except Exception as error:
            if not self.token.cancelled:
                log.exception("A background operation failed")
            self._error = tr("Something unexpected went wrong: {error}", error=excerpt(repr(error), 300))

    def deliver(self) -> None:
        if self.token.cancelled:
            return
        if self._error is None:
            self._done(self._value)
        else:
            self._failed(self._error)


class Workers(QObject):
    """Runs each piece of work on a thread of its own, and delivers its result on the interface thread."""

    failed = Signal(str)
    """It carries an error for which the caller gave no `failed`."""
    published = Signal(object)
    """It carries each event of the bus, on the interface thread."""

    def __init__(self, bus: EventBus) -> None:
        super().__init__()
        self._running: dict[_Worker, str | None] = {}
        self._bus = bus
        self._closed = False
        self._unsubscribe = bus.subscribe_all(self.published.emit)

    def run(
        self,
        work: Callable[[CancelToken], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
        *,
        key: str | None = None,
    ) -> None:
        """Runs `work`, which must touch no widget, on a thread, and then calls `done` or `failed` on this one.

        New work cancels any with the same `key`. Cancelled work calls neither.
        """
        if self._closed:
            return
        if key:
            self.cancel(key)
        name = _name_of(work)

        def traced(cancel: CancelToken) -> T:
            with operation(self._bus, name, routine=True):
                return work(cancel)

        worker = _Worker(traced, done, failed or self.failed.emit)
        self._running[worker] = key
        worker.finished.connect(self._finish)
        worker.start()

    def load(self, modules: Iterable[str], then: Callable[[], object], *, key: str | None = None) -> None:
        """Imports some of our modules on a thread, since that would stall the window, and then calls `then`."""

        def work(_: CancelToken) -> None:
            for name in modules:
                importlib.import_module(f"codeagent_eval.{name}")

        grow_class_table()
        self.run(work, lambda _: then(), key=key)

    def cancel(self, key: str) -> None:
        for worker, worker_key in self._running.items():
            if worker_key == key:
                worker.token.cancel()

    @property
    def is_idle(self) -> bool:
        return not self._running

    def close(self) -> None:
        self._closed = True
        self._unsubscribe()
        for worker in self._running:
            worker.token.cancel()

    def wait(self, milliseconds: int) -> bool:
        """Waits for every thread. Returns `False` if one is still blocked, as by a keyring's prompt."""
        deadline = QDeadlineTimer(milliseconds)
        return all(worker.wait(deadline) for worker in self._running)

    @Slot()
    def _finish(self) -> None:
        worker = self.sender()
        assert isinstance(worker, _Worker)
        worker.wait()
        del self._running[worker]
        worker.deliver()


def _name_of(work: object) -> str:
    """Returns a name for the log: the method that started the work, such as `SessionState.reload_view`."""
    return str(getattr(work, "__qualname__", "work")).partition(".<locals>")[0]
