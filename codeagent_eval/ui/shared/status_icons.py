"""Gives each outcome and severity an icon and a tone, which are always shown with a word."""

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.findings import BAD_ENDINGS, Finding, Outcome, Severity, Status, Verdict
from codeagent_eval.core.model.requests import VerdictKind
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import live_words, result_words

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
VERDICT_ICONS = {
    VerdictKind.IN_PROGRESS: ("loader-circle", "blue"),
    VerdictKind.NEEDED_FIX: ("wrench", "orange"),
    VerdictKind.FAILED: ("circle-x", "red"),
    VerdictKind.REDIRECTED: ("corner-down-right", "blue"),
    VerdictKind.ANSWERED: ("message-square", "muted"),
    VerdictKind.ACCEPTED: ("check", "green"),
    VerdictKind.VERIFIED: ("circle-check", "green"),
    VerdictKind.UNVERIFIED: ("circle-question-mark", "muted"),
}
FATE_ICONS = {
    Fate.SHIPPED: ("git-merge", "green"),
    Fate.COMMITTED: ("git-commit-horizontal", "blue"),
    Fate.UNCOMMITTED: ("file-pen", "muted"),
    Fate.REVERTED: ("undo-2", "red"),
    Fate.DISCARDED: ("trash", "orange"),
    Fate.NO_CHANGES: ("circle-minus", "muted"),
    Fate.UNKNOWN: ("circle-question-mark", "muted"),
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


def outcome_icon(outcome: Outcome) -> tuple[str, str]:
    return ("message-square", "muted") if outcome.trivial else STATUS_ICONS[outcome.status]


def live_icon(session: live_words.LiveSession) -> tuple[str, str]:
    return ("pause", "accent_text") if session.waiting_for else ("activity", "blue")


def row_icon(summary: Summary) -> tuple[str, str, str] | None:
    """Returns the icon, tone and word for a session's row.

    A wait for the user comes first. Next is the user's mark, and then a judge's verdict, though that never hides a
    critical finding. Otherwise the row names whatever matters most: a serious finding, a bad ending, the requests that
    needed a fix, or the outcome.
    """
    if summary.is_waiting:
        return *live_icon(summary), live_words.state(summary)
    outcome = summary.outcome
    severity = summary.severity
    if summary.verdict and (summary.mark or severity is not Severity.CRITICAL):
        return *MARK_ICONS[summary.verdict], kinds.shown_outcome(summary)
    if outcome is None:
        return None
    is_notable_status = outcome.status in BAD_ENDINGS or outcome.status is Status.IN_PROGRESS
    if severity and (severity is Severity.CRITICAL or (severity is Severity.MAJOR and not is_notable_status)):
        return *SEVERITY_ICONS[severity], kinds.title(summary.finding_kinds[0])
    if summary.needed_fix and not is_notable_status:
        return *VERDICT_ICONS[VerdictKind.NEEDED_FIX], _fixes(summary)
    return *outcome_icon(outcome), kinds.outcome_title(outcome)


def further_fixes(summary: Summary) -> str:
    """Says how many requests needed a fix, if any did and the row's word is about something else."""
    sign = row_icon(summary) if summary.needed_fix else None
    return _fixes(summary) if sign and sign[2] != _fixes(summary) else ""


def _fixes(summary: Summary) -> str:
    return trn("{n} needed a fix", "{n} needed a fix", summary.needed_fix)
