"""Works out when each turn and model call of the main agent began and ended, for the panel, trace and monitor."""

from msgspec import Struct

from codeagent_eval.analysis.intervals import Interval, length, merged
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, ToolCall, ToolKind, Usage

_MINUTE = 60_000
_QUICKEST_REQUEST = 20  # anything less is two records of one write, as in a copied history
_LONGEST_REQUEST = 30 * _MINUTE
# A longer gap ends the turn: while the agent was at work, after it handed over, and if the gap includes a request.
_LONGEST_SILENCE = 60 * _MINUTE
_LONGEST_HANDOVER = 5000
_LONGEST_UNTIMED_HANDOVER = 5 * _MINUTE
# Logs count the wait for permission as part of a call. One that took longer than this was mostly that.
_LONGEST_DELEGATION = 360 * _MINUTE
_LONGEST_RUN = dict.fromkeys(ToolKind, _LONGEST_SILENCE) | {ToolKind.DELEGATE: _LONGEST_DELEGATION}
_LONGEST_RUN |= dict.fromkeys((ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT), _MINUTE)
_LONGEST_RUN |= {ToolKind.SEARCH: 5 * _MINUTE, ToolKind.WEB: 10 * _MINUTE}
# Claude Code stops a command after ten minutes, unless the call asks for longer.
_LIMITED_SHELLS = ("Bash", "PowerShell")
_SHELL_LIMIT = 10 * _MINUTE
_SLOW_KINDS = (ToolKind.SHELL, ToolKind.WEB, ToolKind.DELEGATE)
# These are wanted for every step and call, and Python 3.11 is slow to get a member from its enum.
_REPLY = StepKind.REPLY
_REFUSED = CallStatus.REFUSED


class ModelCall(Struct, gc=False):
    """Holds the times and usage of one request to the model."""

    step: int
    """This is the step number of the first reply that it wrote."""
    start: int | None
    end: int | None
    is_estimate: bool
    """This is true if `start` is only the last thing that was logged before the call."""
    usage: Usage | None


class Turn(Struct, gc=False):
    """Holds a stretch of the agent's work, and the steps until the next one.

    It begins with a prompt, a command that the model answers, or a reply or automatic message that follows a wait.
    What comes before the first of these is a turn too. Its times leave out what happened after the agent stopped.
    """

    first: int
    last: int
    start: int | None
    end: int | None
    model_calls: list[ModelCall]
    is_request: bool
    """This is true if the user began it. Only such turns are counted; the others continue the one before."""

    @property
    def is_work(self) -> bool:
        return self.is_request or bool(self.model_calls)


class SessionTimes(Struct, frozen=True):
    """Holds the times that every view shows for a whole session."""

    duration_ms: int | None
    turns: int
    active: list[Interval]
    """These are the times when the agent was at work. They lie within the duration, in order, without overlap."""

    @property
    def active_ms(self) -> int | None:
        return length(self.active) if self.active else None


def turns(session: Session) -> list[Turn]:
    clock = _Clock(session)
    for number, step in enumerate(session.steps, 1):
        if step.kind is _REPLY:
            clock.add_reply(number, step)
        else:
            clock.add_other(number, step)
    return clock.finish()


def times(session: Session, known_turns: list[Turn] | None = None) -> SessionTimes:
    all_turns = turns(session) if known_turns is None else known_turns
    worked = [turn for turn in all_turns if turn.is_work]
    timed = [(turn.start, turn.end) for turn in worked if turn.start is not None and turn.end is not None]
    moments = [at for pair in (*timed, _span_of_both_sides(session) or ()) for at in pair]
    return SessionTimes(
        duration_ms=max(moments) - min(moments) if moments else message_time(session),
        active=merged(timed),
        turns=sum(turn.is_request for turn in worked),
    )


def message_time(session: Session) -> int | None:
    """Returns the time from the first message to the last, which is the classic rubric's duration."""
    if span := _span_of_both_sides(session):
        return span[1] - span[0]
    if session.messages or session.created_at is None or session.updated_at is None:
        return None
    return max(0, session.updated_at - session.created_at)


def _span_of_both_sides(session: Session) -> Interval | None:
    """Returns the messages' span, unless only the prompts have times, which say nothing of how long the work took."""
    replies = session.steps_of(StepKind.REPLY)
    return None if replies and all(reply.timestamp is None for reply in replies) else session.span


def is_wait(call: ToolCall) -> bool:
    """Tells whether a call's time was mostly spent waiting for the user. A command that they stopped was running."""
    duration = call.duration_ms or 0
    if call.status is _REFUSED and (call.kind not in _SLOW_KINDS or duration > _LONGEST_REQUEST):
        return True
    return call.ends_turn or (duration > _MINUTE and duration > _longest_run(call))


def _longest_run(call: ToolCall) -> float:
    if call.status is CallStatus.BLOCKED:
        return _MINUTE
    if call.name not in _LIMITED_SHELLS:
        return _LONGEST_RUN[call.kind]
    asked = call.arguments.get("timeout")
    return _MINUTE + (max(asked, _SHELL_LIMIT) if isinstance(asked, int | float) else _SHELL_LIMIT)


