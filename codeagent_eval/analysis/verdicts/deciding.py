"""Decides the verdict of each request."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.verdicts.feedback import Feedback, commits, feedback_of
from codeagent_eval.core.model.findings import Finding, Severity, Status
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestReading, RequestVerdict, VerdictCause, VerdictKind, VerdictSource
from codeagent_eval.core.model.session import ToolKind

FAILURE_CAUSES = {
    "cut_off": VerdictCause.CUT_OFF,
    "gave_up": VerdictCause.GAVE_UP,
    "failing_check": VerdictCause.CHECK_FAILING,
}
"""A finding of one of these kinds means that its request failed, unless the user overruled it and so made it a note."""
_FACTS = (VerdictCause.RUNNING, VerdictCause.REVERTED)
"""A judge cannot overrule these."""
_ACTING_KINDS = (ToolKind.SHELL, ToolKind.WRITE, ToolKind.EDIT)
_CheckResult = Literal["passed", "failed"] | None
_LacksChange = Callable[[UserRequest], object]
"""This tells whether a request asked for a change, and got none."""
_Decision = tuple[VerdictKind, VerdictCause, int | None]
"""This is a verdict with its cause, and the step that shows it."""


def decide_verdicts(
    context: DetectorContext, findings: Sequence[Finding], status: Status, lacks_change: _LacksChange
) -> list[RequestVerdict]:
    """Returns a verdict for each request. `costs` and `describing` add the rest of what a row shows."""
    decider = _Decider(context, findings, status, lacks_change)
    return [decider.verdict(position) for position in range(len(context.requests))]


class _Decider:
    def __init__(
        self, context: DetectorContext, findings: Sequence[Finding], status: Status, lacks_change: _LacksChange
    ) -> None:
        self._lacks_change = lacks_change
        self._context = context
        self._status = status
        self._feedback = context.shared(feedback_of)
        self._failures: dict[int, Finding] = {}
        """It holds the finding by which a request failed, under the request's first step."""
        for finding in findings:
            if finding.kind in FAILURE_CAUSES and finding.severity is not Severity.INFO:
                self._failures.setdefault(context.request_at(finding.steps[0]).first, finding)
        self._unfixed_reports = {finding.steps[0] for finding in findings if finding.kind == "unfixed_defect"}
        self._last_changed = next((request for request in reversed(context.requests) if request.has_changes), None)

    def verdict(self, position: int) -> RequestVerdict:
        steps = self._context.session.steps
        request = self._context.requests[position]
        feedback = self._feedback[position]
        check = self._check_result(position)
        verdict, cause, reason_step = self._decide(position, check)
        judged = self._deciding_reading(position, cause)
        if judged and not feedback.reports and judged.verdict is not verdict and _fits(judged.verdict, feedback, check):
            verdict, cause, reason_step = judged.verdict, VerdictCause.SET_BY_JUDGE, None
        correction = feedback.correction
        if correction.verdict and correction.verdict is not verdict:
            verdict, cause, reason_step = correction.verdict, VerdictCause.SET_BY_USER, None
        is_corrected = bool(correction.verdict or correction.reaction)
        source = VerdictSource.JUDGE if judged else VerdictSource.RULES
        if is_corrected or self._is_reported_by_user(feedback):
            source = VerdictSource.USER
        # A reason that argues for a fault is no explanation of a verdict that finds none.
        if source is not VerdictSource.JUDGE or (judged and judged.verdict.went_wrong and not verdict.went_wrong):
            judged = None
        reaction_step = self._feedback[position + 1].step if feedback.reaction else None
        return RequestVerdict(
            number=position + 1,
            step=feedback.step,
            step_id=steps[feedback.step - 1].id,
            last_step=request.last,
            started_at=steps[feedback.step - 1].timestamp,
            verdict=verdict,
            cause=cause,
            reason_step=reason_step,
            reaction=feedback.reaction,
            reaction_at=steps[reaction_step - 1].timestamp if reaction_step else None,
            reaction_step=reaction_step,
            source=source,
            judge_reason=judged.reason if judged else "",
            judge_steps=self._cited_steps(judged) if judged else [],
            correction=correction if is_corrected else None,
            check=check,
            has_changes=request.has_changes,
            only_prose=request.has_changes and request.has_only_prose_changes,
            is_rework=feedback.fixes is not None,
            fixes=None if feedback.fixes is None else feedback.fixes + 1,
        )

    def _deciding_reading(self, position: int, cause: VerdictCause) -> RequestReading | None:
        """Returns the judge's reading that decides a request. For a defect, that may be the reading of its report."""
        feedback = self._feedback[position]
        if cause in _FACTS:
            return None
        if not feedback.reports:
            return feedback.judged
        of_reports = (self._feedback[report - 1].judged for report in feedback.reports)
        of_report = next(filter(None, of_reports), None)
        agrees = feedback.judged and feedback.judged.verdict is VerdictKind.NEEDED_FIX
        return feedback.judged if of_report and agrees else of_report

    def _cited_steps(self, reading: RequestReading) -> list[int]:
        return [self._step_numbers[step_id] for step_id in reading.step_ids if step_id in self._step_numbers]

    @cached_property
    def _step_numbers(self) -> dict[str, int]:
        return {step.id: number for number, step in enumerate(self._context.session.steps, 1)}

    def _is_reported_by_user(self, feedback: Feedback) -> bool:
        return any(self._feedback[report - 1].correction.reaction for report in feedback.reports)

    def _decide(self, position: int, check: _CheckResult) -> _Decision:
        requests = self._context.requests
        request = requests[position]
        feedback = self._feedback[position]
        if self._context.is_running and request is requests[-1]:
            return VerdictKind.IN_PROGRESS, VerdictCause.RUNNING, None
        if feedback.reports:
            return VerdictKind.NEEDED_FIX, VerdictCause.DEFECT_REPORTED, self._feedback[feedback.reports[0]].step
        step_id = self._context.session.steps[feedback.step - 1].id
        if step_id in self._context.git.reverts:
            return VerdictKind.NEEDED_FIX, VerdictCause.REVERTED, None
        is_cleared = feedback.judged and not feedback.judged.verdict.went_wrong
        if not is_cleared and (failure := self._failures.get(request.first)):
            return VerdictKind.FAILED, FAILURE_CAUSES[failure.kind], failure.steps[0]
        if feedback.reaction is Reaction.REDIRECT:
            return VerdictKind.REDIRECTED, VerdictCause.REDIRECTED, self._feedback[position + 1].step
        has_acted = request.has_changes or request.last_operation
        denied_step = _denied_last_call(request)
        if not (has_acted or denied_step or feedback.step in self._unfixed_reports or self._lacks_change(request)):
            return VerdictKind.ANSWERED, VerdictCause.NO_CHANGE_NEEDED, None
        if feedback.reaction is Reaction.NONE:
            following = requests[position + 1]
            is_committed = request.has_changes and not following.has_changes and commits(following)
            cause = VerdictCause.COMMITTED if is_committed else VerdictCause.MOVED_ON
            return VerdictKind.ACCEPTED, cause, self._feedback[position + 1].step
        if request.has_changes and step_id == self._context.git.committed_request:
            return VerdictKind.ACCEPTED, VerdictCause.IN_A_COMMIT, None
        if denied_step and not has_acted:
            return VerdictKind.UNVERIFIED, VerdictCause.CALL_DENIED, denied_step
        if not has_acted:
            return VerdictKind.UNVERIFIED, VerdictCause.NOTHING_CHANGED, None
        if check == "passed":
            return VerdictKind.VERIFIED, VerdictCause.CHECK_PASSED, None
        cause = VerdictCause.ONLY_PROSE if request.has_only_prose_changes else VerdictCause.NO_CHECK
        return VerdictKind.UNVERIFIED, cause, None

    def _check_result(self, position: int) -> _CheckResult:
        """Returns what the checks showed after a request's last change. The last change agrees with the outcome."""
        request = self._context.requests[position]
        failure = self._failures.get(request.first)
        if failure and FAILURE_CAUSES[failure.kind] is VerdictCause.CHECK_FAILING:
            return "failed"
        is_last_change = request is self._last_changed and not request.has_only_prose_changes
        if is_last_change and self._status in (Status.VERIFIED, Status.UNVERIFIED):
            return "passed" if self._status is Status.VERIFIED else None
        last = _last_decided(self._checks_of(position), request)
        if last is None:
            return None
        return "passed" if last.passed else "failed"

    def _checks_of(self, position: int) -> list[Check]:
        """Returns a request's checks and, if it changed something, those of the requests before the next change."""
        requests = self._context.requests
        checks = list(requests[position].checks)
        if requests[position].has_changes:
            for later in range(position + 1, len(requests)):
                if requests[later].has_changes:
                    break
                checks += requests[later].checks
        return checks


