"""Tells whether a session ends with the agent at work, or waiting for the person."""

from itertools import takewhile

from codeagent_eval.analysis.closing_question import blocks_the_agent
from codeagent_eval.core.model.session import CallStatus, Listing, Session, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.core.model.summary import WaitingFor
from codeagent_eval.sources.tools import WAITING_TOOLS, plain_name

_TURNS = (StepKind.PROMPT, StepKind.REPLY, StepKind.INTERRUPT, StepKind.COMMAND)
_END_OF_PLAN = "</proposed_plan>"  # Codex's plan mode writes its plan between such tags.


def is_at_work(session: Session) -> bool:
    """Tells whether the agent had more to do where its log ends, however long ago that was.

    Beyond `Session.is_mid_turn`, this covers a remark between two calls, and a question that has been answered.
    """
    if session.is_mid_turn:
        return True
    last = last_reply(session)
    if last is None or session.is_over:
        return False
    if not last.calls:
        return bool(session.is_turn_open)
    questions = [call for call in last.calls if plain_name(call.name) in WAITING_TOOLS]
    is_answered = bool(questions) and all(call.status is CallStatus.OK for call in questions)
    return is_answered and session.is_turn_open is not False


def waiting_for(session: Session, now: int) -> WaitingFor | None:
    """Returns what the agent's last turn asks of the person, if anything. Nobody attends a schedule or a sub-agent."""
    if session.is_over or session.automated or session.listing is not Listing.LISTED:
        return None
    last = last_reply(session)
    if last is None:
        return None
    if session.awaits_permission_at is not None and session.awaits_permission_at <= now:
        return WaitingFor.PERMISSION
    if last.calls:
        return next(filter(None, map(_awaited_by, last.calls)), None)
    if session.is_turn_open:
        return None
    if _END_OF_PLAN in last.text:
        return WaitingFor.APPROVAL
    return WaitingFor.ANSWER if blocks_the_agent(last.text, has_changes=_has_changes(session)) else None


def last_reply(session: Session) -> Step | None:
    """Returns the agent's last reply, unless the person has done something since."""
    last = next((step for step in reversed(session.steps) if step.kind in _TURNS), None)
    return last if last and last.kind is StepKind.REPLY else None


def _awaited_by(call: ToolCall) -> WaitingFor | None:
    return None if call.has_ended else WAITING_TOOLS.get(plain_name(call.name))


def _has_changes(session: Session) -> bool:
    """Tells whether the agent has written or edited a file since the last prompt."""
    steps = takewhile(lambda step: step.kind is not StepKind.PROMPT, reversed(session.steps))
    calls = (call for step in steps for call in step.calls)
    return any(call.kind in (ToolKind.WRITE, ToolKind.EDIT) and call.status is CallStatus.OK for call in calls)
