"""The spans that a figure of the Monitor can lead to."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from codeagent_eval.trace import profile
from codeagent_eval.trace.spans import Span, SpanKind


class Feature(StrEnum):
    DEAREST = "dearest"
    SLOWEST_TOOL = "slowest tool"
    SLOWEST_MODEL = "slowest model"
    FAILED_TOOL = "failed tool"
    ERROR = "error"


class Landmark(NamedTuple):
    feature: Feature
    name: str = ""
    """A tool's, a model's, or an error's class's or handling's. Empty for any."""


def landmarks(spans: Sequence[Span]) -> dict[Landmark, int]:
    """Of equals, the first."""
    best: dict[Landmark, tuple[float, int]] = {}
    for position, span in enumerate(spans):
        for feature, name, weight in () if span.is_copied else _claims(span):
            for landmark in (Landmark(feature, name), Landmark(feature)):
                if landmark not in best or weight > best[landmark][0]:
                    best[landmark] = weight, position
    return {landmark: position for landmark, (_, position) in best.items()}


def _claims(span: Span) -> Iterator[tuple[Feature, str, float]]:
    if span.usage and span.cost_usd and not span.is_aside:
        yield Feature.DEAREST, span.usage.model or "", span.cost_usd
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
