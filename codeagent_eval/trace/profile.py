"""Works out where a trace's time went."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.analysis.intervals import Interval, overlap
from codeagent_eval.trace.spans import TURNS, Span, SpanKind


class Gap(NamedTuple):
    """Describes a time in which no model and no tool was at work."""

    start: int
    end: int
    is_waiting: bool
    """It is true if the user ended the gap."""


class TimeSplit(Struct, frozen=True):
    """Divides a session's elapsed milliseconds, so calls that overlap count once. The parts add up to the whole."""

    model: int | None
    tools: int | None
    """It is `None` if there were calls and none was timed. Their time is then within the others."""
    mixed: int
    """This is the time after a call whose end was not logged, which may be the model's or a tool's."""
    retries: int
    waiting: int
    other: int

    @property
    def total(self) -> int:
        return (self.model or 0) + (self.tools or 0) + self.mixed + self.retries + self.waiting + self.other


def is_work(span: Span) -> bool:
    """Tells whether a model or a tool was at work. A compaction and a request's retries count if the log times them."""
    if span.kind in (SpanKind.COMPACTION, SpanKind.FAILURE):
        return span.latency_ms is not None
    return (span.kind is SpanKind.MODEL or span.call is not None) and not span.awaits_user


def gaps(spans: Iterable[Span]) -> list[Gap]:
    """Returns the times in which nothing was at work, in order."""
    stretches = []
    for span in spans:
        if (
            span.start is None
            or span.end is None
            or span.kind in (SpanKind.SESSION, SpanKind.SUBAGENT, SpanKind.HARNESS)
        ):
            continue
        if is_work(span):
            stretches.append((span.start, True, _own_end(span)))
        else:
            stretches.append((span.start, span.kind not in (*TURNS, SpanKind.COMMAND), span.start))
            if span.awaits_user:
                stretches.append((_own_end(span), False, _own_end(span)))
    stretches.sort()
    found = []
    reached = stretches[0][0] if stretches else 0
    for start, is_agents, end in stretches:
        if start > reached:
            found.append(Gap(reached, start, not is_agents))
        reached = max(reached, end)
    return found


def upper_bounds(spans: Sequence[Span], idle: Iterable[Gap]) -> dict[int, int]:
    """Returns, by position, the longest that each call with no logged end can have taken.

    That is the time until the next thing was logged.
    """
    silences = {gap.start: gap.end - gap.start for gap in idle if not gap.is_waiting}
    open_calls = [
        (n, span) for n, span in enumerate(spans) if span.is_open and span.start in silences and is_work(span)
    ]
    last_steps = {span.start: span.step for _, span in open_calls}
    return {n: silences[span.start or 0] for n, span in open_calls if span.step == last_steps[span.start]}


def time_split(spans: Sequence[Span], bounds: Mapping[int, int] | None = None) -> TimeSplit:
    """Divides the session's duration. All the parts but `waiting` add up to its active time.

    A model that works during a call, as a sub-agent's does, is model time. `bounds` are the `upper_bounds`, if they
    have been worked out already.
    """
    times = spans[0].times
    assert times
    work = [span for span in spans if is_work(span)]
    tools = [span for span in work if span.call]
    models = [span for span in work if not span.call and not span.failure]
    model, answered, known = (overlap(_intervals(group), times.active) for group in (models, models + tools, work))
    bounds = upper_bounds(spans, gaps(spans)) if bounds is None else bounds
    open_calls = ((spans[n].start or 0, longest) for n, longest in bounds.items())
    mixed = overlap([(start, start + longest) for start, longest in open_calls], times.active)
    active = times.active_ms or 0
    return TimeSplit(
        model=model if _is_known(models) else None,
        tools=answered - model if _is_known(tools) else None,
        mixed=mixed,
        retries=known - answered,
        waiting=(times.duration_ms or 0) - active,
        other=active - known - mixed,
    )


def _is_known(spans: list[Span]) -> bool:
    return not spans or any(span.latency_ms is not None for span in spans)


def _own_end(span: Span) -> int:
    return (span.start or 0) + (span.latency_ms or 0)


def _intervals(spans: list[Span]) -> list[Interval]:
    return [(span.start, _own_end(span)) for span in spans if span.start is not None]
