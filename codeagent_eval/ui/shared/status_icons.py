"""Gives each outcome and severity an icon and a tone, which are always shown with a word."""

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import BAD_ENDINGS, Finding, Severity, Status, Verdict
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words

STATUS_ICONS = {
    Status.VERIFIED: ("circle-check", "green"),
    Status.UNVERIFIED: ("circle-question-mark", "muted"),
    Status.FAILING: ("circle-x", "red"),
    Status.GAVE_UP: ("flag", "red"),
    Status.CUT_OFF: ("circle-stop", "orange"),
    Status.IN_PROGRESS: ("loader-circle", "blue"),
    Status.NO_CHANGES: ("circle-minus", "muted"),
}
SEVERITY_ICONS = {
    Severity.INFO: ("info", "blue"),
    Severity.MINOR: ("circle-alert", "yellow"),
    Severity.MAJOR: ("triangle-alert", "orange"),
    Severity.CRITICAL: ("octagon-alert", "red"),
}
MARK_ICONS = {Verdict.WORKED: ("thumbs-up", "green"), Verdict.FAILED: ("thumbs-down", "red")}
_POSITIVE_KINDS = ("recovered",)


def finding_icon(finding: Finding) -> tuple[str, str, str]:
    """Returns the finding's icon, tone and word."""
    if finding.dismissed:
        return "eye-off", "muted", tr("Dismissed")
    if finding.kind in _POSITIVE_KINDS:
        return "circle-check", "green", tr("Good sign")
    return *SEVERITY_ICONS[finding.severity], result_words.severity(finding.severity)


def row_icon(summary: Summary) -> tuple[str, str, str] | None:
    """Returns the icon, tone and word for a session's row: its outcome's, unless a finding matters more."""
    status = summary.status
    severity = summary.severity
    if status is None:
        return None
    is_notable_status = status in BAD_ENDINGS or status is Status.IN_PROGRESS
    if severity and (severity is Severity.CRITICAL or (severity is Severity.MAJOR and not is_notable_status)):
        return *SEVERITY_ICONS[severity], kinds.title(summary.finding_kinds[0])
    return *STATUS_ICONS[status], kinds.status_title(status)
