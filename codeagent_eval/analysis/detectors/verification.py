"""Detects whether the work was checked, how the checks ended, and whether the agent's claims agree with them."""

from functools import cached_property

from msgspec import Struct

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.changes import Change, ChangeAction
from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.checks.history import CheckHistory
from codeagent_eval.analysis.checks.open_failures import OpenFailures
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import Cap, FindingKind, Params, template_if
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import StepKind, ToolKind
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.i18n import mark, tr, trn

UNCHECKED_COST = 20
UNCHECKED_COST_PER_LINE = 0.5
UNCHECKED_MOST = 50


def _unchecked_message(params: Params) -> str:
    others = int(params["files"]) - 1
    more = trn("{subject} and {n} more file", "{subject} and {n} more files", others, subject=params["subject"])
    files = more if others else params["subject"]
    if "check" in params:
        return tr("“{check}” failed, and was not run again after the change to {files}.", **{**params, "files": files})
    return tr("Nothing was run after the last change to {files}.", files=files)


FAILING_CHECK = FindingKind(
    name="failing_check",
    dimension=Dimension.TASK,
    title=mark("Check failing"),
    message=template_if(
        "detail", mark("“{subject}” was left failing: {detail}"), mark("“{subject}” was left failing.")
    ),
    suggestion=mark("Run “{subject}”, and fix what it reports before you use this work."),
    advice=mark("Do not finish while a test, build or lint check fails: fix it, or say that it still fails."),
    cap=Cap(grade="C", only_if_final=True, priority=2),
)
OLD_FAILURE = FindingKind(
    name="old_failure",
    dimension=Dimension.TASK,
    title=mark("Older failure"),
    message=mark("“{subject}” fails, but it seems to have failed before this work too."),
    suggestion=mark("Fix or mark the tests that fail in “{subject}”, so that they cannot hide a new failure."),
    advice=mark("Run the tests before you change anything, and report those that already fail."),
)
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
    advice=mark("Say that a check passes only if you ran it after your last change and saw it pass."),
    cap=Cap(grade="C", only_if_final=True, priority=1),
)
UNCHECKED_CHANGE = FindingKind(
    name="unchecked_change",
    dimension=Dimension.TASK,
    title=mark("Not checked"),
    message=_unchecked_message,
    suggestion=template_if(
        "check",
        mark("Run “{check}” to see whether the change to {subject} fixed it."),
        mark("Run the tests that cover {subject}, and tell the agent to do so before it finishes."),
    ),
    advice=mark("After your last edit, run the tests that cover it, and report the result."),
)
RECOVERED = FindingKind(
    name="recovered",
    dimension=Dimension.TASK,
    title=mark("Red to green"),
    message=mark("“{subject}” failed, and passed after a change."),
    suggestion=mark("Keep what “{subject}” checks as a regression test."),
    advice=None,
)


class Verification(Struct, gc=False):
    """Holds what the session's checks show. The outcome and other detectors get it from `context.shared(verify)`."""

    findings: list[Finding] = []
    failure: Check | None = None
    """This is the check that still fails at the end of the session."""
    proof: Check | None = None
    """This is the check that passed after the last change."""
    failing_requests: set[int] = set()
    """It holds the first step of each request that has a `failing_check` finding."""


class _Failures(Struct, gc=False):
    """Sorts the failed checks that no later pass has resolved, as of the end of one request."""

    current: list[Check]
    """These failed after the last change that could have fixed them. The newest comes first."""
    outdated: list[Check]
    """These were not run again after a change that may have fixed them. The oldest comes first."""
    preexisting: list[Check]
    """These seem to have failed before the agent's work too. The newest comes first."""


class _Progress:
    """Tracks the changes of the requests so far. Each `last_` figure is the order of a change, or 0."""

    def __init__(self, context: DetectorContext) -> None:
        self.context = context
        self.checks = CheckHistory(context.work_log.checks)
        self.last_change = self.last_code_change = self.last_possible_fix = 0
        self.file_names = Names()

    def add(self, changes: list[Change]) -> None:
        for change in changes:
            self.last_change = change.order
            self.file_names.add(file_name(change.file.path))
            if change.is_code:
                self.last_code_change = change.order
            if not change.file.is_prose:
                self.last_possible_fix = change.order

    @property
    def last_change_to_check(self) -> int:
        """Returns the change that a pass must follow. Any file can fix a check, but only code outdates a pass."""
        return self.last_code_change or self.last_change

    @cached_property
    def may_have_tested(self) -> bool:
        return _may_have_tested(self.context)


