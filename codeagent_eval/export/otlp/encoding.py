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
from codeagent_eval.export.otlp import verdicts
from codeagent_eval.export.otlp.content import SpanContent, SpanText
from codeagent_eval.export.otlp.conventions import Attributes, described
from codeagent_eval.export.otlp.payload import SpanBatch, TracePayload
from codeagent_eval.export.otlp.timeline import some_time_of, timeline
from codeagent_eval.trace.spans import TURNS, Span, SpanKind, SpanStatus

MOST_SPANS, MOST_BYTES = 512, 1_000_000  # a proxy in front of a collector often refuses more than a mebibyte
_ENVELOPE_BYTES, _FRAMING_BYTES = 200, 5
_NANOSECONDS, _LARGEST, _SAMPLED = 10**6, 2**63 - 1, 1
_CODES = {SpanStatus.OK: otlp.Status.STATUS_CODE_OK, SpanStatus.ERROR: otlp.Status.STATUS_CODE_ERROR}
_REQUESTS = (SpanKind.MODEL, SpanKind.FAILURE)


@in_english()
def encode(
    session: Session, spans: Sequence[Span], rules: Evaluation, judged: Evaluation | None, content: SpanContent | None
) -> TracePayload:
    """Without `content`, none of the session's words are in it. Our own are English, since backends group by them."""
    judged = judged and reworded(judged)
    encoder = _Encoder(session, spans, rules, judged, content)
    return TracePayload(
        encoder.trace_id.hex(), [_batch(session.agent, each) for each in _groups(map(encoder.span, spans))]
    )


class _Encoder:
    def __init__(
        self,
        session: Session,
        spans: Sequence[Span],
        rules: Evaluation,
        judged: Evaluation | None,
        content: SpanContent | None,
    ) -> None:
        self._session, self._rules, self._judged, self._content = session, rules, judged, content
        self._turns = Counter[str | None]()
        self.trace_id = _digest(session.id, 16)
        self._times = timeline(spans, some_time_of(session))
        # A sub-agent with a session of its own is also a trace of its own, and Phoenix keeps a span id only once.
        self._ids = {
            each.id: bytes.fromhex(each.id) if each.session_id == session.id else _digest(session.id + each.id, 8)
            for each in spans
        }
        # A backend may keep the first copy of the session's span, so a later turn must bring the new grade.
        later_turns = [each.id for each in spans if each.kind in TURNS][1:]
        self._graded = {spans[0].id, *later_turns[-1:]}

    def span(self, span: Span) -> otlp.Span:
        times, content = self._times[span.id], self._content
        self._turns[span.parent_id] += span.kind is SpanKind.TURN
        name, attributes = described(span, self._session.agent, self._turns[span.parent_id])
        words = content.of(span) if content else SpanText({})
        attributes |= words.attributes
        attributes["codeagent_eval.times"] = times.source
        if span.id in self._graded:
            attributes |= verdicts.attributes(self._rules, self._judged)
        if content and not span.parent_id:
            attributes["codeagent_eval.project"] = content.note(self._session.project)
        made = otlp.Span(
            trace_id=self.trace_id,
            span_id=self._ids[span.id],
            parent_span_id=self._ids[span.parent_id] if span.parent_id else b"",
            flags=_SAMPLED,
            name=name,
            kind=otlp.Span.SPAN_KIND_CLIENT if span.kind in _REQUESTS else otlp.Span.SPAN_KIND_INTERNAL,
            start_time_unix_nano=times.start * _NANOSECONDS,
            end_time_unix_nano=times.end * _NANOSECONDS,
        )
        made.status.code = _CODES.get(span.status, otlp.Status.STATUS_CODE_UNSET)
        if span.status is SpanStatus.ERROR:
            made.status.message = words.error or (span.error_class.caption if span.error_class else "")
        _describe(made, attributes)
        for title, facts in self._notes(span):
            _describe(made.events.add(name=title, time_unix_nano=made.end_time_unix_nano), facts)
        return made

    def _notes(self, span: Span) -> Iterator[verdicts.Note]:
        if not span.parent_id:
            yield from verdicts.evaluations(self._rules, self._judged, self._content)
        yield from verdicts.findings(span.findings if span.parent_id else self._rules.findings, self._content)


def _groups(spans: Iterable[otlp.Span]) -> Iterator[list[otlp.Span]]:
    group, used = list[otlp.Span](), _ENVELOPE_BYTES
    for span in spans:
        size = span.ByteSize() + _FRAMING_BYTES
        if group and (len(group) == MOST_SPANS or used + size > MOST_BYTES):
            yield group
            group, used = [], _ENVELOPE_BYTES
        group.append(span)
        used += size
    yield group


def _batch(agent: str, spans: list[otlp.Span]) -> SpanBatch:
    request = ExportTraceServiceRequest()
    source = request.resource_spans.add()
    _describe(source.resource, {"service.name": agent})
    source.scope_spans.add(scope={"name": "codeagent-eval", "version": __version__}, spans=spans)
    return SpanBatch(len(spans), request.SerializeToString())


def _describe(holder: Any, attributes: Attributes) -> None:
    for name, value in attributes.items():
        is_too_large = isinstance(value, int) and abs(value) > _LARGEST  # as in a damaged log
        if value not in (None, "", []) and not is_too_large:
            _fill(holder.attributes.add(key=name).value, value)


def _fill(slot: Any, value: object) -> None:
    if isinstance(value, str):
        slot.string_value = value
    elif isinstance(value, bool):
        slot.bool_value = value
    elif isinstance(value, int):
        slot.int_value = value
    elif isinstance(value, list):
        for item in value:
            _fill(slot.array_value.values.add(), item)
    else:
        slot.double_value = value


def _digest(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()
