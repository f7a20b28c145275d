"""Gives every span a start and an end, which OTLP requires and a log may lack."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.session import Session
from codeagent_eval.trace.spans import Span

_LATEST_MS = 2**63 // 10**6  # Backends store signed 64-bit nanoseconds.


class SpanTimes(Struct, gc=False):
    start: int
    end: int
    source: str
    """This is `logged`, `estimated`, or `order` if the times show only what came after what."""


def timeline(spans: Sequence[Span], default_start: int) -> dict[str, SpanTimes]:
    """Returns each span's times, by its id.

    A span with no time follows the one before it, and takes a millisecond unless its latency is known.
    """
    parents = {span.parent_id for span in spans}
    cursor = next(filter(_is_usable, (span.start for span in spans)), None) or default_start
    times = {}
    for span in spans:
        if span.start and span.end and _is_usable(span.start) and _is_usable(span.end):
            span_times = SpanTimes(span.start, max(span.start, span.end), "estimated" if span.is_estimate else "logged")
        else:
            span_times = SpanTimes(cursor, min(_LATEST_MS, cursor + (span.latency_ms or 1)), "order")
        times[span.id] = span_times
        cursor = span_times.start if span.id in parents else span_times.end
    for span in reversed(spans):
        if span.parent_id:
            parent = times[span.parent_id]
            span_times = times[span.id]
            parent.start = min(parent.start, span_times.start)
            parent.end = max(parent.end, span_times.end)
    return times


def default_start_of(session: Session) -> int:
    """Returns when a trace with no times begins. The present is the last resort, since it differs on a resend."""
    moments = [session.created_at, session.updated_at]
    with suppress(OSError):
        moments.append(Path(session.path).stat().st_mtime_ns // 10**6)
    return next(filter(_is_usable, moments), None) or now_ms()


def _is_usable(moment: int | None) -> bool:
    return moment is not None and 0 < moment < _LATEST_MS
