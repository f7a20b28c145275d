"""Decides which events and records are worth a line, and keeps any one kind from flooding the rest."""

import logging
import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.logs import fault_of, file, lines, operations
from codeagent_eval.core.logs.operations import Operation
from codeagent_eval.core.model import events
from codeagent_eval.core.model.events import Event, OperationFinished
from codeagent_eval.core.model.judge_events import CacheHit, JudgeCall, JudgeEvent

LEVEL_VARIABLE = "CODEAGENT_EVAL_LOG_LEVEL"
_PERIOD_SECONDS, _SLOW_MS = 300, 2000
_EVENTS_A_PERIOD, _RECORDS_A_PERIOD = 30, 3
# Each is told by a line of another kind, or says only that work is about to begin.
_MINOR = (
    events.SourceChanged,
    events.ScanFinished,
    events.CallWaiting,
    events.JudgeNote,
    events.TierStarted,
    events.TierFailed,
    events.ReviewerAnswered,
)


class _Quota(Struct):
    since: float
    used: int = 0
    skipped: int = 0


class Log:
    def __init__(self, path: Path) -> None:
        self._path = path
        asked = os.environ.get(LEVEL_VARIABLE, "").strip().upper()
        self._lowest = logging.getLevelNamesMapping().get(asked, logging.INFO)
        self._quotas: dict[object, _Quota] = {}
        self._lock = threading.RLock()

    def event(self, event: Event) -> None:
        operation = operations.current()
        if operation and _is_progress(event):
            operation.items = getattr(event, "done")  # noqa: B009
        level, name = level_of(event, operation), lines.event_name(type(event))
        kind: object = name
        most: int | None = _EVENTS_A_PERIOD
        if isinstance(event, OperationFinished) and operation:
            kind, most = (operation.name, event.status), 1 if operation.is_routine else None
        elif isinstance(event, JudgeEvent | events.EvaluationFinished):
            most = None  # each was paid or asked for
        if (skipped := self._admit(level, kind, most)) is None:
            return
        data = lines.event_data(event, is_plain=isinstance(event, JudgeEvent))
        duration = data.pop("durationMs", None)
        if isinstance(event, OperationFinished) and operation:
            duration = event.duration_ms
            data |= {"items": operation.items} if operation.items else {}
        self._write(level, name, operation, data, skipped, duration)

    def record(self, record: logging.LogRecord, *, with_message: bool) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if (skipped := self._admit(record.levelno, fault_of(record), _RECORDS_A_PERIOD)) is not None:
            operation = (operations.failed_in(error) if error else None) or operations.current()
            data = lines.record_data(record, with_message=with_message)
            self._write(record.levelno, "exception" if error else "record", operation, data, skipped)

    def _admit(self, level: int, kind: object, most: int | None) -> int | None:
        """How many of its kind were skipped since the last that was written. `None` if this one is skipped too."""
        if level < self._lowest:
            return None
        if most is None or self._lowest <= logging.DEBUG:
            return 0
        with self._lock:
            now = time.monotonic()
            quota = self._quotas.setdefault(kind, _Quota(now))
            if now - quota.since >= _PERIOD_SECONDS:
                quota.since, quota.used = now, 0
            if quota.used >= most:
                quota.skipped += 1
                return None
            skipped, quota.skipped, quota.used = quota.skipped, 0, quota.used + 1
            return skipped

    def _write(
        self,
        level: int,
        name: str,
        operation: Operation | None,
        data: dict[str, object],
        skipped: int,
        duration: object = None,
    ) -> None:
        line = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "level": logging.getLevelName(level).lower(),
            "event": name,
            "operation": operation and operation.name,
            "traceId": operation and operation.trace_id,
            "parentTraceId": operation and operation.parent_trace_id,
            "sessionId": operation and operation.session_id and lines.session_name(operation.session_id),
            "durationMs": duration,
            "skipped": skipped or None,
            "pid": os.getpid(),
            "data": data,
        }
        file.append(self._path, {key: value for key, value in line.items() if value is not None})


def level_of(event: Event, operation: Operation | None) -> int:
    match event:
        case OperationFinished() if operation and operation.is_routine and operation.has_parts:
            return logging.DEBUG
        case OperationFinished(status="crashed"):
            return logging.ERROR
        case OperationFinished(status="failed"):
            return logging.WARNING
        case OperationFinished() if operation and operation.is_routine:
            return logging.INFO if operation.items or event.duration_ms >= _SLOW_MS else logging.DEBUG
        case JudgeCall(error=None | "cancelled") | CacheHit():
            return logging.INFO
        case JudgeEvent() | events.Notice():
            return logging.WARNING
    return logging.DEBUG if isinstance(event, _MINOR) or _is_progress(event) else logging.INFO


def _is_progress(event: Event) -> bool:
    return isinstance(getattr(event, "done", None), int) and hasattr(event, "total")
