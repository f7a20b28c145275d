"""The one way out to a model: it takes turns for each provider, and sends again what may succeed next time."""

import random
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import structs

from codeagent_eval.core.text.formatting import duration_words
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase, words_of
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt
from codeagent_eval.llm.process import ModelProcess
from codeagent_eval.llm.providers import is_loopback

RETRIES, RESTARTS = 5, 2
FIRST_WAIT, LONGEST_WAIT, LONGEST_ASKED_WAIT = 2.0, 30.0, 600.0
_JITTER, _CANCEL_POLL = 0.25, 0.05
OnWait = Callable[[str, float, int], object]
"""Takes the cause, the seconds, and the number of the retry that follows."""


class Gateway:
    def __init__(self, process: ModelProcess) -> None:
        self._process = process
        self._in_flight = Counter[str]()
        self._turn = threading.Condition()
        self._schemaless: set[tuple[str, str]] = set()
        self._single_file: dict[str, threading.Lock] = {}
        """For each local server that has shown that it cannot serve calls at once."""

    def send(
        self,
        endpoint: Endpoint,
        prompt: Prompt,
        cancel: CancelToken,
        on_wait: OnWait | None,
        on_lost: Callable[[], object] = tuple,
        on_retry: Callable[[Fault, float], object] = lambda *_: None,
    ) -> Completion:
        """Raises `ModelError`. With no `on_wait`, nobody could see a wait, so there are no retries.

        `on_lost` hears of each try that timed out, which the provider may bill all the same. `on_retry` hears of
        each that is sent again, with the seconds until then.
        """
        model, retries, restarts = (endpoint.host, endpoint.model), 0, 0
        bare = structs.replace(prompt, response_format=None)
        lacks_schema = model in self._schemaless
        prompt = bare if lacks_schema else prompt
        # The turn is kept through a wait, so that a throttled provider is sent less, not other calls.
        with self._take_turn(endpoint, cancel):
            while True:
                alone = self._single_file.get(endpoint.host)
                try:
                    with _holding(alone, cancel):
                        completion = cancel.result(self._process.submit(endpoint, prompt))
                except ModelError as error:
                    seconds = 0.0
                    if error.fault is Fault.TIMED_OUT:
                        on_lost()
                    if error.fault is Fault.CROWDED or (error.fault is Fault.TIMED_OUT and is_loopback(endpoint.host)):
                        self._single_file.setdefault(endpoint.host, threading.Lock())
                    if error.fault is Fault.CROWDED:
                        if alone:
                            raise ModelError(words_of(error), Fault.OVERFLOW) from None
                    elif error.fault is Fault.NO_SCHEMA and prompt.response_format:
                        prompt, lacks_schema = bare, True
                    elif error.fault is Fault.CRASH and restarts < RESTARTS:
                        restarts += 1
                    elif error.fault in (Fault.PASSING, Fault.TIMED_OUT) and on_wait:
                        retries += 1
                        seconds = _wait_after(error, retries)
                        on_wait(str(error.brief), seconds, retries)
                    else:
                        raise
                    on_retry(error.fault, seconds)
                    if error.fault in (Fault.PASSING, Fault.TIMED_OUT):
                        cancel.sleep(seconds)
                else:
                    if lacks_schema:
                        self._schemaless.add(model)
                    return completion

    def close(self) -> None:
        self._process.close()

    @contextmanager
    def _take_turn(self, endpoint: Endpoint, cancel: CancelToken) -> Iterator[None]:
        host = endpoint.host
        with self._turn:
            while not self._turn.wait_for(lambda: self._in_flight[host] < endpoint.concurrency, _CANCEL_POLL):
                cancel.check()
            cancel.check()
            self._in_flight[host] += 1
        try:
            yield
        finally:
            with self._turn:
                self._in_flight[host] -= 1
                self._turn.notify_all()


@contextmanager
def _holding(lock: "threading.Lock | None", cancel: CancelToken) -> Iterator[None]:
    while lock and not lock.acquire(timeout=_CANCEL_POLL):
        cancel.check()
    try:
        yield
    finally:
        if lock:
            lock.release()


def backoff(retry: int) -> float:
    """The jitter keeps four reviewers that were turned away together from coming back together."""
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
        raise ModelError(asked, Fault.LASTING)
    return error.retry_after