class _Clock:
    """Splits a session into timed turns as its steps are added in order."""

    def __init__(self, session: Session) -> None:
        self._steps = session.steps
        self._by_request = {record.request: record for record in session.usage}
        self._by_step = {record.step_id: record for record in session.usage if record.step_id}
        self._turns: list[Turn] = []
        self._request: str | None = None
        self._call_ends: list[int] = []
        """These are the end times of the last reply's calls."""
        self._is_waiting = False
        """This is true once the agent has handed over to the user."""
        self._is_timed = False
        """This is true if the turn's end so far is when the next request could have been sent."""

    def add_other(self, number: int, step: Step) -> None:
        """Adds a step that is not a reply."""
        if (is_request := self._is_request(number, step)) or not self._turns or self._wakes_agent(number, step):
            self._end_calls(step.timestamp)
            self._open(number, step.timestamp, is_request=is_request)
        elif step.kind is not StepKind.HARNESS:  # one that was queued bears the time when it arrived
            self._add_event(step)
        self._turns[-1].last = number

    def finish(self) -> list[Turn]:
        self._end_calls(None)
        for turn in self._turns:
            if turn.start is not None and turn.end is not None and turn.end - turn.start < _QUICKEST_REQUEST:
                turn.end = None  # nothing after its start has a time
        return self._turns

    def _is_answered(self, number: int) -> bool:
        return number < len(self._steps) and self._steps[number].kind in (StepKind.REPLY, StepKind.ERROR)

    def _is_request(self, number: int, step: Step) -> bool:
        return step.kind is StepKind.PROMPT or (step.kind is StepKind.COMMAND and self._is_answered(number))

    def _wakes_agent(self, number: int, step: Step) -> bool:
        """Tells whether this is an automatic message that set an idle agent to work."""
        if step.kind is not StepKind.HARNESS or not self._is_waiting or not self._is_answered(number):
            return False
        at = step.timestamp
        latest = self._turns[-1].end
        return at is not None and latest is not None and at - latest > _LONGEST_HANDOVER

    def _open(self, number: int, at: int | None, *, is_request: bool = False) -> None:
        if self._turns and at is not None:
            earlier = self._turns[-1]
            if earlier.start is not None and earlier.end is not None and earlier.start <= at < earlier.end:
                at = earlier.end  # a queued prompt bears the time when it was typed
        self._turns.append(Turn(number, number, at, at, [], is_request))
        self._request = None
        self._is_waiting = False
        self._is_timed = at is not None

    def _add_event(self, step: Step) -> None:
        at = step.ended_at or step.timestamp
        turn = self._turns[-1]
        self._end_calls(at)
        is_near = at is not None and turn.end is not None and at - turn.end <= _LONGEST_SILENCE
        if is_near and not self._is_waiting and step.kind is not StepKind.COMMAND:
            self._extend(at)
        self._is_waiting |= step.kind is StepKind.INTERRUPT
        self._is_timed = self._is_timed and is_near and step.kind is StepKind.COMPACTION

    def add_reply(self, number: int, step: Step) -> None:
        if self._call_ends:
            self._end_calls(step.timestamp)
        if step.request is None or step.request != self._request:
            call = self._model_call(number, step)
            if not self._turns or self._follows_a_wait(call):
                self._open(number, call.start or call.end)
            self._turns[-1].model_calls.append(call)
            if call.end != step.timestamp:
                self._extend(call.end)
        self._extend(step.timestamp)
        self._turns[-1].last = number
        self._request = step.request
        self._is_waiting = not step.calls
        self._is_timed = step.timestamp is not None
        for tool_call in step.calls:
            self._add_call(tool_call)

    def _model_call(self, number: int, step: Step) -> ModelCall:
        record = self._by_request.pop(step.request, None) if step.request else self._by_step.pop(step.id, None)
        if record and record.started_at is not None:
            start = record.started_at
            end = record.ended_at
            is_estimate = record.is_start_inferred
        elif step.started_at is not None:
            start = step.started_at
            end = step.ended_at
            is_estimate = True
        else:
            end = (record.ended_at if record else None) or step.ended_at or step.timestamp
            is_estimate = True
            latest = self._turns[-1].end if self._is_timed and not self._is_waiting else None
            if latest is None or end is None or end - latest < _QUICKEST_REQUEST:
                return ModelCall(number, None, end, True, record)
            start = latest
        is_plausible = end is None or 0 <= end - start <= _LONGEST_REQUEST
        return ModelCall(number, start if is_plausible else None, end, is_estimate or not is_plausible, record)

    def _follows_a_wait(self, call: ModelCall) -> bool:
        at = call.start or call.end
        latest = self._turns[-1].end
        if at is None or latest is None:
            return False
        if at < (self._turns[-1].start or 0) - _MINUTE:
            return True  # the prompt was given a new time when the session was resumed
        if not self._is_waiting:
            has_stalled = call.start is None and self._is_timed
            return at - latest > (_LONGEST_REQUEST if has_stalled else _LONGEST_SILENCE)
        return at - latest > (_LONGEST_HANDOVER if call.start else _LONGEST_UNTIMED_HANDOVER)

    def _add_call(self, call: ToolCall) -> None:
        duration = call.duration_ms
        if is_wait(call):
            self._is_waiting = True
        elif duration is not None and call.started_at is not None:
            self._call_ends.append(call.started_at + duration)
        elif call.kind in _SLOW_KINDS:
            self._is_timed = False

    def _end_calls(self, next_step_at: int | None) -> None:
        """Extends the turn to the end of its calls. A call that outlasts the next step ran in the background."""
        for end in self._call_ends:
            if next_step_at is None or end <= next_step_at:
                self._extend(end)
        self._call_ends.clear()

    def _extend(self, at: int | None) -> None:
        turn = self._turns[-1]
        if at is not None and (turn.end is None or 0 < at - turn.end <= _LONGEST_DELEGATION):
            turn.end = at
