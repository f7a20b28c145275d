"""Holds spans while they are being put together."""

from collections import defaultdict
from collections.abc import Iterable

from codeagent_eval.trace.spans import Span, SpanKind


class SpanTree:
    """Collects each span's children. `flattened` then sets the parents and depths, and lists the spans."""

    def __init__(self) -> None:
        self.children: dict[str, list[Span]] = defaultdict(list)

    def add(self, parent: Span, spans: Iterable[Span]) -> None:
        self.children[parent.id] += spans

    def flattened(self, root: Span) -> list[Span]:
        """Returns the spans depth first, with each parent stretched over its children."""
        spans = []
        waiting = [root]
        while waiting:
            span = waiting.pop()
            spans.append(span)
            for child in reversed(self.children.get(span.id, ())):
                child.parent_id = span.id
                child.depth = span.depth + 1
                waiting.append(child)
        for span in reversed(spans):
            if children := self.children.get(span.id):
                times = [at for member in (span, *children) for at in (member.start, member.end) if at is not None]
                span.start = min(times, default=None)
                span.end = max(times, default=None)
                if span.kind is SpanKind.SUBAGENT and span.latency_ms is None and times and span.start != span.end:
                    span.latency_ms = max(times) - min(times)
        return spans


def merged_by_time(spans: list[Span], others: list[Span]) -> list[Span]:
    """Merges two lists.

    `spans` keep their order, and each of `others` goes before the first that began later, or else at the end.
    """
    waiting = sorted(others, key=lambda span: (span.start is None, span.start or 0))[::-1]
    merged = []
    for span in spans:
        while waiting and span.start is not None and (at := waiting[-1].start) is not None and at <= span.start:
            merged.append(waiting.pop())
        merged.append(span)
    return merged + waiting[::-1]
