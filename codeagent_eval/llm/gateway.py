"""Sends every model call, with a limit on concurrency for each host, and retries what may succeed next time."""

import random
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec import structs

from codeagent_eval.core.text.formatting import duration_words
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase, words_of
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt
from codeagent_eval.llm.process import ModelProcess
from codeagent_eval.llm.providers import is_loopback

RETRIES = 5
RESTARTS = 2
# These times are in seconds.
FIRST_WAIT = 2.0
LONGEST_WAIT = 30.0
LONGEST_ASKED_WAIT = 600.0
_CANCEL_POLL = 0.05
_JITTER = 0.25
OnWait = Callable[[str, float, int], object]
"""It takes the cause of a wait, its seconds, and the number of the retry that follows."""


@dataclass
class _CallState:
    """Holds what changes between the attempts at one call."""

    prompt: Prompt
    lacks_schema: bool = False
    retries: int = 0
    restarts: int = 0

    def drop_schema(self) -> None:
        self.prompt = structs.replace(self.prompt, response_format=None)
        self.lacks_schema = True


class Gateway:
    """Sends prompts to models. The app has one, so that its limits and what it learns of servers cover all callers."""

    def __init__(self, process: ModelProcess) -> None:
        self._process = process
        self._in_flight = Counter[str]()
        self._slot_freed = threading.Condition()
        self._schemaless: set[tuple[str, str]] = set()
        self._serial_locks: dict[str, threading.Lock] = {}
        """It holds a lock for each local server that has shown that it cannot serve calls concurrently."""

    def send(
        self,
        endpoint: Endpoint,
        prompt: Prompt,
        cancel: CancelToken,
        on_wait: OnWait | None,
        on_lost: Callable[[], object] = lambda: None,
        on_retry: Callable[[Fault, float], object] = lambda *_: None,
    ) -> Completion:
        """Sends the prompt, and retries what may succeed next time. Raises `ModelError` if it finally fails.

        With no `on_wait`, nobody could see a wait, so no retry that needs one is made. `on_lost` is called for each
        attempt that timed out, which the provider may still bill. `on_retry` is called before each retry, with the
        seconds until then.
        """
        model = (endpoint.host, endpoint.model)
        call = _CallState(prompt)
        if model in self._schemaless:
            call.drop_schema()
        # The slot is kept through a wait, so that a throttled provider is not sent other calls instead.
        with self._take_slot(endpoint, cancel):
            while True:
                serial_lock = self._serial_locks.get(endpoint.host)
                try:
                    with _holding(serial_lock, cancel):
                        completion = cancel.result(self._process.submit(endpoint, call.prompt))
                except ModelError as error:
                    if error.fault is Fault.TIMED_OUT:
                        on_lost()
                    self._serialise_if_overloaded(endpoint, error)
                    seconds = _prepare_retry(call, error, on_wait, was_alone=serial_lock is not None)
                    on_retry(error.fault, seconds)
                    if error.is_transient:
                        cancel.sleep(seconds)
                else:
                    if call.lacks_schema:
                        self._schemaless.add(model)
                    return completion

    def close(self) -> None:
        self._process.close()

    def _serialise_if_overloaded(self, endpoint: Endpoint, error: ModelError) -> None:
        if error.fault is Fault.SHARED_CONTEXT_FULL or (error.fault is Fault.TIMED_OUT and is_loopback(endpoint.host)):
            self._serial_locks.setdefault(endpoint.host, threading.Lock())

    @contextmanager
    def _take_slot(self, endpoint: Endpoint, cancel: CancelToken) -> Iterator[None]:
        host = endpoint.host
        with self._slot_freed:
            while not self._slot_freed.wait_for(lambda: self._in_flight[host] < endpoint.concurrency, _CANCEL_POLL):
                cancel.check()
            cancel.check()
            self._in_flight[host] += 1
        try:
            yield
        finally:
            with self._slot_freed:
                self._in_flight[host] -= 1
                self._slot_freed.notify_all()


@contextmanager
def _holding(lock: "threading.Lock | None", cancel: CancelToken) -> Iterator[None]:
    while lock and not lock.acquire(timeout=_CANCEL_POLL):
        cancel.check()
    try:
        yield
    finally:
        if lock:
            lock.release()


def _prepare_retry(call: _CallState, error: ModelError, on_wait: OnWait | None, *, was_alone: bool) -> float:
    """Updates the call for its next attempt, and returns the seconds to wait. Raises `ModelError` if there is none."""
    if error.fault is Fault.SHARED_CONTEXT_FULL:
        if was_alone:  # No other call shared the context, so the prompt itself is too long.
            raise ModelError(words_of(error), Fault.OVERFLOW) from None
        return 0.0
    if error.fault is Fault.NO_SCHEMA and call.prompt.response_format:
        call.drop_schema()
        return 0.0
    if error.fault is Fault.CRASH and call.restarts < RESTARTS:
        call.restarts += 1
        return 0.0
    if error.is_transient and on_wait:
        call.retries += 1
        seconds = _wait_after(error, call.retries)
        on_wait(str(error.brief), seconds, call.retries)
        return seconds
    raise error


def backoff(retry: int) -> float:
    """Returns the seconds before a retry. Jitter keeps calls that were throttled together from returning together."""
    doubled = min(LONGEST_WAIT / (1 + _JITTER), FIRST_WAIT * 2 ** (retry - 1))
    return float(doubled * random.uniform(1, 1 + _JITTER))


def _wait_after(error: ModelError, retry: int) -> float:
    if retry > RETRIES:
        raise ModelError(phrase(mark("After {n} tries: {reason}"), n=retry, reason=error), error.fault)
    if error.retry_after is None:
        return backoff(retry)
    if error.retry_after > LONGEST_ASKED_WAIT:
        time = duration_words(error.retry_after * 1000)
        asked = phrase(mark("{cause}, and asks to wait {time}. Try again then."), cause=error.brief, time=time)
        raise ModelError(asked, Fault.PERMANENT)
    return error.retry_after
