"""Defines cooperative cancellation that also ends any wait at once."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any, TypeVar

from codeagent_eval.core.base.errors import Cancelled

T = TypeVar("T")


class CancelToken:
    """Lets one thread ask another to stop.

    Long work takes a token, calls `check` between steps, and waits only through the token's methods. Each of them
    raises `Cancelled` once `cancel` has been called.
    """

    def __init__(self) -> None:
        # A future, so that one `wait` wakes for either a result or a cancel.
        self._signal: Future[Any] = Future()

    def cancel(self) -> None:
        with suppress(InvalidStateError):
            self._signal.set_result(None)

    def pass_on_to(self, other: "CancelToken") -> None:
        """Cancels `other` whenever this token is cancelled."""
        self._signal.add_done_callback(lambda _: other.cancel())

    @property
    def cancelled(self) -> bool:
        return self._signal.done()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        wait([self._signal], seconds)
        self.check()

    def as_completed(self, futures: Iterable[Future[T]]) -> Iterator[Future[T]]:
        """Yields futures as they finish. If the wait ends early, the unfinished ones are cancelled."""
        pending = set(futures)
        try:
            while pending:
                done, _ = wait([*pending, self._signal], return_when=FIRST_COMPLETED)
                self.check()
                pending -= done
                yield from done
        finally:
            for future in pending:
                future.cancel()

    def first_completed(self, futures: Iterable[Future[T]]) -> Future[T]:
        """Waits until one of the futures has finished, and returns it. The others are left to run."""
        done, _ = wait([*futures, self._signal], return_when=FIRST_COMPLETED)
        self.check()
        return done.pop()

    def result(self, future: Future[T]) -> T:
        (finished,) = self.as_completed([future])
        return finished.result()
