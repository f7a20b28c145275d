"""Summarises a session as events. They come from its steps, so they mean the same for every agent."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, ToolCall
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.i18n import mark, tr

TIMELINE_LENGTH = 50
ERRORS_LISTED = 20
_SUMMARY_LENGTH = 200
_AGENT = mark("Agent")
_USER = mark("User")


class EventType(StrEnum):
    MESSAGE = "message"
    THINKING = "thinking"
    TOOL_START = "tool_start"
    TOOL_RESULT = "tool_result"
    ERROR = "error"


class EventCounts(Struct, rename="camel"):
    message: int = 0
    thinking: int = 0
    tool_start: int = 0
    tool_result: int = 0
    error: int = 0

    def items(self) -> list[tuple[EventType, int]]:
        return [(kind, getattr(self, kind.value)) for kind in EventType]


class TimelineEvent(Struct, kw_only=True):
    time: int | None
    type: EventType
    step: int
    source: str
    """This names the user, the agent or a tool. It is never translated."""
    summary: str

    @property
    def speaker(self) -> str:
        """Returns the `source` in the current language."""
        is_ours = self.source in (_AGENT, _USER) and self.type not in (EventType.TOOL_START, EventType.TOOL_RESULT)
        return tr(self.source) if is_ours else self.source


class EventSummary(Struct, kw_only=True):
    counts: EventCounts
    errors: list[TimelineEvent]
    timeline: list[TimelineEvent]


class _Event(NamedTuple):
    time: int | None
    type: EventType
    step: int
    source: str
    text: str


def summarise_events(session: Session) -> EventSummary:
    """Counts and lists the events. A failed call counts as a result and an error, and is listed once, as the error."""
    events = [event for number, step in enumerate(session.steps, 1) for event in _step_events(number, step)]
    counts = Counter(event.type.value for event in events)
    counts[EventType.TOOL_RESULT.value] += sum(call.status is CallStatus.FAILED for call in session.calls)
    errors = [event for event in events if event.type is EventType.ERROR]
    return EventSummary(
        counts=EventCounts(**counts),
        errors=[_worded(event) for event in errors[-ERRORS_LISTED:]],
        timeline=[_worded(event) for event in events[-TIMELINE_LENGTH:]],
    )


def _step_events(number: int, step: Step) -> Iterator[_Event]:
    at = step.timestamp
    if step.kind is StepKind.ERROR:
        yield _Event(at, EventType.ERROR, number, _AGENT, step.text)
    elif step.kind is StepKind.REPLY:
        if step.thinking.strip():
            yield _Event(at, EventType.THINKING, number, _AGENT, step.thinking)
        if step.text.strip():
            yield _Event(at, EventType.MESSAGE, number, _AGENT, step.text)
        for call in step.calls:
            yield from _call_events(number, call)
    elif step.kind not in (StepKind.COMPACTION, StepKind.HARNESS):
        yield _Event(at, EventType.MESSAGE, number, _USER, step.text)


def _call_events(number: int, call: ToolCall) -> Iterator[_Event]:
    yield _Event(call.started_at, EventType.TOOL_START, number, call.name, call.target)
    if call.has_ended:
        ended = None if call.started_at is None else call.started_at + (call.duration_ms or 0)
        kind = EventType.ERROR if call.status is CallStatus.FAILED else EventType.TOOL_RESULT
        yield _Event(ended, kind, number, call.name, call.output)


def _worded(event: _Event) -> TimelineEvent:
    summary = excerpt(event.text, _SUMMARY_LENGTH)
    return TimelineEvent(time=event.time, type=event.type, step=event.step, source=event.source, summary=summary)
