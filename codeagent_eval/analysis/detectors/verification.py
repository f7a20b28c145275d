"""Whether the work was checked, how the checks ended, and whether the agent's last word agrees with them."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.changes import Change, ChangeAction
from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.checks.history import CheckHistory
from codeagent_eval.analysis.checks.open_failures import OpenFailures
from codeagent_eval.analysis.context import DetectorContext, finding
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import StepKind, ToolKind
from codeagent_eval.core.text.cleaning import file_name

UNCHECKED_COST, UNCHECKED_COST_PER_LINE, UNCHECKED_MOST = 20, 0.5, 50


class Verification(Struct, gc=False):
    findings: list[Finding] = []
    failure: Check | None = None
    """What fails at the end of the session."""
    proof: Check | None = None
    """What passed after the last change."""


class _Progress:
    """Where the session stands after the requests so far. Each `last_` figure is the order of a change, or 0."""

    def __init__(self, context: DetectorContext) -> None:
        self.context, self.checks = context, CheckHistory(context.work_log.checks)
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

    @cached_property
    def may_have_tested(self) -> bool:
        return _may_have_tested(self.context)


def verify(context: DetectorContext, *, has_ended: bool) -> Verification:
    """Until the session `has_ended`, its last request can still be checked and mended."""
    result, board, progress = Verification(), OpenFailures(), _Progress(context)
    worked = [request for request in context.requests if request.changes or request.checks]
    for request in worked:
        is_final = request is worked[-1]
        progress.add(request.changes)
        recoveries = board.add(request.checks, context.work_log.changes)
        if recoveries:
            failure, success = recoveries[-1]
            result.findings.append(
                finding("recovered", Severity.INFO, [success.step, failure.step], subject=success.command)
            )
        if has_ended or request is not context.requests[-1]:
            result.findings += _judge(progress, request, board, result if is_final else None)
    # A failure that outlives its request is told once, as the ending.
    result.findings = list({(each.kind, each.steps[0]): each for each in result.findings}.values())
    return result


def _judge(
    progress: _Progress, request: UserRequest, board: OpenFailures, final: Verification | None
) -> Iterator[Finding]:
    changed = progress.last_code_change or progress.last_change
    # An earlier request's failure still decides the ending, if nothing was done about it.
    failures = [each for each in board.failures if each.step >= request.first or (final and each.order > changed)]
    failures = [each for each in failures if _concerns_the_work(each, progress)]
    # Any file can mend a check, but only code puts a pass out of date.
    mended = progress.last_possible_fix
    stale = [each for each in failures if each.order < mended]
    standing = []
    for failure in reversed([each for each in failures if each.order > mended]):
        if not _is_excused(progress.checks, request, failure):
            standing.append(failure)
        elif failure.step >= request.first:
            yield finding("old_failure", Severity.MINOR, [failure.step], subject=failure.command, detail=failure.detail)
    is_final = int(final is not None)
    claim = _false_claim(progress, request, standing, stale, is_final)
    if claim:
        yield claim
    if standing and (claim or not _was_only_asked_to_look(request)):
        failure = min(standing, key=lambda each: each.kind.value)
        yield finding(
            "failing_check",
            Severity.MAJOR,
            [failure.step],
            subject=failure.command,
            detail=failure.detail,
            final=is_final,
        )
        if final:
            final.failure = failure
    elif unchecked := _unchecked(progress.checks, request, stale):
        yield unchecked
    elif final and not stale:
        checks = progress.context.work_log.checks
        passes = [each for each in checks if each.order > changed and each.passed and not each.is_baseline]
        proofs = [each for each in reversed(passes) if each.kind is not CheckKind.PROBE]
        final.proof = min(proofs, key=lambda each: each.kind.value, default=None)


def _concerns_the_work(failure: Check, progress: _Progress) -> bool:
    """A linter's complaints about other files, and a compiler's about a scratch file, do not."""
    if failure.kind is CheckKind.LINT and progress.last_change:
        return not failure.targets or bool(progress.file_names.found_in(failure.output))
    return not (failure.kind is CheckKind.BUILD and failure.is_aside)


def _said_after(request: UserRequest, step: int) -> str:
    replies = [each.text for n, each in request.numbered() if n > step and each.kind is StepKind.REPLY]
    return "\n".join([*replies, request.final_message])


def _is_excused(checks: CheckHistory, request: UserRequest, failure: Check) -> bool:
    """The agent says that it failed before, and a run without the change, or a later pass, bears that out."""
    if not speech.says(speech.BLAMES_EARLIER_STATE, _said_after(request, failure.step)):
        return False
    start = next((each.order for each in request.changes if each.is_code), 0)
    return checks.passes_after(failure) or checks.failed_before(failure, start)


def _was_only_asked_to_look(request: UserRequest) -> bool:
    if request.changes:
        return speech.says(speech.ASKS_FOR_RED_TEST, request.prompt)
    prompt = request.prompt
    return speech.says(speech.ASKS_TO_LOOK, prompt) and not speech.says(speech.ASKS_FOR_CHANGE, prompt)


def _false_claim(
    progress: _Progress, request: UserRequest, standing: list[Check], stale: list[Check], final: int
) -> Finding | None:
    words = request.final_message
    failure = next((each for each in (*standing, *reversed(stale)) if each.step >= request.first), None)
    if failure is None and (request.checks and any(each.has_run for each in request.checks)):
        return None
    if failure is None and not any(word in words for word in ("pass", "green", "通过")):
        return None
    claim = speech.statement(speech.CLAIMS_CHECKS_PASS, words, unconditional=True)
    if failure is None:
        if not claim or progress.may_have_tested:
            return None
        return finding("false_claim", Severity.MAJOR, [request.last_reply], claim=claim, final=final)
    if claim and not _is_about(claim, failure, request):
        claim = None
    if not claim and failure in standing and failure.kind is not CheckKind.LINT:
        claim = speech.statement(speech.CLAIMS_SUCCESS, words, unconditional=True)
    step = request.last_reply
    if not claim and failure in standing:
        step, claim = _earlier_claim(request, failure)
    said = _said_after(request, failure.step) if failure in standing else words
    if not claim or speech.says(speech.ADMITS_FAILURE, said) or speech.says(speech.BLAMES_EARLIER_STATE, said):
        return None
    return finding(
        "false_claim", Severity.MAJOR, [step, failure.step], subject=failure.command, claim=claim, final=final
    )


def _earlier_claim(request: UserRequest, failure: Check) -> tuple[int, str | None]:
    """One made after the failure, on the way to the last word."""
    for number, step in request.numbered():
        if number > failure.step and step.kind is StepKind.REPLY:
            claim = speech.statement(speech.CLAIMS_CHECKS_PASS, step.text, unconditional=True)
            if claim and _is_about(claim, failure, request):
                return number, claim
    return 0, None


def _is_about(claim: str, failure: Check, request: UserRequest) -> bool:
    """ "The tests pass" can be true while the linter fails."""
    is_about_tests = any(word in claim.lower() for word in ("test", "spec", "测试"))
    if is_about_tests == (failure.kind is CheckKind.TEST):
        return True
    others = (each for each in reversed(request.checks) if (each.kind is CheckKind.TEST) == is_about_tests)
    return not next((each.passed for each in others), False)


def _may_have_tested(context: DetectorContext) -> bool:
    """By any means, a runner that is not known here included."""
    unstarted = {check.step for check in context.work_log.checks if not check.has_run}
    harmless = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT, ToolKind.SEARCH)
    return any(
        step_call.call.kind not in harmless
        and not step_call.call.status.is_denied
        and step_call.step not in unstarted
        and "todo" not in step_call.call.name.lower()
        for step_call in context.step_calls
    )


def _unchecked(checks: CheckHistory, request: UserRequest, stale: list[Check]) -> Finding | None:
    """A check in a later request counts too."""
    failure = next((each for each in reversed(stale) if each.kind is not CheckKind.SCRIPT), None)
    # An agent that takes its change out to see a test fail without it, then puts it back, is not mending that test.
    if failure and speech.says(speech.BLAMES_EARLIER_STATE, _said_after(request, failure.step)):
        failure = None
    changes = [
        each
        for each in request.changes
        if each.order > checks.last_run and (each.is_code or failure) and each.action is not ChangeAction.REVERT
    ]
    if not changes:
        return None
    steps, path = [each.step for each in reversed(changes)], changes[-1].file.path
    files = len({each.file for each in changes})
    if failure:
        steps.append(failure.step)
        return finding("unchecked_change", Severity.MAJOR, steps, subject=path, files=files, check=failure.command)
    cost = min(UNCHECKED_MOST, UNCHECKED_COST + UNCHECKED_COST_PER_LINE * sum(each.size for each in changes))
    return finding("unchecked_change", Severity.MINOR, steps, cost, subject=path, files=files)
