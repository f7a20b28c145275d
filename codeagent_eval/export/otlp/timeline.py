"""Gives every span a start and an end, which OTLP requires and a log may lack."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.session import Session
from codeagent_eval.trace.spans import Span

_LATEST_MS = 2**63 // 10**6  # backends keep signed nanoseconds


class SpanTimes(Struct, gc=False):
    start: int
    end: int
    source: str
    """`logged`, `estimated`, or `order` if they say only what came after what."""


def timeline(spans: Sequence[Span], otherwise_at: int) -> dict[str, SpanTimes]:
    """By id. A span with no time follows the one before, and takes a millisecond unless its latency is known."""
    parents = {span.parent_id for span in spans}
    cursor, times = next(filter(_is_usable, (span.start for span in spans)), None) or otherwise_at, {}
    for span in spans:
        if span.start and span.end and _is_usable(span.start) and _is_usable(span.end):
            own = SpanTimes(span.start, max(span.start, span.end), "estimated" if span.is_estimate else "logged")
        else:
            own = SpanTimes(cursor, min(_LATEST_MS, cursor + (span.latency_ms or 1)), "order")
        times[span.id], cursor = own, own.start if span.id in parents else own.end
    for span in reversed(spans):
        if span.parent_id:
            parent, own = times[span.parent_id], times[span.id]
            parent.start, parent.end = min(parent.start, own.start), max(parent.end, own.end)
    return times


def some_time_of(session: Session) -> int:
    """Where a trace with no times begins. The present comes last, since a resend would then move it."""
    moments = [session.created_at, session.updated_at]
    with suppress(OSError):
        moments.append(Path(session.path).stat().st_mtime_ns // 10**6)
    return next(filter(_is_usable, moments), None) or now_ms()


def _is_usable(moment: int | None) -> bool:
    return moment is not None and 0 < moment < _LATEST_MS
