"""Feeds the bus's events to the log, and those of the judges also to the library in use."""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.logs import lines, operations
from codeagent_eval.core.logs.log import Log, level_of
from codeagent_eval.core.logs.operations import Operation
from codeagent_eval.core.model.events import Event, OperationFinished
from codeagent_eval.core.model.judge_events import JudgeCall, JudgeEvent
from codeagent_eval.store import database, session_events

KEPT_MS = 30 * DAY_MS
_PRUNE_EVERY_MS = 3_600_000


class Recorder:
    def __init__(self, log: Path) -> None:
        self._log = Log(log)
        self._pruned_at: dict[Path, int] = {}

    def record(self, event: Event) -> None:
        self._log.event(event)
        operation = operations.current()
        if operation is None or operation.library is None:
            return
        with suppress(AppError):  # The log has the event, and whatever needs the library reports the error.
            if isinstance(event, JudgeEvent):
                _store_event(operation.library, operation, event)
            elif isinstance(event, OperationFinished) and event.status == "ok":
                self._prune(operation.library)

    def _prune(self, library: Path) -> None:
        now = now_ms()
        if now - self._pruned_at.get(library, 0) < _PRUNE_EVERY_MS or not library.exists():
            return
        self._pruned_at[library] = now
        with database.reading(library) as store:  # Most runs find none, and so need not wait for the write lock.
            is_due = session_events.has_any_before(store, now - KEPT_MS)
        if is_due:
            with database.writing(library, durable=False) as store:
                session_events.drop_before(store, now - KEPT_MS)


def _store_event(library: Path, operation: Operation, event: JudgeEvent) -> None:
    data = lines.event_data(event, is_plain=True)
    data.pop("durationMs", None)
    row = session_events.SessionEvent(
        timestamp=now_ms(),
        session_id=operation.session_id,
        trace_id=operation.trace_id,
        level=logging.getLevelName(level_of(event, operation)).lower(),
        kind=lines.event_name(type(event)),
        duration_ms=event.duration_ms if isinstance(event, JudgeCall) else None,
        data=msgspec.json.encode(data).decode(),
    )
    with database.writing(library, durable=False) as store:
        session_events.add(store, row)
