"""Finds the spans that a figure of the Monitor can link to."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from codeagent_eval.trace import profile
from codeagent_eval.trace.spans import Span, SpanKind


class Feature(StrEnum):
    MOST_EXPENSIVE = "most expensive"
    SLOWEST_TOOL = "slowest tool"
    SLOWEST_MODEL = "slowest model"
    FAILED_TOOL = "failed tool"
    ERROR = "error"


class Landmark(NamedTuple):
    """Describes a span to go to, such as the slowest call of one tool, before the trace has been built."""

    feature: Feature
    name: str = ""
    """It names a tool, a model, or an error's class or handling. It is empty to match any."""


def landmarks(spans: Sequence[Span]) -> dict[Landmark, int]:
    """Returns the position of the span that best fits each landmark. Of equal spans, the first wins."""
    best: dict[tuple[Feature, str], tuple[float, int]] = {}
    for position, span in enumerate(spans):
        if span.is_copied:
            continue
        for feature, name, weight in _features_of(span):
            for key in ((feature, name), (feature, "")):
                if key not in best or weight > best[key][0]:
                    best[key] = weight, position
    return {Landmark(*key): position for key, (_, position) in best.items()}


def _features_of(span: Span) -> Iterator[tuple[Feature, str, float]]:
    if span.usage and span.cost_usd and not span.is_aside:
        yield Feature.MOST_EXPENSIVE, span.usage.model or "", span.cost_usd
    if profile.is_work(span):
        yield (
            Feature.SLOWEST_MODEL if span.kind is SpanKind.MODEL else Feature.SLOWEST_TOOL,
            span.name,
            span.latency_ms or 0,
        )
    if span.error_class:
        yield Feature.ERROR, span.error_class.name, 0
        yield Feature.ERROR, span.error_class.handling, 0
        if span.call:
            yield Feature.FAILED_TOOL, span.name, 0