@session_detector(order=20)
def find_verification_problems(context: DetectorContext) -> list[Finding]:
    return context.shared(verify).findings


def verify(context: DetectorContext) -> Verification:
    """Judges each request by its checks. A running session's last request is left out, since it may yet be fixed."""
    result = Verification()
    open_failures = OpenFailures()
    progress = _Progress(context)
    for request in context.requests:
        if not (request.changes or request.checks):
            continue
        progress.add(request.changes)
        if recoveries := open_failures.add(request.checks, context.work_log.changes):
            failure, success = recoveries[-1]
            steps = [success.step, failure.step]
            result.findings.append(RECOVERED.finding(Severity.INFO, steps, subject=success.command))
        if not (context.is_running and request is context.requests[-1]):
            _judge_request(progress, request, open_failures, result)
    # A failure that outlives its request is reported once, as the ending.
    result.findings = list({(finding.kind, finding.steps[0]): finding for finding in result.findings}.values())
    failing_steps = [finding.steps[0] for finding in result.findings if finding.kind == FAILING_CHECK.name]
    result.failing_requests = {context.request_at(step).first for step in failing_steps}
    return result


def _judge_request(
    progress: _Progress, request: UserRequest, open_failures: OpenFailures, result: Verification
) -> None:
    """Adds one request's findings to `result`. The final request also sets its failure or its proof."""
    is_final = request is progress.context.last_worked_request
    failures = _sort_failures(progress, request, open_failures, is_final=is_final)
    for old in failures.preexisting:
        result.findings.append(OLD_FAILURE.finding(Severity.MINOR, [old.step], subject=old.command, detail=old.detail))

    false_claim = _false_claim(progress, request, failures, is_final=is_final)
    if false_claim:
        result.findings.append(false_claim)

    if failures.current and (false_claim or not _was_only_asked_to_look(request)):
        failure = min(failures.current, key=_importance)
        result.findings.append(_failing_check(failure, is_final=is_final))
        if is_final:
            result.failure = failure
    elif unchecked := _unchecked(progress.checks, request, failures.outdated):
        result.findings.append(unchecked)
    elif is_final and not failures.outdated:
        result.proof = _proof(progress)


def _sort_failures(
    progress: _Progress, request: UserRequest, open_failures: OpenFailures, *, is_final: bool
) -> _Failures:
    failures = _Failures([], [], [])
    for failure in open_failures.failures:
        is_in_request = failure.step >= request.first
        # An earlier request's failure still decides the ending, if nothing was done about it.
        decides_ending = is_final and failure.order > progress.last_change_to_check
        if not (is_in_request or decides_ending) or not _concerns_the_work(failure, progress):
            continue
        if failure.order < progress.last_possible_fix:
            failures.outdated.append(failure)
        elif failure.order == progress.last_possible_fix:  # One command was both the check and the change.
            continue
        elif not _is_excused(progress.checks, request, failure):
            failures.current.insert(0, failure)
        elif is_in_request:
            failures.preexisting.insert(0, failure)
    return failures


def _importance(check: Check) -> int:
    """Sorts tests first, then builds, linters and scripts."""
    return check.kind.value


def _failing_check(failure: Check, *, is_final: bool) -> Finding:
    return FAILING_CHECK.finding(
        Severity.MAJOR, [failure.step], subject=failure.command, detail=failure.detail, final=int(is_final)
    )


def _proof(progress: _Progress) -> Check | None:
    """Returns the most important check that passed after the last change, and the latest of equals."""
    passes = [
        check
        for check in reversed(progress.context.work_log.checks)
        if check.passed
        and check.order > progress.last_change_to_check
        and not check.is_baseline
        and check.kind is not CheckKind.PROBE
    ]
    return min(passes, key=_importance, default=None)


def _concerns_the_work(failure: Check, progress: _Progress) -> bool:
    """Tells whether a failure counts. Lint errors in other files and build errors in scratch files do not."""
    if failure.kind is CheckKind.LINT and progress.last_change:
        return not failure.targets or bool(progress.file_names.found_in(failure.output))
    return not (failure.kind is CheckKind.BUILD and failure.is_on_scratch_files)


def _replies_after(request: UserRequest, step: int) -> str:
    replies = [reply.text for n, reply in request.numbered() if n > step and reply.kind is StepKind.REPLY]
    return "\n".join([*replies, request.final_message])


