"""Records the user's verdicts: dismissing a finding, marking a session as worked or failed, and reviewing it."""

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.findings import Mark
from codeagent_eval.core.model.requests import RequestCorrection
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import catalogue, triage
from codeagent_eval.library.views import dismissals, inspection
from codeagent_eval.service.sessions import Sessions


def marked_sessions(sessions: Sessions) -> list[tuple[Summary, Mark]]:
    """Returns the marked sessions in the index, newest first. Archived ones and sub-agents are included."""
    return [(summary, summary.mark) for summary in catalogue.summaries(sessions.library_ref) if summary.mark]


def find_finding(sessions: Sessions, session_id: str, reference: str, cancel: CancelToken) -> str:
    """Returns the id of the session's finding for which `reference` is the id or a unique prefix."""
    findings = sessions.app.foreground.call(cancel, inspection.analyse, sessions.library_ref, session_id).rules.findings
    if found := catalogue.match(reference, list(dict.fromkeys(finding.id for finding in findings))):
        return found
    raise InputError(tr("The session has no finding “{id}”. List them with `codeagent-eval analyze`.", id=reference))


def dismiss(sessions: Sessions, session_id: str, finding_ids: list[str], dismissed: bool, cancel: CancelToken) -> None:
    """Dismisses the findings, or restores them if `dismissed` is false, and grades the session's row again."""
    if not dismissed:
        find_ids = dismissals.ids_to_restore
        finding_ids = sessions.app.foreground.call(cancel, find_ids, sessions.library_ref, session_id, finding_ids)
    triage.dismiss(sessions.library_ref, session_id, finding_ids, dismissed)
    sessions.bring_up_to_date(session_id, cancel)


def correct_request(
    sessions: Sessions, session_id: str, step_id: str, correction: RequestCorrection | None, cancel: CancelToken
) -> None:
    """Corrects the request with this `step_id`, or with `None` gives it back to the rules. The row is graded again."""
    triage.correct_request(sessions.library_ref, session_id, step_id, correction)
    sessions.bring_up_to_date(session_id, cancel)


def mark(sessions: Sessions, session_id: str, value: Mark | None) -> None:
    triage.mark(sessions.library_ref, session_id, value)


def review(sessions: Sessions, session_id: str, reviewed: bool) -> None:
    triage.review(sessions.library_ref, session_id, reviewed)
