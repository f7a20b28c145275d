"""Turns spans into the bodies of OTLP requests. The SDK's encoder would take twice as long."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1 import trace_pb2 as otlp

from codeagent_eval import __version__
from codeagent_eval.analysis.rewording import reworded
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.text.i18n import in_english
from codeagent_eval.export.otlp import results
from codeagent_eval.export.otlp.content import SpanContent, SpanText
from codeagent_eval.export.otlp.conventions import Attributes, describe_span
from codeagent_eval.export.otlp.payload import SpanBatch, TracePayload
from codeagent_eval.export.otlp.timeline import default_start_of, timeline
from codeagent_eval.trace.spans import TURNS, Span, SpanKind, SpanStatus

MAX_BATCH_SPANS = 512
MAX_BATCH_BYTES = 1_000_000  # A proxy in front of a collector often refuses more than a mebibyte.
_ENVELOPE_BYTES = 200
_FRAMING_BYTES = 5
_NANOSECONDS = 10**6
_MAX_INTEGER = 2**63 - 1
_SAMPLED = 1
_CODES = {SpanStatus.OK: otlp.Status.STATUS_CODE_OK, SpanStatus.ERROR: otlp.Status.STATUS_CODE_ERROR}
_REQUESTS = (SpanKind.MODEL, SpanKind.FAILURE)


@in_english()
def encode(
    session: Session, spans: Sequence[Span], rules: Evaluation, judged: Evaluation | None, content: SpanContent | None
) -> TracePayload:
    """Encodes a trace in English, since backends group by its labels. Without `content`, it has no session text."""
    judged = judged and reworded(judged)
    encoder = _Encoder(session, spans, rules, judged, content)
    batches = [_batch(session.agent, group) for group in _groups(map(encoder.span, spans))]
    return TracePayload(encoder.trace_id.hex(), batches)


class _Encoder:
    def __init__(
        self,
        session: Session,
        spans: Sequence[Span],
        rules: Evaluation,
        judged: Evaluation | None,
        content: SpanContent | None,
    ) -> None:
        self._session = session
        self._rules = rules
        self._judged = judged
        self._content = content
        self._turns = Counter[str | None]()
        self.trace_id = _digest(session.id, 16)
        self._times = timeline(spans, default_start_of(session))
        # A sub-agent with a session of its own is also a trace of its own, and Phoenix keeps a span id only once.
        self._ids = {
            span.id: bytes.fromhex(span.id) if span.session_id == session.id else _digest(session.id + span.id, 8)
            for span in spans
        }
        # A backend may keep the first copy of the session's span, so a later turn must bring the new grade.
        later_turns = [span.id for span in spans if span.kind in TURNS][1:]
        self._graded = {spans[0].id, *later_turns[-1:]}

    def span(self, span: Span) -> otlp.Span:
        times = self._times[span.id]
        content = self._content
        self._turns[span.parent_id] += span.kind is SpanKind.TURN
        name, attributes = describe_span(span, self._session.agent, self._turns[span.parent_id])
        text = content.of(span) if content else SpanText({})
        attributes |= text.attributes
        attributes["codeagent_eval.times"] = times.source
        if span.id in self._graded:
            attributes |= results.attributes(self._rules, self._judged)
        if content and not span.parent_id:
            attributes["codeagent_eval.project"] = content.note(self._session.project)
        encoded = otlp.Span(
            trace_id=self.trace_id,
            span_id=self._ids[span.id],
            parent_span_id=self._ids[span.parent_id] if span.parent_id else b"",
            flags=_SAMPLED,
            name=name,
            kind=otlp.Span.SPAN_KIND_CLIENT if span.kind in _REQUESTS else otlp.Span.SPAN_KIND_INTERNAL,
            start_time_unix_nano=times.start * _NANOSECONDS,
            end_time_unix_nano=times.end * _NANOSECONDS,
        )
        encoded.status.code = _CODES.get(span.status, otlp.Status.STATUS_CODE_UNSET)
        if span.status is SpanStatus.ERROR:
            encoded.status.message = text.error or (span.error_class.caption if span.error_class else "")
        _set_attributes(encoded, attributes)
        for title, facts in self._events(span):
            _set_attributes(encoded.events.add(name=title, time_unix_nano=encoded.end_time_unix_nano), facts)
        return encoded

    def _events(self, span: Span) -> Iterator[results.Event]:
        if not span.parent_id:
            yield from results.evaluations(self._rules, self._judged, self._content)
        yield from results.findings(span.findings if span.parent_id else self._rules.findings, self._content)


def _groups(spans: Iterable[otlp.Span]) -> Iterator[list[otlp.Span]]:
    group = list[otlp.Span]()
    used = _ENVELOPE_BYTES
    for span in spans:
        size = span.ByteSize() + _FRAMING_BYTES
        if group and (len(group) == MAX_BATCH_SPANS or used + size > MAX_BATCH_BYTES):
            yield group
            group = []
            used = _ENVELOPE_BYTES
        group.append(span)
        used += size
    yield group


def _batch(agent: str, spans: list[otlp.Span]) -> SpanBatch:
    request = ExportTraceServiceRequest()
    source = request.resource_spans.add()
    _set_attributes(source.resource, {"service.name": agent})
    source.scope_spans.add(scope={"name": "codeagent-eval", "version": __version__}, spans=spans)
    return SpanBatch(len(spans), request.SerializeToString())


def _set_attributes(holder: Any, attributes: Attributes) -> None:
    for name, value in attributes.items():
        is_too_large = isinstance(value, int) and abs(value) > _MAX_INTEGER  # A damaged log can hold any number.
        if value not in (None, "", []) and not is_too_large:
            _set_value(holder.attributes.add(key=name).value, value)


def _set_value(slot: Any, value: object) -> None:
    if isinstance(value, str):
        slot.string_value = value
    elif isinstance(value, bool):
        slot.bool_value = value
    elif isinstance(value, int):
        slot.int_value = value
    elif isinstance(value, list):
        for item in value:
            _set_value(slot.array_value.values.add(), item)
    else:
        slot.double_value = value


def _digest(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()
