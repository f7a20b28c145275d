"""An operation, such as a scan or an evaluation, gives one trace id to all that is logged on its way."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from msgspec import Struct, field

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import OperationFinished


class Operation(Struct, kw_only=True):
    name: str
    trace_id: str = field(default_factory=lambda: os.urandom(16).hex())
    parent_trace_id: str | None = None
    library: Path | None = None
    """Where its judges' events are kept."""
    session_id: str | None = None
    is_routine: bool = False
    """It may run every few seconds, so it is worth a line only if something came of it."""
    items: int = 0
    """How far its progress got."""
    has_parts: bool = False


_current: ContextVar[Operation | None] = ContextVar("operation", default=None)


def current() -> Operation | None:
    """A new thread has none, unless it is started through `contextvars.copy_context().run`."""
    return _current.get()


def failed_in(error: BaseException) -> Operation | None:
    """By the time that an error is logged, its operation has ended."""
    return vars(error).get("_operation")


@contextmanager
def within(operation: Operation | None) -> Iterator[None]:
    """Carries on an operation that another process began."""
    token = _current.set(operation)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def operation(
    bus: EventBus,
    name: str,
    library: Path | None = None,
    session_id: str | None = None,
    *,
    routine: bool = False,
    expected: type[Exception] = AppError,
) -> Iterator[None]:
    own = Operation(name=name, library=library, session_id=session_id, is_routine=routine)
    if parent := current():
        parent.has_parts = True
        own.parent_trace_id, own.library = parent.trace_id, library or parent.library
    started, status, kind = time.monotonic(), "ok", None
    with within(own):
        try:
            yield
        except (Cancelled, KeyboardInterrupt):
            status = "cancelled"
            raise
        except BaseException as error:
            status, kind = (
                "failed" if isinstance(error, (AppError, BrokenPipeError, expected)) else "crashed",
                type(error).__name__,
            )
            vars(error).setdefault("_operation", own)
            raise
        finally:
            bus.publish(OperationFinished(status, elapsed_ms(started), kind))


def elapsed_ms(started: float) -> int:
    """Since a reading of `time.monotonic`."""
    return round((time.monotonic() - started) * 1000)
