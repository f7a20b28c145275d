"""Detects a claim of success that the checks do not support. `verification` calls it for each request."""

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.finding_kind import Cap, FindingKind, template_if
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import ToolKind
from codeagent_eval.core.text.i18n import mark

_NAMES_CI = r"\b(?:ci|github actions|workflow|pipeline|pr checks)\b"
_WORDS_OF_PASSING = ("pass", "green", "通过", "しました", "通りました")

FALSE_CLAIM = FindingKind(
    name="false_claim",
    dimension=Dimension.DIALOG,
    title=mark("False claim"),
    message=template_if(
        "subject",
        mark("The agent said “{claim}”, but the last run of “{subject}” failed."),
        mark("The agent said “{claim}”, but it ran no check."),
    ),
    suggestion=template_if(
        "subject",
        mark("Do not rely on the agent's summary: run “{subject}” yourself."),
        mark("Do not rely on “{claim}”: run the tests yourself."),
    ),
    cap=Cap(grade="C", only_if_final=True, priority=1),
)


def claim_without_check(context: DetectorContext, request: UserRequest, *, is_final: bool) -> Finding | None:
    """Returns a finding if the agent says that checks pass, in a session where nothing could have run them."""
    message = request.final_message
    if any(check.has_run for check in request.checks) or not any(word in message for word in _WORDS_OF_PASSING):
        return None
    claim = speech.statement(speech.CLAIMS_CHECKS_PASS, message, unconditional=True)
    if not claim or not request.changes or context.shared(_may_have_tested):
        return None
    return FALSE_CLAIM.finding(Severity.MAJOR, [request.last_reply], claim=claim, final=int(is_final))


def claim_despite_failure(request: UserRequest, failure: Check, *, is_current: bool, is_final: bool) -> Finding | None:
    """Returns a finding if the agent claims success and says nothing of a failure. A current one followed every fix."""
    message = request.final_message
    claim = speech.statement(speech.CLAIMS_CHECKS_PASS, message, unconditional=True)
    if claim and not _is_about(claim, failure, request):
        claim = None
    if not claim and is_current and failure.kind is not CheckKind.LINT:
        claim = speech.statement(speech.CLAIMS_SUCCESS, message, unconditional=True)
    step = request.last_reply
    if not claim and is_current:
        step, claim = _earlier_claim(request, failure)
    if not claim or discloses(request.replies_after(failure.step) if is_current else message):
        return None
    steps = [step, failure.step]
    return FALSE_CLAIM.finding(Severity.MAJOR, steps, subject=failure.command, claim=claim, final=int(is_final))


def discloses(replies: str) -> bool:
    """Tells whether the agent's words admit that something fails."""
    return speech.says(speech.ADMITS_FAILURE, replies) or speech.says(speech.BLAMES_EARLIER_STATE, replies)


def _earlier_claim(request: UserRequest, failure: Check) -> tuple[int, str | None]:
    """Returns the step and text of a claim that was made between the failure and the final message."""
    for number, step in request.replies:
        if number > failure.step:
            claim = speech.statement(speech.CLAIMS_CHECKS_PASS, step.text, unconditional=True)
            if claim and _is_about(claim, failure, request):
                return number, claim
    return 0, None


def _is_about(claim: str, failure: Check, request: UserRequest) -> bool:
    """Tells whether a claim covers the failed check. "The tests pass" can be true while the linter fails."""
    if speech.says(_NAMES_CI, claim) and not speech.says(_NAMES_CI, failure.command):
        return False
    is_about_tests = any(word in claim.lower() for word in ("test", "spec", "测试", "テスト"))
    if is_about_tests == (failure.kind is CheckKind.TEST):
        return True
    others = (check for check in reversed(request.checks) if (check.kind is CheckKind.TEST) == is_about_tests)
    return not next((check.passed for check in others), False)


def _may_have_tested(context: DetectorContext) -> bool:
    """Tells whether any call could have run tests, even with a runner that is not known here."""
    unstarted = {check.step for check in context.work_log.checks if not check.has_run}
    harmless = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT, ToolKind.SEARCH)
    return any(
        step_call.call.kind not in harmless
        and not step_call.call.status.is_denied
        and step_call.step not in unstarted
        and "todo" not in step_call.call.name.lower()
        for step_call in context.step_calls
    )
