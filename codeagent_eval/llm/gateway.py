"""Sends every model call, with a limit on concurrency for each host, and retries what may succeed next time."""

import random
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec import structs

from codeagent_eval.core.config.settings import LONGEST_TIMEOUT, JudgeSettings
from codeagent_eval.core.text.formatting import duration_words
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase, words_of
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.agent_programs import program_of
from codeagent_eval.llm.installed.agents import InstalledAgents
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt, Quirks
from codeagent_eval.llm.pricing import token_limits
from codeagent_eval.llm.process import ModelProcess
from codeagent_eval.llm.providers import is_loopback
from codeagent_eval.llm.quirks import QuirkStore

RETRIES = 5
RESTARTS = 2
ADJUSTMENTS = 8
TOKENS_PER_TIMEOUT = 4096
"""The time-out in the settings allows for a reply of this length. A higher limit gets longer in proportion."""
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

    quirks: Quirks
    adjustments: int = 0
    retries: int = 0
    restarts: int = 0


class Gateway:
    """Sends prompts to models. The app has one, so that its limits and what it learns of servers cover all callers."""

    def __init__(self, process: ModelProcess, quirks: QuirkStore) -> None:
        self._process = process
        self._installed = InstalledAgents()
        self.quirks = quirks
        self._in_flight = Counter[str]()
        self._slot_freed = threading.Condition()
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
        if longest := token_limits(endpoint).reply:
            prompt = structs.replace(prompt, max_tokens=min(prompt.max_tokens, longest))
        endpoint = structs.replace(endpoint, timeout_seconds=timeout_for(endpoint, prompt))
        # The slot is kept through a wait, so that a throttled provider is not sent other calls instead.
        with self._take_slot(endpoint, cancel):
            known = self.quirks.of(endpoint)
            call = _CallState(known)
            while True:
                serial_lock = self._serial_locks.get(endpoint.host)
                try:
                    with _holding(serial_lock, cancel):
                        completion = self._attempt(endpoint, prompt, call.quirks, cancel)
                except ModelError as error:
                    if error.fault is Fault.TIMED_OUT:
                        on_lost()
                    self._serialise_if_overloaded(endpoint, error)
                    seconds = _prepare_retry(call, error, on_wait, was_alone=serial_lock is not None)
                    on_retry(error.fault, seconds)
                    if error.is_transient:
                        cancel.sleep(seconds)
                else:
                    if call.adjustments or not known.has_answered:
                        self.quirks.change(endpoint, lambda stored: _confirmed(stored, call.quirks))
                    return completion

    def close(self) -> None:
        self._installed.close()
        self._process.close()

    def _attempt(self, endpoint: Endpoint, prompt: Prompt, quirks: Quirks, cancel: CancelToken) -> Completion:
        if program := program_of(endpoint.model):
            return self._installed.complete(program, endpoint, prompt, cancel)
        return cancel.result(self._process.submit(endpoint, prompt, quirks))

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


def timeout_for(endpoint: Endpoint, prompt: Prompt) -> float:
    """Returns the seconds to wait for the reply. A time-out that the user has set below the default is kept."""
    if endpoint.timeout_seconds < JudgeSettings().timeout_seconds:
        return endpoint.timeout_seconds
    return min(LONGEST_TIMEOUT, round(endpoint.timeout_seconds * max(1, prompt.max_tokens / TOKENS_PER_TIMEOUT)))


def _confirmed(stored: Quirks, used: Quirks) -> Quirks:
    """Adds the quirks with which a call succeeded to those that other calls may have stored meanwhile."""
    return Quirks(
        has_answered=True,
        refused=stored.refused | used.refused,
        limit_name=used.limit_name or stored.limit_name,
        longest_reply=used.longest_reply or stored.longest_reply,
        context=used.context or stored.context,
        thinking_room=stored.thinking_room,
    )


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
    if error.quirks and call.adjustments < ADJUSTMENTS:
        call.quirks = error.quirks
        call.adjustments += 1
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
