"""Works out where each span lies along the axis of a waterfall: by time, with long gaps folded, or by step."""

import math
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence

from codeagent_eval.trace.profile import Gap
from codeagent_eval.trace.spans import GROUPS, TURNS, Span, SpanKind

_SHORTEST_WAIT_MS = 15_000
_SHORTEST_SILENCE_MS = 300_000  # a shorter silence is likelier to be untimed work
_FOLD_SHARE = 0.06
_ALL_FOLDS_SHARE = 0.25


class Clock:
    """Turns times into positions and back. Outside the folds, one unit is a millisecond."""

    def __init__(self, start: int, end: int, idle: Sequence[Gap]) -> None:
        long = [
            gap
            for gap in idle
            if gap.end - gap.start >= (_SHORTEST_WAIT_MS if gap.is_waiting else _SHORTEST_SILENCE_MS)
        ]
        rest = max(1000, end - start - sum(gap.end - gap.start for gap in long))
        self.fold_width = rest * min(_FOLD_SHARE, _ALL_FOLDS_SHARE / max(1, len(long)))
        folded = [gap for gap in long if gap.end - gap.start > self.fold_width]
        self._waits = bytes(gap.is_waiting for gap in folded)
        # The start, then both ends of each fold.
        self._times = array("d", [start])
        self._positions = array("d", [0])
        for gap in folded:
            at = self._positions[-1] + gap.start - self._times[-1]
            self._times.extend((gap.start, gap.end))
            self._positions.extend((at, at + self.fold_width))

    def position(self, time: float) -> float:
        return _mapped(time, self._times, self._positions)

    def time(self, position: float) -> float:
        return _mapped(position, self._positions, self._times)

    def folds(self, left: float, right: float) -> list[tuple[float, Gap]]:
        """Returns the folds that reach between two positions, each with where it begins."""
        first, last = (bisect_right(self._positions, edge) for edge in (left, right))
        return [
            (
                self._positions[2 * n + 1],
                Gap(int(self._times[2 * n + 1]), int(self._times[2 * n + 2]), bool(self._waits[n])),
            )
            for n in range(max(0, (first - 1) // 2), last // 2)
        ]


def _mapped(value: float, source: "array[float]", target: "array[float]") -> float:
    n = max(0, bisect_right(source, value) - 1)
    scale = (target[n + 1] - target[n]) / (source[n + 1] - source[n]) if n % 2 else 1
    return target[n] + (value - source[n]) * scale


class Layout:
    """Holds each span's left and right edge, which are NaN if it has no place.

    Without a `clock`, step n lies between n - 1 and n.
    """

    def __init__(self, count: int, clock: Clock | None) -> None:
        self.clock = clock
        self.lefts, self.rights, self.own_rights = (array("d", [math.nan]) * count for _ in range(3))
        """`own_rights` is where its own latency ends, which its children may outlast."""

    @property
    def length(self) -> float:
        return self.rights[0] if self.rights[0] > 0 else 1

    def has_place(self, span: int) -> bool:
        return not math.isnan(self.lefts[span])


def by_time(
    spans: Sequence[Span], parents: Sequence[int], idle: Sequence[Gap], bounds: Mapping[int, int]
) -> Layout | None:
    """Lays the spans out by time.

    Returns `None` unless every call of the conversation has a time, and the times differ.
    """
    root = spans[0]
    calls = (
        span for span in spans if span.kind in (SpanKind.MODEL, SpanKind.TOOL) and span.depth == 2 and not span.is_aside
    )
    if root.start is None or root.end is None or root.start == root.end or any(span.start is None for span in calls):
        return None
    clock = Clock(root.start, root.end, idle)
    layout = Layout(len(spans), clock)
    for n, span in enumerate(spans):
        if span.start is not None and span.end is not None:
            end = max(span.end, span.start + bounds.get(n, 0))
            layout.lefts[n] = clock.position(span.start)
            layout.rights[n] = clock.position(end)
            layout.own_rights[n] = clock.position(span.start + (span.latency_ms or 0))
            if span.kind in GROUPS:
                layout.own_rights[n] = layout.rights[n]
            if n in bounds:
                layout.rights[n] = min(layout.rights[n], layout.rights[parents[n]])
    return layout


def by_step(spans: Sequence[Span], parents: Sequence[int]) -> Layout:
    """Lays the spans out by step. The spans of one step share its width, in their order."""
    layout = Layout(len(spans), None)
    steps = {}
    reached = 1
    for n, span in enumerate(spans):
        if span.step and span.session_id == spans[0].session_id:
            reached = max(reached, span.step)
        is_childless = n + 1 == len(spans) or parents[n + 1] != n
        if (span.kind not in GROUPS or is_childless) and (span.step or span.depth > 1):
            steps[n] = reached
    shares = Counter(steps.values())
    taken = Counter[int]()
    for n, step in steps.items():
        layout.lefts[n] = step - 1 + taken[step] / shares[step]
        taken[step] += 1
        layout.rights[n] = layout.own_rights[n] = step - 1 + taken[step] / shares[step]
    _stretch_parents(layout, spans, parents, steps)
    return layout


def _stretch_parents(layout: Layout, spans: Sequence[Span], parents: Sequence[int], steps: Mapping[int, int]) -> None:
    """Widens each span to enclose its children. `steps` holds the spans that have a width of their own."""
    for n in reversed(range(len(spans))):
        if not layout.has_place(n):
            continue
        if n not in steps:
            layout.own_rights[n] = layout.rights[n]
        if spans[n].kind in TURNS:
            layout.lefts[n] = min(layout.lefts[n], (spans[n].step or 1) - 1)
        if (parent := parents[n]) >= 0:
            around = parent if layout.has_place(parent) else n
            layout.lefts[parent] = min(layout.lefts[around], layout.lefts[n])
            layout.rights[parent] = max(layout.rights[around], layout.rights[n])