def _denied_last_call(request: UserRequest) -> int | None:
    """Returns the step of the request's last call, if that was a command or an edit that was not allowed to run."""
    last = request.step_calls[-1] if request.step_calls else None
    is_denied = last and last.call.status.is_denied and last.call.kind in _ACTING_KINDS
    return last.step if last and is_denied else None


def _fits(verdict: VerdictKind, feedback: Feedback, check: _CheckResult) -> bool:
    """Tells whether a judge's verdict on a request with no reported defect can stand beside its reaction and check."""
    if verdict is VerdictKind.FAILED:
        return True
    if verdict is VerdictKind.NEEDED_FIX or (verdict is VerdictKind.VERIFIED and check == "failed"):
        return False
    if feedback.reaction is Reaction.REDIRECT or verdict is VerdictKind.REDIRECTED:
        return feedback.reaction is Reaction.REDIRECT and verdict is VerdictKind.REDIRECTED
    return feedback.reaction is not Reaction.NONE or verdict in (VerdictKind.ANSWERED, VerdictKind.ACCEPTED)


def _last_decided(checks: list[Check], request: UserRequest) -> Check | None:
    """Returns the last check with a known result that ran after the request's last change to anything but prose."""
    changed = request.last_change_to_check
    operated = 0 if request.has_changes else request.last_operation
    for check in reversed(checks):
        is_evidence = check.kind is not CheckKind.PROBE and not check.is_baseline and check.passed is not None
        if is_evidence and check.order > changed and check.step >= operated:
            return check
    return None
