"""Lends a limited number of sandboxes at a time, and reuses those that can be fully reset."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import (
    NO_MOUNTS,
    Backend,
    Mounts,
    ReusableSandbox,
    Sandbox,
    SandboxError,
    SandboxState,
)


class Sandboxes:
    """Is a pool of one backend's sandboxes. Borrow one with `lease`, and call `close` at the end."""

    def __init__(self, backend: Backend, at_once: int) -> None:
        self.backend = backend
        self._slots = threading.Semaphore(max(1, at_once))
        self._lock = threading.Lock()
        self._idle: list[ReusableSandbox] = []
        self._all: set[ReusableSandbox] = set()
        self._closed = False

    @contextmanager
    def lease(self, cancel: CancelToken, mounts: Mounts = NO_MOUNTS) -> Iterator[Sandbox]:
        """Lends an empty sandbox, and waits for one while `at_once` are in use. One with `mounts` is never reused."""
        self._check(cancel)
        while not self._slots.acquire(timeout=0.02):
            self._check(cancel)
        try:
            self._check(cancel)
            is_plain = mounts == NO_MOUNTS
            sandbox = (self._take_idle() if is_plain else None) or self.backend.create(cancel, mounts)
            try:
                with self._lock:
                    self._all.add(sandbox)
                self._check(cancel)
                yield sandbox
            finally:
                self._take_back(sandbox, may_reuse=is_plain)
        finally:
            self._slots.release()

    def close(self) -> None:
        """Destroys every sandbox, also those that are lent, whose programs then raise `SandboxError`."""
        with self._lock:
            self._closed = True
            threads = [threading.Thread(target=sandbox.destroy) for sandbox in self._all]
            self._idle.clear()
            self._all.clear()
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def _check(self, cancel: CancelToken) -> None:
        cancel.check()
        if self._closed:
            raise SandboxError(tr("The sandboxes have been closed. Start the run again."))

    def _take_idle(self) -> ReusableSandbox | None:
        while True:
            with self._lock:
                sandbox = self._idle.pop() if self._idle else None
            if sandbox is None or sandbox.status() is SandboxState.IDLE:
                return sandbox
            self._discard(sandbox)

    def _take_back(self, sandbox: ReusableSandbox, *, may_reuse: bool) -> None:
        clean = may_reuse and not self._closed and sandbox.reset()
        with self._lock:
            if clean and not self._closed:
                self._idle.append(sandbox)
                return
        self._discard(sandbox)

    def _discard(self, sandbox: ReusableSandbox) -> None:
        sandbox.destroy()
        with self._lock:
            self._all.discard(sandbox)
