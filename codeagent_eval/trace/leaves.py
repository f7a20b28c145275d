"""Makes the spans of single calls, requests and events."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from msgspec import structs

from codeagent_eval.analysis.errors import class_of_call, class_of_request
from codeagent_eval.analysis.timing import ModelCall
from codeagent_eval.core.model.costs import total_cost
from codeagent_eval.core.model.session import (
    CallStatus,
    RequestFailure,
    Session,
    Step,
    StepKind,
    Tokens,
    ToolCall,
    Usage,
)
from codeagent_eval.core.pricing.prices import Charge, Spend
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus

_STATUSES = {
    CallStatus.OK: SpanStatus.OK,
    CallStatus.FAILED: SpanStatus.ERROR,
    CallStatus.REFUSED: SpanStatus.REFUSED,
    CallStatus.BLOCKED: SpanStatus.BLOCKED,
    CallStatus.UNKNOWN: SpanStatus.UNKNOWN,
}

EVENTS = {
    StepKind.COMPACTION: (SpanKind.COMPACTION, mark("Compaction")),
    StepKind.COMMAND: (SpanKind.COMMAND, mark("Command")),
    StepKind.INTERRUPT: (SpanKind.INTERRUPT, mark("Interrupted")),
    StepKind.HARNESS: (SpanKind.HARNESS, mark("Automatic message")),
}
_UNPRICED = Charge(None)


class SpanMaker:
    """Makes the spans of one session. It gives each span its id, and each request to exactly one span."""

    def __init__(self, session: Session, spend: Spend) -> None:
        self._session_id = session.id
        self._uses = Counter[str]()
        self._charges = dict(zip(map(id, session.usage), spend.charges, strict=False))
        self.unclaimed = {id(record): record for record in session.usage}

    def span(self, kind: SpanKind, key: str, name: str, start: int | None = None, **fields: Any) -> Span:
        """Returns a new span.

        Logs repeat their ids, so its id also depends on how many spans had the same `key` before.
        """
        key = f"{kind}\0{key}"
        self._uses[key] += 1
        seed = f"{self._session_id}\0{key}\0{self._uses[key]}".encode(errors="surrogatepass")
        span_id = blake2b(seed, digest_size=8).hexdigest()
        return Span(id=span_id, kind=kind, name=name, session_id=self._session_id, start=start, end=start, **fields)

    def tool(self, call: ToolCall, default_start: int | None, kind: SpanKind = SpanKind.TOOL, owner: str = "") -> Span:
        start = default_start if call.started_at is None else call.started_at
        span = self.span(kind, f"{owner}\0{call.id}", call.name, start, call=call, status=_STATUSES[call.status])
        if call.duration_ms is not None:
            span.latency_ms = max(0, call.duration_ms)
            span.end = None if start is None else start + span.latency_ms
        span.is_open = start is not None and call.duration_ms is None
        span.awaits_user = call.ends_turn and not call.command
        if call.status is CallStatus.FAILED:
            span.error_class, span.error = class_of_call(call)
        return span

    def reply(self, timed: ModelCall, step: Step) -> Span:
        """Returns the span of a reply's model call.

        Its id comes from its step, since a live log may name the request later.
        """
        name = (timed.usage.model if timed.usage else None) or tr("Model call")
        span = self.span(SpanKind.MODEL, f"step\0{step.id}", name, text=step.text)
        return self._with_usage(_with_times(span, timed.start, timed.end, timed.is_estimate), timed.usage)

    def request(self, record: Usage, default_start: int | None = None) -> Span:
        """Returns the span of a request that wrote no step of the conversation."""
        span = self.span(SpanKind.MODEL, f"request\0{record.request}", record.model or tr("Model call"))
        is_estimate = record.started_at is None or record.is_start_inferred
        start = default_start if record.started_at is None else record.started_at
        return self._with_usage(_with_times(span, start, record.ended_at or record.timestamp, is_estimate), record)

    def asides(self) -> Iterator[Span]:
        """Yields spans for the requests that no span has claimed.

        A bare total is read as many similar requests, and becomes one span again here.
        """
        alike: dict[object, list[Usage]] = defaultdict(list)
        for key, record in self.unclaimed.items():
            alike[key if record.started_at else (record.model, record.provider, record.timestamp)].append(record)
        for first, *others in alike.values():
            span = self.request(first)
            span.is_aside = True
            if others:
                charges = [self._charges.get(id(record), _UNPRICED) for record in (first, *others)]
                span.cost_usd = total_cost(charge.usd for charge in charges)
                span.cost_estimate = next(filter(None, (charge.estimate for charge in charges)), None)
                span.usage = structs.replace(first, tokens=Tokens.sum(record.tokens for record in (first, *others)))
            yield span

    def event(self, step: Step) -> Span:
        kind, name = EVENTS[step.kind]
        span = self.span(kind, step.id, tr(name), text=step.text)
        return _with_times(span, step.started_at, step.ended_at or step.timestamp, False)

    def failure(self, failure: RequestFailure, attempts: Sequence[Step] = ()) -> Span:
        """Returns the span of a failed request, which lasts from the first of its `attempts` to the last."""
        key = attempts[0].id if attempts else f"{failure.subagent}\0{failure.step_id}"
        span = self.span(SpanKind.FAILURE, key, tr("Failed request"), failure=failure, status=SpanStatus.ERROR)
        span.error_class = class_of_request(failure)
        span.error = failure.text
        times = [at for at in (failure.timestamp, *(step.timestamp for step in attempts)) if at is not None]
        return _with_times(span, min(times, default=None), max(times, default=None), True)

    def _with_usage(self, span: Span, record: Usage | None) -> Span:
        if self.unclaimed.pop(id(record), None):
            charge = self._charges.get(id(record), _UNPRICED)
            span.usage = record
            span.cost_usd = charge.usd
            span.cost_estimate = charge.estimate
        return span


def _with_times(span: Span, start: int | None, end: int | None, is_estimate: bool) -> Span:
    """Sets a span's times. With only one time, or a clock that ran backwards, it is a moment of unknown length."""
    if start is None or end is None or end < start or (is_estimate and end == start):
        span.start = span.end = start if end is None else end
        span.is_open = start is not None and end is None
    else:
        span.start = start
        span.end = end
        span.latency_ms = end - start
        span.is_estimate = is_estimate
    return span
