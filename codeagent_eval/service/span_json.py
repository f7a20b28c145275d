"""Defines the JSON that `trace --json` prints for each span."""

from msgspec import Struct

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus


class SpanJson(Struct, kw_only=True, rename="camel", gc=False):
    """Holds a span without any of its content. Its JSON is a public contract."""

    id: str
    parent_id: str | None
    kind: SpanKind
    name: str
    start: int | None
    end: int | None
    status: SpanStatus
    session_id: str
    step: int | None
    latency_ms: int | None
    estimated: bool
    tokens: Tokens | None
    cost_usd: float | None
    cost_is_estimate: bool
    error_class: str | None
    findings: list[str]


def span_json(span: Span) -> SpanJson:
    return SpanJson(
        id=span.id,
        parent_id=span.parent_id,
        kind=span.kind,
        name=without_surrogates(span.name),
        start=span.start,
        end=span.end,
        status=span.status,
        session_id=span.session_id,
        step=span.step,
        latency_ms=span.latency_ms,
        estimated=span.is_estimate,
        tokens=span.usage.tokens if span.usage else None,
        cost_usd=span.cost_usd,
        cost_is_estimate=span.cost.is_estimate,
        error_class=span.error_class.name.lower() if span.error_class else None,
        findings=[finding.kind for finding in span.findings],
    )
