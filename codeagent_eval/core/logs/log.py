"""Decides which events and records are worth a line, and keeps any one kind from flooding the rest."""

import logging
import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.logs import file, lines, operations
from codeagent_eval.core.logs.faults import fault_of
from codeagent_eval.core.logs.operations import Operation
from codeagent_eval.core.model import events
from codeagent_eval.core.model.events import Event, OperationFinished
from codeagent_eval.core.model.judge_events import CacheHit, JudgeCall, JudgeEvent

LEVEL_VARIABLE = "CODEAGENT_EVAL_LOG_LEVEL"
_PERIOD_SECONDS = 300
_SLOW_MS = 2000
_EVENTS_PER_PERIOD = 30
_RECORDS_PER_PERIOD = 3
# Each of these repeats a line of another kind, or says only that work is about to begin.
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
    """Writes events and log records to the app's log file, at most a few of each kind in five minutes."""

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
        level = level_of(event, operation)
        name = lines.event_name(type(event))
        kind: object = name
        limit: int | None = _EVENTS_PER_PERIOD
        if isinstance(event, OperationFinished) and operation:
            kind = (operation.name, event.status)
            limit = 1 if operation.is_routine else None
        elif isinstance(event, JudgeEvent | events.EvaluationFinished):
            limit = None  # The user paid or asked for each of these.
        if (skipped := self._use_quota(level, kind, limit)) is None:
            return
        data = lines.event_data(event, is_plain=isinstance(event, JudgeEvent))
        duration = data.pop("durationMs", None)
        if isinstance(event, OperationFinished) and operation:
            duration = event.duration_ms
            if operation.items:
                data["items"] = operation.items
        self._write(level, name, operation, data, skipped, duration)

    def record(self, record: logging.LogRecord, *, with_message: bool) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if (skipped := self._use_quota(record.levelno, fault_of(record), _RECORDS_PER_PERIOD)) is not None:
            operation = (operations.failed_in(error) if error else None) or operations.current()
            data = lines.record_data(record, with_message=with_message)
            self._write(record.levelno, "exception" if error else "record", operation, data, skipped)

    def _use_quota(self, level: int, kind: object, limit: int | None) -> int | None:
        """Returns how many lines of this kind were skipped since the last one, or `None` if this one is skipped too."""
        if level < self._lowest:
            return None
        if limit is None or self._lowest <= logging.DEBUG:
            return 0
        with self._lock:
            now = time.monotonic()
            quota = self._quotas.setdefault(kind, _Quota(now))
            if now - quota.since >= _PERIOD_SECONDS:
                quota.since = now
                quota.used = 0
            if quota.used >= limit:
                quota.skipped += 1
                return None
            skipped = quota.skipped
            quota.skipped = 0
            quota.used += 1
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
