"""Finds the loops and critical findings that a session has had lately. It can run in a child process."""

from codeagent_eval.core.model.alerts import MAX_CLOCK_SKEW_MS
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import Session
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection


def alarming(library_ref: LibraryRef, session_id: str, since: int, now: int) -> list[Finding]:
    """Returns the findings that deserve an alert, most severe first. Raises `InputError` if the log is gone."""
    session, spend = inspection.load(library_ref, session_id)
    conditions = inspection.conditions_of(library_ref, session_id, with_readings=True)
    findings = grade_by_rules(session, spend, conditions=conditions).findings
    return [
        finding
        for finding in findings
        if (finding.kind == "loop" or finding.severity is Severity.CRITICAL)
        and not finding.dismissed
        and max(finding.steps) > session.copied_steps
        and since < _last_activity(session, max(finding.steps)) < now + MAX_CLOCK_SKEW_MS
    ]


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
