"""The loops and critical acts that a session has shown lately. Can run in a child process."""

from codeagent_eval.core.model.alerts import CLOCKS_APART_MS
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import Session
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection


def alarming(library_ref: LibraryRef, session_id: str, since: int, now: int) -> list[Finding]:
    """Gravest first, without those that the user dismissed. Raises `InputError` if the log is gone."""
    session, spend = inspection.load(library_ref, session_id)
    findings = grade_by_rules(session, spend, conditions=inspection.conditions_of(library_ref, session_id)).findings
    return [
        each
        for each in findings
        if (each.kind == "loop" or each.severity is Severity.CRITICAL)
        and not each.dismissed
        and max(each.steps) > session.copied_steps
        and since < _last_act(session, max(each.steps)) < now + CLOCKS_APART_MS
    ]


def _last_act(session: Session, number: int) -> int:
    """A finding cites a sub-agent's call by a step of the main agent, which can be much older."""
    step, following = session.steps[number - 1], session.steps[number : number + 1]
    at, until = step.timestamp or 0, following[0].timestamp if following else None
    own = {call.id for call in step.calls}
    calls = list(step.calls)
    for helper in session.subagents:
        is_its_own = helper.parent_call_id in own
        calls += [each for each in helper.calls if is_its_own or until is None or (each.started_at or 0) < until]
    return max([at, *((each.started_at or 0) + (each.duration_ms or 0) for each in calls)])
