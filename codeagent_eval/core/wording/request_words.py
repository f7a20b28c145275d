"""Words the verdicts of requests, and their figures, for the window, the terminal and reports."""

from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestFigures, RequestVerdict, VerdictCause, VerdictKind
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr, trn

_VERDICTS = {
    VerdictKind.IN_PROGRESS: mark("In progress"),
    VerdictKind.NEEDED_FIX: mark("Needed a fix"),
    VerdictKind.FAILED: mark("Failed"),
    VerdictKind.REDIRECTED: mark("Redirected"),
    VerdictKind.ANSWERED: mark("Answered"),
    VerdictKind.ACCEPTED: mark("Accepted"),
    VerdictKind.VERIFIED: mark("Verified"),
    VerdictKind.UNVERIFIED: mark("Unverified"),
}
_REACTIONS = {
    Reaction.DEFECT: mark("Reported a defect"),
    Reaction.REDIRECT: mark("Changed direction"),
    Reaction.NONE: mark("No objection"),
}
_REASONS = {
    VerdictCause.RUNNING: mark("The agent is still working on it."),
    VerdictCause.DEFECT_REPORTED: mark("You reported a defect in it at step {step}."),
    VerdictCause.REVERTED: mark("Its work was committed, and then reverted."),
    VerdictCause.CUT_OFF: mark("It was cut off before the agent had finished."),
    VerdictCause.GAVE_UP: mark("The agent said that it could not do the task."),
    VerdictCause.CHECK_FAILING: mark("It left a check failing at step {step}."),
    VerdictCause.REDIRECTED: mark("You steered it elsewhere, and named no fault."),
    VerdictCause.NO_CHANGE_NEEDED: mark("It changed no file, and was not meant to."),
    VerdictCause.COMMITTED: mark("You had it committed."),
    VerdictCause.IN_A_COMMIT: mark("Its work is in a commit."),
    VerdictCause.MOVED_ON: mark("You moved on without objecting."),
    VerdictCause.CHECK_PASSED: mark("A check passed after the last change."),
    VerdictCause.NO_CHECK: mark("Nothing shows that the last change works."),
    VerdictCause.ONLY_PROSE: mark("It changed only prose, and nobody has reacted to it yet."),
    VerdictCause.NOTHING_CHANGED: mark("You asked for a change, and the agent made none."),
    VerdictCause.CALL_DENIED: mark("It changed nothing, and its last call, at step {step}, was refused or blocked."),
    VerdictCause.SET_BY_USER: mark("You set this verdict."),
    VerdictCause.SET_BY_JUDGE: mark("A judge read the session and decided this."),
}


def headline(figures: RequestFigures) -> str:
    """Returns a sentence such as "9 of 12 changes worked first time. Rework cost $4.10.", or "" with no requests."""
    if not figures.requests:
        return ""
    return formatting.join_sentences(_first_tries(figures), _rework(figures))


def verdict_label(verdict: VerdictKind) -> str:
    return tr(_VERDICTS[verdict])


def reaction_label(reaction: Reaction) -> str:
    return tr(_REACTIONS[reaction])


def check_label(request: RequestVerdict) -> str:
    """Says whether a check passed after the request's last change. It is "" if there was nothing to check."""
    if request.check:
        return tr("check passed") if request.check == "passed" else tr("check failed")
    if request.verdict is VerdictKind.VERIFIED and request.cause is VerdictCause.SET_BY_JUDGE:
        return ""  # The judge saw a check that the rules do not know.
    return tr("not checked") if request.has_changes and not request.only_prose else ""


def reason(request: RequestVerdict) -> str:
    return request.judge_reason or tr(_REASONS[request.cause], step=request.reason_step)


def explanation(request: RequestVerdict) -> str:
    """Returns the reason for a verdict, followed by the person's own words if they objected."""
    quote = request.quote and tr("“{quote}”", quote=request.quote)
    return formatting.join_sentences(judge_reading(request) or reason(request), quote)


def judge_reading(request: RequestVerdict) -> str:
    """Returns a judge's reason for the verdict, marked as the judge's. It is "" if no judge gave one."""
    return request.judge_reason and tr("A judge read it: {reason}", reason=request.judge_reason)


def facts(request: RequestVerdict) -> list[str]:
    """Returns what is known of a request's check, files and cost."""
    files = trn("{n} file", "{n} files", len(request.files)) if request.files else ""
    cost = "" if request.cost.usd is None else request.cost.text
    return [fact for fact in (check_label(request), files, cost) if fact]


def cost_text(request: RequestVerdict) -> str:
    return formatting.UNKNOWN if request.cost.usd is None else request.cost.text


def _first_tries(figures: RequestFigures) -> str:
    if not figures.first_tries:
        return trn(
            "{n} request, with no finished change to rate.",
            "{n} requests, with no finished change to rate.",
            figures.requests,
        )
    return trn(
        "{worked} of {n} change worked first time.",
        "{worked} of {n} changes worked first time.",
        figures.first_tries,
        worked=formatting.number(figures.worked_first_time),
    )


def _rework(figures: RequestFigures) -> str:
    if not figures.rework_requests:
        return ""
    if figures.rework_cost.usd is not None:
        return tr("Rework cost {cost}.", cost=figures.rework_cost.text)
    return trn("Rework took {n} request.", "Rework took {n} requests.", figures.rework_requests)
