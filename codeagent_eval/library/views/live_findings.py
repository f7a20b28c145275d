"""Finds what has lately happened in a session that deserves an alert. It can run in a child process."""

from msgspec import Struct

from codeagent_eval.analysis.waiting import last_reply, waiting_for
from codeagent_eval.core.model.alerts import FAILED_REQUEST_KINDS, MAX_CLOCK_SKEW_MS
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.requests import VerdictKind
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import WaitingFor
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.sources.tools import WAITING_TOOLS, plain_name

_QUIET_MS = 60_000
"""Where a log does not mark the end of a turn, a reply is taken for the last once nothing has followed for so long."""


class LiveFindings(Struct, kw_only=True):
    """Holds what a live session has to tell the user."""

    alarming: list[Finding] = []
    """These are its recent loops and critical findings, most severe first."""
    failed_request: tuple[str, Finding] | None = None
    """If its last request has just ended badly, this is the id of that request's prompt, and the finding."""
    wait: tuple[str, WaitingFor] | None = None
    """If it is waiting for the person, this is the id of the step or call that asks, and what it asks for."""
    look_again_at: int | None = None
    """This is when its last request will have ended badly, unless the log grows first."""


def live_findings(library_ref: LibraryRef, session_id: str, since: int, now: int) -> LiveFindings:
    """Returns what happened after `since`. Raises `InputError` if the log is gone."""
    session, spend = inspection.load(library_ref, session_id)
    conditions = inspection.conditions_of(library_ref, session_id, with_readings=True)
    result = grade_by_rules(session, spend, conditions=conditions)

    def is_recent(step: int) -> bool:
        return step > session.copied_steps and since < _last_activity(session, step) < now + MAX_CLOCK_SKEW_MS

    alarming = [
        finding for finding in result.findings if finding.kind == "loop" or finding.severity is Severity.CRITICAL
    ]
    found = LiveFindings(alarming=[each for each in alarming if not each.dismissed and is_recent(max(each.steps))])
    reply = last_reply(session)
    if reply is None or not is_recent(session.steps.index(reply) + 1):
        return found
    if awaited := waiting_for(session, now):
        asking = next((call.id for call in reply.calls if not call.has_ended), "")
        found.wait = (f"{reply.id}:{asking}", awaited)
    is_paused = any(plain_name(call.name) in WAITING_TOOLS for call in reply.calls)
    if not is_paused and (failure := _failure_of_last_request(result)):
        is_end_logged = session.is_over or session.is_turn_open is False
        quiet_at = (reply.ended_at or reply.timestamp or 0) + _QUIET_MS
        if is_end_logged or quiet_at <= now:
            found.failed_request = failure
        else:
            found.look_again_at = quiet_at
    return found


def _failure_of_last_request(result: Evaluation) -> tuple[str, Finding] | None:
    if not result.requests or result.requests[-1].verdict is VerdictKind.IN_PROGRESS:
        return None
    request = result.requests[-1]
    own = [finding for finding in result.findings if finding.steps[0] >= request.step and not finding.dismissed]
    ranked = (finding for kind in FAILED_REQUEST_KINDS for finding in own if finding.kind == kind)
    return next(((request.step_id, finding) for finding in ranked), None)


def _last_activity(session: Session, number: int) -> int:
    """Returns when the work of a step last went on. A sub-agent's calls can be much later than the step itself."""
    step = session.steps[number - 1]
    following = session.steps[number : number + 1]
    at = step.timestamp or 0
    until = following[0].timestamp if following else None
    own = {call.id for call in step.calls}
    calls = list(step.calls)
    for subagent in session.subagents:
        is_its_own = subagent.parent_call_id in own
        calls += [call for call in subagent.calls if is_its_own or until is None or (call.started_at or 0) < until]
    return max([at, *((call.started_at or 0) + (call.duration_ms or 0) for call in calls)])
