"""Tracks the current operation, such as a scan or an evaluation, so that all that it logs has one trace id."""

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
    """Identifies one piece of work in the log. The `operation` context manager starts one."""

    name: str
    trace_id: str = field(default_factory=lambda: os.urandom(16).hex())
    parent_trace_id: str | None = None
    library: Path | None = None
    """This is the library in which its judges' events are kept."""
    session_id: str | None = None
    is_routine: bool = False
    """It may run every few seconds, so it is worth a line only if something came of it."""
    items: int = 0
    """This is the last count that its progress events reported."""
    has_parts: bool = False


_current: ContextVar[Operation | None] = ContextVar("operation", default=None)


def current() -> Operation | None:
    """Returns the running operation.

    A new thread has none, unless it is started through `contextvars.copy_context().run`.
    """
    return _current.get()


def failed_in(error: BaseException) -> Operation | None:
    """Returns the operation in which the error was raised, which has ended by the time that the error is logged."""
    return vars(error).get("_operation")


@contextmanager
def within(operation: Operation | None) -> Iterator[None]:
    """Continues an operation that another process began."""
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
    """Runs the block as a new operation, and publishes `OperationFinished` when it ends."""
    own = Operation(name=name, library=library, session_id=session_id, is_routine=routine)
    if parent := current():
        parent.has_parts = True
        own.parent_trace_id = parent.trace_id
        own.library = library or parent.library
    started = time.monotonic()
    status = "ok"
    error_name = None
    with within(own):
        try:
            yield
        except (Cancelled, KeyboardInterrupt):
            status = "cancelled"
            raise
        except BaseException as error:
            status = "failed" if isinstance(error, (AppError, BrokenPipeError, expected)) else "crashed"
            error_name = type(error).__name__
            vars(error).setdefault("_operation", own)
            raise
        finally:
            bus.publish(OperationFinished(status, elapsed_ms(started), error_name))


def elapsed_ms(started: float) -> int:
    """Returns the milliseconds since a reading of `time.monotonic`."""
    return round((time.monotonic() - started) * 1000)
