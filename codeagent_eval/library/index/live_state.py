"""Puts in a session's row what its agent is doing now: the call that it makes, or what it waits for."""

from codeagent_eval.analysis.waiting import is_at_work, last_reply, waiting_for
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.model.session import Session, StepKind, ToolCall, ToolKind
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.library.index.titles import scrubbed_line
from codeagent_eval.store.labels import ReviewPoint

_ACTION_LENGTH = 120
_CHARACTERS_SCRUBBED = 2000


def set_live_state(summary: Summary, session: Session, now: int, review: ReviewPoint | None = None) -> None:
    """Fills in a graded row. Only a session in progress has an action, so history costs no redaction."""
    summary.mid_turn = is_at_work(session)
    summary.waiting_for = waiting_for(session, now)
    summary.context_tokens = _context_tokens(session) if summary.mid_turn or summary.waiting_for else None
    summary.current_action = _current_action(session) if summary.status is Status.IN_PROGRESS else None
    if review and session.steps and review.step_id == session.steps[-1].id:
        summary.waiting_for = None  # The user has seen the question, and has chosen to leave it.


def _context_tokens(session: Session) -> int | None:
    """Returns the size of the main agent's latest prompt, which is unknown just after a compaction."""
    by_request = {record.request: record for record in session.usage}
    by_step = {record.step_id: record for record in session.usage}
    for step in reversed(session.steps):
        if step.kind is StepKind.COMPACTION:
            break
        record = by_request.get(step.request or "") or by_step.get(step.id)
        if record and record.tokens.prompt:
            return record.tokens.prompt
    return None


def _current_action(session: Session) -> str | None:
    reply = last_reply(session)
    call = next((call for call in reply.calls if not call.has_ended), None) if reply else None
    if call is None:
        return None
    target = scrubbed_line(session, _target(call, session.project)[:_CHARACTERS_SCRUBBED])
    name = "" if call.command else call.name
    return excerpt(": ".join(filter(None, (name, target))), _ACTION_LENGTH)


def _target(call: ToolCall, project: str | None) -> str:
    """Returns what the call acts on. An unknown tool's arguments are left out, since they may be a typed password."""
    from codeagent_eval.core.redaction.scrubbing.calls import masked_call

    if call.kind is ToolKind.OTHER:
        return ""
    if call.paths and project and not call.command:
        return call.paths[0].removeprefix(f"{project}/").removeprefix(f"{project}\\")
    return masked_call(call, []).target
