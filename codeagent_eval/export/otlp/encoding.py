"""Turns spans into the bodies of OTLP requests."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from opentelemetry import trace as otel
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from codeagent_eval import __version__
from codeagent_eval.analysis.trace.spans import Span, SpanKind, SpanStatus
from codeagent_eval.core.clock import now_ms
from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.session import Session
from codeagent_eval.export.otlp import verdicts
from codeagent_eval.export.otlp.content import Content, Words
from codeagent_eval.export.otlp.conventions import Attributes, described
from codeagent_eval.export.otlp.payload import Batch, Payload
from codeagent_eval.export.otlp.timeline import is_usable, timeline

MOST_SPANS, MOST_BYTES = 512, 1_000_000  # a proxy in front of a collector often refuses more than a mebibyte
_NANOSECONDS, _LARGEST = 10**6, 2**63 - 1
_CODES = {SpanStatus.OK: otel.StatusCode.OK, SpanStatus.ERROR: otel.StatusCode.ERROR}
_SAMPLED = otel.TraceFlags(otel.TraceFlags.SAMPLED)


def encode(
    session: Session, spans: Sequence[Span], rules: Evaluation, judged: Evaluation | None, content: Content | None
) -> Payload:
    """Without `content`, none of the session's words are in it."""
    encoder = _Encoder(session, spans, rules, judged, content)
    batches: list[Batch] = []
    for start in range(0, len(spans), MOST_SPANS):
        batches += _batches([encoder.span(each) for each in spans[start : start + MOST_SPANS]])
    return Payload(f"{encoder.trace_id:032x}", batches)


class _Encoder:
    def __init__(
        self,
        session: Session,
        spans: Sequence[Span],
        rules: Evaluation,
        judged: Evaluation | None,
        content: Content | None,
    ) -> None:
        self._session, self._rules, self._judged, self._content = session, rules, judged, content
        self.trace_id = _digest(session.id, 16)
        self._times = timeline(spans, next(filter(is_usable, (session.created_at, session.updated_at)), 0) or now_ms())
        # A sub-agent with a session of its own is also a trace of its own, and Phoenix keeps a span id only once.
        self._ids = {
            each.id: int(each.id, 16) if each.session_id == session.id else _digest(session.id + each.id, 8)
            for each in spans
        }
        self._resource = Resource({"service.name": session.agent})  # `create` would add the environment's attributes
        self._scope = InstrumentationScope("codeagent-eval", __version__)

    def span(self, span: Span) -> ReadableSpan:
        times, content = self._times[span.id], self._content
        name, attributes = described(span, self._session.agent)
        words = content.of(span) if content else Words({})
        attributes |= words.attributes
        attributes["codeagent_eval.times"] = times.source
        if span.parent_id:
            notes = list(verdicts.findings(span.findings, content))
        else:
            attributes |= verdicts.attributes(self._rules, self._judged)
            attributes["codeagent_eval.project"] = content.note(self._session.project) if content else None
            notes = [
                *verdicts.evaluations(self._rules, self._judged, content),
                *verdicts.findings(self._rules.findings, content),
            ]
        code = _CODES.get(span.status, otel.StatusCode.UNSET)
        error = words.error or (span.error_class.caption if span.error_class else None)
        return ReadableSpan(
            name,
            self._context(span.id),
            self._context(span.parent_id) if span.parent_id else None,
            self._resource,
            _present(attributes),
            [Event(title, _present(facts), times.end * _NANOSECONDS) for title, facts in notes],
            kind=otel.SpanKind.CLIENT if span.kind in (SpanKind.MODEL, SpanKind.FAILURE) else otel.SpanKind.INTERNAL,
            status=otel.Status(code, error if code is otel.StatusCode.ERROR else None),
            start_time=times.start * _NANOSECONDS,
            end_time=times.end * _NANOSECONDS,
            instrumentation_scope=self._scope,
        )

    def _context(self, span_id: str) -> otel.SpanContext:
        return otel.SpanContext(self.trace_id, self._ids[span_id], is_remote=False, trace_flags=_SAMPLED)


def _batches(spans: list[ReadableSpan]) -> Iterator[Batch]:
    body = encode_spans(spans).SerializeToString()
    if len(body) <= MOST_BYTES or len(spans) == 1:
        yield Batch(len(spans), body)
        return
    size = max(1, len(spans) // (len(body) // MOST_BYTES + 2))
    for start in range(0, len(spans), size):
        yield from _batches(spans[start : start + size])


def _present(attributes: Attributes) -> dict[str, Any]:
    """A damaged log can hold a number that protobuf cannot."""
    return {
        name: value
        for name, value in attributes.items()
        if value not in (None, "", []) and not (isinstance(value, int) and abs(value) > _LARGEST)
    }


def _digest(text: str, size: int) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest())
