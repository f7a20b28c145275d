"""The kinds of finding, and their words. A finding is stored as a kind with parameters, and worded when shown."""

from codeagent_eval.core.model.findings import Band, Finding, Outcome, Status
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.wording.kinds.kind import Sentence
from codeagent_eval.core.wording.kinds.security import SECURITY_KINDS
from codeagent_eval.core.wording.kinds.work import WORK_KINDS

KINDS = WORK_KINDS | SECURITY_KINDS
_STATUSES = {
    Status.VERIFIED: (mark("Verified"), mark("A check passed after the last change.")),
    Status.UNVERIFIED: (mark("Unverified"), mark("Nothing shows that the last change works.")),
    Status.FAILING: (mark("Ended failing"), mark("A check was still failing at the end.")),
    Status.GAVE_UP: (mark("Gave up"), mark("The agent said that it could not do the task.")),
    Status.CUT_OFF: (mark("Cut off"), mark("The session stops before the agent had finished.")),
    Status.IN_PROGRESS: (mark("In progress"), mark("The agent is still at work, so the grade may change.")),
    Status.NO_CHANGES: (mark("No changes"), mark("The agent edited no file.")),
}
_BANDS = {
    Band.LOW: mark("Less likely than most to have worked"),
    Band.MIDDLE: mark("May or may not have worked"),
    Band.HIGH: mark("More likely than most to have worked"),
}


def title(kind: str) -> str:
    return tr(KINDS[kind].title) if kind in KINDS else kind.replace("_", " ").capitalize()


def message(finding: Finding) -> str:
    return _worded(KINDS[finding.kind].message, finding, finding.message) if finding.kind in KINDS else finding.message


def suggestion(finding: Finding) -> str:
    stored = finding.suggestion
    return _worded(KINDS[finding.kind].suggestion, finding, stored) if finding.kind in KINDS else stored


def advice(kind: str) -> str | None:
    """A line to paste into the agent's instructions file. `None` for a kind that is to a session's credit."""
    from codeagent_eval.core.wording.kinds.advice import STANDING_RULES  # not at start-up

    return tr(STANDING_RULES[kind]) if kind in STANDING_RULES else None


def status_title(status: Status) -> str:
    return tr(_STATUSES[status][0])


def status_meaning(status: Status) -> str:
    return tr(_STATUSES[status][1])


def band(value: Band) -> str:
    return tr(_BANDS[value])


def ending(outcome: Outcome | None, capped_by: str | None) -> list[str]:
    """The outcome, its likelihood and any cap, a line each."""
    lines = (
        [
            formatting.labelled(status_title(outcome.status), status_meaning(outcome.status)),
            tr("{sentence}.", sentence=band(outcome.band)),
        ]
        if outcome
        else []
    )
    return [*lines, tr("The grade is capped by this finding: {title}.", title=title(capped_by))] if capped_by else lines


def _worded(sentence: Sentence, finding: Finding, stored: str) -> str:
    try:
        return tr(sentence, **finding.params) if isinstance(sentence, str) else sentence(finding.params)
    except (KeyError, ValueError):  # saved by a version whose wording took other parameters
        if not stored:
            raise
        return stored
