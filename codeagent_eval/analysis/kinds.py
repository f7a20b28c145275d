"""Words findings and outcomes in the current language. A finding is stored as a kind with parameters."""

from codeagent_eval.analysis.finding_kind import Sentence
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.core.model.findings import NO_EVIDENCE, Band, Finding, Outcome, Status, Verdict
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr

_STATUSES = {
    Status.VERIFIED: (mark("Verified"), mark("A check passed after the last change.")),
    Status.UNVERIFIED: (mark("Unverified"), mark("Nothing shows that the last change works.")),
    Status.FAILING: (mark("Ended failing"), mark("A check was still failing at the end.")),
    Status.GAVE_UP: (mark("Gave up"), mark("The agent said that it could not do the task.")),
    Status.CUT_OFF: (mark("Cut off"), mark("The session stops before the agent had finished.")),
    Status.IN_PROGRESS: (mark("In progress"), mark("The agent is still at work, so the grade may change.")),
    Status.NO_CHANGES: (mark("No changes"), mark("The agent edited no file.")),
}
_VERDICTS = {Verdict.WORKED: mark("Worked"), Verdict.FAILED: mark("Failed")}
_BANDS = {
    Band.LOW: mark("Low likelihood"),
    Band.MIDDLE: mark("Middle likelihood"),
    Band.HIGH: mark("High likelihood"),
}


def title(kind_name: str) -> str:
    """Returns the title of a kind of finding. A kind from a later version is titled by its name."""
    if kind_name == NO_EVIDENCE:
        return tr("No positive evidence")
    kind = finding_kinds().get(kind_name)
    return tr(kind.title) if kind else kind_name.replace("_", " ").capitalize()


def message(finding: Finding) -> str:
    """Returns the sentence that says what happened."""
    kind = finding_kinds().get(finding.kind)
    return _worded(kind.message, finding, finding.message) if kind else finding.message


def suggestion(finding: Finding) -> str:
    """Returns the sentence that tells the user what to do about a finding."""
    kind = finding_kinds().get(finding.kind)
    return _worded(kind.suggestion, finding, finding.suggestion) if kind else finding.suggestion


def status_title(status: Status) -> str:
    return tr(_STATUSES[status][0])


def status_meaning(status: Status) -> str:
    return tr(_STATUSES[status][1])


def band(value: Band) -> str:
    return tr(_BANDS[value])


def outcome_title(outcome: Outcome) -> str:
    if outcome.reported_broken:
        return tr("Reported broken")
    if outcome.docs_only:
        return tr("Docs only")
    return tr("Trivial chat") if outcome.trivial else status_title(outcome.status)


def outcome_meaning(outcome: Outcome) -> str:
    if outcome.reported_broken:
        return tr("You reported a defect in the last change, and it was not fixed.")
    if outcome.docs_only:
        return tr("The agent changed only documents, so there was nothing to run.")
    if outcome.trivial:
        return tr("The agent only gave a short answer, so this session is in no mean.")
    return status_meaning(outcome.status)


def shown_outcome(summary: Summary) -> str:
    """Returns the outcome for a row: the user's mark, or else the judge's verdict, or else the rules'. It may be ""."""
    if summary.verdict:
        return tr(_VERDICTS[summary.verdict])
    return outcome_title(summary.outcome) if summary.outcome else ""


def verdict_sentence(mark: Verdict | None, judged: Verdict | None) -> str:
    """Says what the user, or else a judge, decided about a session. It is "" if neither has."""
    if mark:
        return tr("You marked it as worked.") if mark is Verdict.WORKED else tr("You marked it as failed.")
    if judged:
        return tr("A judge found that it worked.") if judged is Verdict.WORKED else tr("A judge found that it failed.")
    return ""


def ending(outcome: Outcome | None, capped_by: str | None) -> list[str]:
    """Returns a line each for the outcome and any cap on the grade."""
    lines = []
    if outcome:
        lines.append(formatting.labelled(outcome_title(outcome), outcome_meaning(outcome)))
    if capped_by == NO_EVIDENCE:
        lines.append(tr("An S needs a check that passed after the last change, or work that you had committed."))
    elif capped_by:
        lines.append(tr("The grade is capped by this finding: {title}.", title=title(capped_by)))
    return lines


def _worded(sentence: Sentence, finding: Finding, stored: str) -> str:
    try:
        return tr(sentence, **finding.params) if isinstance(sentence, str) else sentence(finding.params)
    except (KeyError, ValueError):  # It was saved by a version whose wording took other parameters.
        if not stored:
            raise
        return stored
