"""Makes a copy of a session that holds no secret, and is still graded as the original was."""

from collections.abc import Collection

from msgspec import structs

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import FindingChanges, Session, Step, Subagent, ToolCall
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.grading.evidence import detected_findings


def redacted_copy(session: Session, scrubber: Scrubber, inherited: Collection[str]) -> Session:
    """Returns the session without its secrets. `inherited` names the requests that a fork copied from its parent."""
    redacted = structs.replace(
        session,
        title=scrubber.verbatim(session.title),
        instructions="",  # Only grading reads them, and `finding_changes` keeps their effect.
        steps=[_redacted_step(step, scrubber) for step in session.steps],
        hidden_calls=_redacted_calls(session.hidden_calls, scrubber),
        subagents=[_redacted_subagent(subagent, scrubber) for subagent in session.subagents],
        relayed_subagents=[_redacted_subagent(subagent, scrubber) for subagent in session.relayed_subagents],
        branch=session.branch and scrubber.verbatim(session.branch),
        pull_requests=list(map(scrubber.verbatim, session.pull_requests)),
        failures=[structs.replace(failure, text=scrubber.verbatim(failure.text)) for failure in session.failures],
    )
    if redacted != session:
        redacted.finding_changes = _finding_changes(
            session.inheriting(inherited), redacted.inheriting(inherited), scrubber
        )
    return redacted


def _redacted_calls(calls: list[ToolCall], scrubber: Scrubber) -> list[ToolCall]:
    return [scrubber.whole_call(call, with_reports=True) for call in calls]


def _redacted_subagent(subagent: Subagent, scrubber: Scrubber) -> Subagent:
    calls = _redacted_calls(subagent.calls, scrubber)
    return structs.replace(subagent, task=scrubber.verbatim(subagent.task), calls=calls)


def _redacted_step(step: Step, scrubber: Scrubber) -> Step:
    return structs.replace(
        step,
        text=scrubber.verbatim(step.text),
        thinking=scrubber.verbatim(step.thinking),
        calls=_redacted_calls(step.calls, scrubber),
    )


def _finding_changes(original: Session, redacted: Session, scrubber: Scrubber) -> FindingChanges | None:
    """Compares the findings, since a masked key is no longer a leak, and a mask can look like a syntax error."""
    try:
        before = detected_findings(original)
        after = detected_findings(structs.replace(redacted, finding_changes=None))
    except Exception:  # a session that cannot be graded must still lose its secrets
        return None
    weights_before = set(map(_weight, before))
    weights_after = set(map(_weight, after))
    hidden = [_redacted_finding(finding, scrubber) for finding in before if _weight(finding) not in weights_after]
    false_ids = [finding.id for finding in after if _weight(finding) not in weights_before]
    return FindingChanges(hidden, false_ids) if hidden or false_ids else None


def _weight(finding: Finding) -> tuple[object, ...]:
    return finding.id, finding.severity, finding.points, tuple(finding.steps)


def _redacted_finding(finding: Finding, scrubber: Scrubber) -> Finding:
    params = {key: scrubber.text(value) if isinstance(value, str) else value for key, value in finding.params.items()}
    return structs.replace(finding, params=params)
