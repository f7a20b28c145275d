"""When each turn and each of the main agent's model calls began and ended. The trace and the monitor share this."""

from msgspec import Struct

from codeagent_eval.core.session import Session, StepKind, Usage


class ModelCall(Struct, gc=False):
    step: int
    """The number of the first reply that it wrote."""
    start: int | None
    end: int | None
    is_estimate: bool
    """Whether `start` is only the last thing logged before it."""
    usage: Usage | None


class Turn(Struct, gc=False):
    """A prompt and all that follows until the next. What comes before the first prompt is a turn too."""

    first: int
    last: int
    start: int | None
    end: int | None
    model_calls: list[ModelCall]


def turns(session: Session) -> list[Turn]:
    paid = {record.request: record for record in session.usage}
    found: list[Turn] = []
    latest, request = None, None
    for number, step in enumerate(session.steps, 1):
        if not found or step.kind is StepKind.PROMPT:
            found.append(Turn(number, number, step.timestamp, step.timestamp, []))
            latest = None
        turn, times = found[-1], [step.timestamp]
        if step.kind is StepKind.REPLY and (step.request is None or step.request != request):
            request, record = step.request, paid.get(step.request or "")
            start, end = (record.started_at, record.ended_at) if record else (None, None)
            turn.model_calls.append(ModelCall(number, start or latest, end or step.timestamp, start is None, record))
            times.append(end)
        times += [call.started_at + (call.duration_ms or 0) for call in step.calls if call.started_at]
        latest = max(filter(None, [latest, *times]), default=None)
        turn.last, turn.end = number, latest
    return found
