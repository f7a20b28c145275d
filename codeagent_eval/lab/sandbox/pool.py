"""Lends sandboxes, so many at a time, and keeps those that come back as good as new."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import Backend, ReusableSandbox, Sandbox, SandboxError, SandboxState


class Sandboxes:
    def __init__(self, backend: Backend, at_once: int) -> None:
        self.backend = backend
        self._places = threading.Semaphore(max(1, at_once))
        self._lock = threading.Lock()
        self._idle: list[ReusableSandbox] = []
        self._all: set[ReusableSandbox] = set()
        self._closed = False

    @contextmanager
    def lease(self, cancel: CancelToken) -> Iterator[Sandbox]:
        """An empty sandbox. Waits for one while `at_once` are out."""
        self._check(cancel)
        while not self._places.acquire(timeout=0.02):
            self._check(cancel)
        try:
            self._check(cancel)
            sandbox = self._kept() or self.backend.create(cancel)
            try:
                with self._lock:
                    self._all.add(sandbox)
                self._check(cancel)
                yield sandbox
            finally:
                self._take_back(sandbox)
        finally:
            self._places.release()

    def close(self) -> None:
        """Destroys every sandbox, also those that are lent, whose programs then raise `SandboxError`."""
        with self._lock:
            self._closed = True
            endings = [threading.Thread(target=sandbox.destroy) for sandbox in self._all]
            self._idle.clear()
            self._all.clear()
        for ending in endings:
            ending.start()
        for ending in endings:
            ending.join()

    def _check(self, cancel: CancelToken) -> None:
        cancel.check()
        if self._closed:
            raise SandboxError(tr("The sandboxes have been closed. Start the run again."))

    def _kept(self) -> ReusableSandbox | None:
        while True:
            with self._lock:
                sandbox = self._idle.pop() if self._idle else None
            if sandbox is None or sandbox.status() is SandboxState.IDLE:
                return sandbox
            self._discard(sandbox)

    def _take_back(self, sandbox: ReusableSandbox) -> None:
        clean = not self._closed and sandbox.reset()
        with self._lock:
            if clean and not self._closed:
                self._idle.append(sandbox)
                return
        self._discard(sandbox)

    def _discard(self, sandbox: ReusableSandbox) -> None:
        sandbox.destroy()
        with self._lock:
            self._all.discard(sandbox)
