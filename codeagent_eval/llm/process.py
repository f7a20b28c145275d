"""Sends prompts to the model process, which starts on first use and again if it dies.

Models on this machine get a process of their own, which knows no proxy. litellm has several HTTP clients, and each
reads the proxy settings of the whole process.
"""

import itertools
import os
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TYPE_CHECKING

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.text.i18n import language_code, mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.jobs.processes import spawn_context
from codeagent_eval.jobs.system_processes import lower_priority
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt, Quirks
from codeagent_eval.llm.providers import is_on_this_machine

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


class ModelProcess:
    """Runs litellm in child processes, so that its slow import and its memory stay out of the app."""

    def __init__(self) -> None:
        self._links: dict[bool, _Link] = {}
        """The key says whether it serves models on this machine."""
        self._closed = False
        self._lock = threading.Lock()

    def submit(self, endpoint: Endpoint, prompt: Prompt, quirks: Quirks | None = None) -> Future[Completion]:
        """Starts a call. The future may fail with `ModelError`, and cancelling it closes the connection."""
        with self._lock:
            if self._closed:
                raise Cancelled
            is_local = is_on_this_machine(endpoint.model, endpoint.api_base)
            if is_local not in self._links or self._links[is_local].ended:
                self._links[is_local] = _Link(is_local)
            return self._links[is_local].submit(endpoint, prompt, quirks or Quirks())

    def close(self) -> None:
        with self._lock:
            links = self._links
            self._links = {}
            self._closed = True
        for link in links.values():
            link.close()


def _serve(pipe: "Connection", language: str, is_local: bool) -> None:
    from codeagent_eval.llm import worker  # Only the child imports it, because asyncio is slow to import.

    if is_local:
        _forget_proxies()
    worker.serve(pipe, language)


def _forget_proxies() -> None:
    for name in [variable for variable in os.environ if variable.lower().endswith("_proxy")]:
        del os.environ[name]
    # With any such variable set, Python does not read the system's proxy on macOS and Windows.
    os.environ["NO_PROXY"] = "*"


class _Link:
    """Talks to one model process. Keys reach it through the pipe, never its command line."""

    def __init__(self, is_local: bool) -> None:
        self.ended = False
        self._waiting: dict[int, Future[Completion]] = {}
        self._numbers = itertools.count()
        self._sending = threading.Lock()
        self._pipe, child_pipe = spawn_context().Pipe()
        self._process = spawn_context().Process(
            target=_serve, args=(child_pipe, language_code(), is_local), daemon=True
        )
        self._process.start()
        lower_priority(self._process.pid)
        child_pipe.close()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def submit(self, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> Future[Completion]:
        number = next(self._numbers)
        future = Future[Completion]()
        self._waiting[number] = future
        future.add_done_callback(lambda _: self._withdraw(number))
        self._send(number, endpoint, prompt, quirks)
        if self.ended:
            self._fail_all()
        return future

    def close(self) -> None:
        self._process.kill()
        self._listener.join()

    def _withdraw(self, number: int) -> None:
        if self._waiting.pop(number).cancelled():
            self._send(number)

    def _send(self, *message: object) -> None:
        with self._sending, suppress(OSError):  # If the process died, the listener fails the waiting calls.
            self._pipe.send(message)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._resolve(*self._pipe.recv())
        self.ended = True
        self._fail_all()
        self._process.join()
        with self._sending:
            self._pipe.close()

    def _fail_all(self) -> None:
        for number in list(self._waiting):
            self._resolve(
                number, ModelError(phrase(mark("The process that calls models stopped. Try again.")), Fault.CRASH)
            )

    def _resolve(self, number: int, reply: Completion | ModelError) -> None:
        if future := self._waiting.get(number):
            with suppress(InvalidStateError):  # The call was cancelled meanwhile.
                if isinstance(reply, ModelError):
                    future.set_exception(reply)
                else:
                    future.set_result(reply)