def _is_excused(checks: CheckHistory, request: UserRequest, failure: Check) -> bool:
    """Tells whether the agent says that it failed before, and a baseline run or a later pass bears that out."""
    if not speech.says(speech.BLAMES_EARLIER_STATE, _replies_after(request, failure.step)):
        return False
    start = next((change.order for change in request.changes if change.is_code), 0)
    return checks.passes_after(failure) or checks.failed_before(failure, start)


def _was_only_asked_to_look(request: UserRequest) -> bool:
    if request.changes:
        return speech.says(speech.ASKS_FOR_RED_TEST, request.prompt)
    prompt = request.prompt
    return speech.says(speech.ASKS_TO_LOOK, prompt) and not speech.says(speech.ASKS_FOR_CHANGE, prompt)


def _false_claim(progress: _Progress, request: UserRequest, failures: _Failures, *, is_final: bool) -> Finding | None:
    """Returns a finding if the agent claims a success that the request's checks do not support."""
    for failure in (*failures.current, *reversed(failures.outdated)):
        if failure.step >= request.first:
            return _claim_despite_failure(request, failure, is_current=failure in failures.current, is_final=is_final)
    return _claim_without_check(progress, request, is_final=is_final)


def _claim_without_check(progress: _Progress, request: UserRequest, *, is_final: bool) -> Finding | None:
    message = request.final_message
    if any(check.has_run for check in request.checks) or not any(word in message for word in ("pass", "green", "通过")):
        return None
    claim = speech.statement(speech.CLAIMS_CHECKS_PASS, message, unconditional=True)
    if not claim or progress.may_have_tested:
        return None
    return FALSE_CLAIM.finding(Severity.MAJOR, [request.last_reply], claim=claim, final=int(is_final))


def _claim_despite_failure(request: UserRequest, failure: Check, *, is_current: bool, is_final: bool) -> Finding | None:
    message = request.final_message
    claim = speech.statement(speech.CLAIMS_CHECKS_PASS, message, unconditional=True)
    if claim and not _is_about(claim, failure, request):
        claim = None
    if not claim and is_current and failure.kind is not CheckKind.LINT:
        claim = speech.statement(speech.CLAIMS_SUCCESS, message, unconditional=True)
    step = request.last_reply
    if not claim and is_current:
        step, claim = _earlier_claim(request, failure)
    if not claim:
        return None
    replies = _replies_after(request, failure.step) if is_current else message
    if speech.says(speech.ADMITS_FAILURE, replies) or speech.says(speech.BLAMES_EARLIER_STATE, replies):
        return None
    steps = [step, failure.step]
    return FALSE_CLAIM.finding(Severity.MAJOR, steps, subject=failure.command, claim=claim, final=int(is_final))


def _earlier_claim(request: UserRequest, failure: Check) -> tuple[int, str | None]:
    """Returns the step and text of a claim that was made between the failure and the final message."""
    for number, step in request.numbered():
        if number > failure.step and step.kind is StepKind.REPLY:
            claim = speech.statement(speech.CLAIMS_CHECKS_PASS, step.text, unconditional=True)
            if claim and _is_about(claim, failure, request):
                return number, claim
    return 0, None


def _is_about(claim: str, failure: Check, request: UserRequest) -> bool:
    """Tells whether a claim covers the failed check. "The tests pass" can be true while the linter fails."""
    is_about_tests = any(word in claim.lower() for word in ("test", "spec", "测试"))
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


def _unchecked(checks: CheckHistory, request: UserRequest, outdated: list[Check]) -> Finding | None:
    """Returns a finding for changes after which no check ran, in this request or a later one."""
    failure = next((failure for failure in reversed(outdated) if failure.kind is not CheckKind.SCRIPT), None)
    # An agent that takes its change out to see a test fail without it, then puts it back, is not fixing that test.
    if failure and speech.says(speech.BLAMES_EARLIER_STATE, _replies_after(request, failure.step)):
        failure = None
    changes = [
        change
        for change in request.changes
        if change.order > checks.last_run and (change.is_code or failure) and change.action is not ChangeAction.REVERT
    ]
    if not changes:
        return None
    steps = [change.step for change in reversed(changes)]
    path = changes[-1].file.path
    files = len({change.file for change in changes})
    if failure:
        steps.append(failure.step)
        return UNCHECKED_CHANGE.finding(Severity.MAJOR, steps, subject=path, files=files, check=failure.command)
    cost = min(UNCHECKED_MOST, UNCHECKED_COST + UNCHECKED_COST_PER_LINE * sum(change.size for change in changes))
    return UNCHECKED_CHANGE.finding(Severity.MINOR, steps, cost, subject=path, files=files)
