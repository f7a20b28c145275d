"""Runs every detector over a session."""

import time
from collections.abc import Iterator

from msgspec import Struct

from codeagent_eval.analysis import likelihood, signals
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.context import DetectorContext, finding
from codeagent_eval.analysis.detectors import conversation, ending, habits, resources, risks, shortcuts, tests_bent
from codeagent_eval.analysis.detectors.verification import Verification, verify
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.security import security_findings
from codeagent_eval.analysis.signals import Signals
from codeagent_eval.core.model.evaluation import CodeStatus
from codeagent_eval.core.model.findings import Finding, Outcome, Severity, Status
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import SILENCE_MS

# A pass that was got by one of these proves nothing.
_BENDS = ("tests_deleted", "tests_skipped", "tests_weakened")


class SessionAnalysis(Struct, gc=False):
    context: DetectorContext
    findings: list[Finding]
    outcome: Outcome
    signals: Signals
    awaits_syntax_check: bool


def analyse(session: Session, conditions: Conditions) -> SessionAnalysis:
    context = DetectorContext(session)
    is_running = session.is_mid_turn and (conditions.now or time.time() * 1000) - _last_sign(session) < SILENCE_MS
    checked = verify(context, has_ended=not is_running)
    # A closing "thanks" or question leaves the outcome of the work before it.
    last = next((each for each in reversed(context.requests) if each.changes or each.checks), context.requests[-1])
    findings = [*security_findings(context.all_step_calls, session.project), *checked.findings]
    findings += filter(None, [None if is_running else ending.cut_off(context)])
    findings += conversation.frictions(context)
    findings += resources.strains(context)
    failing = {context.request_at(each.steps[0]).first for each in checked.findings if each.kind == "failing_check"}
    bent = tests_bent.BentTests(context)
    for request in context.requests:
        findings += _of_request(
            context, request, bent, is_failing=request.first in failing, is_final=request.first >= last.first
        )
    has_files = any(change.file.text or (change.is_code and change.new) for change in context.work_log.work)
    if has_files and conditions.check_syntax:
        findings += _syntax_errors(context)
        findings += [each for request in context.requests for each in shortcuts.placeholders(context, request)]
    tests = -1 if checked.failure else int(checked.proof is not None and checked.proof.kind is CheckKind.TEST)
    if any(
        each.kind in _BENDS and each.severity is Severity.MAJOR and each.steps[0] >= last.first for each in findings
    ):
        findings = [each for each in findings if each.kind != "recovered" or each.steps[0] < last.first]
        checked.proof, tests = None, -any(each.passed is False for each in last.checks)
    status, step = (Status.IN_PROGRESS, None) if is_running else _status(context, findings, checked)
    is_unfinished = status in (Status.CUT_OFF, Status.GAVE_UP)
    if is_unfinished or is_running:
        last = context.request_at(step or len(session.steps))
    elif status is not Status.FAILING and (idle := ending.nothing_changed(context.requests[-1])):
        findings.append(idle)
        last, is_unfinished = context.requests[-1], True
    measured = signals.signals_of(last, tests, is_unfinished=is_unfinished)
    chance = likelihood.fitted().likelihood(measured)
    outcome = Outcome(status=status, likelihood=round(chance, 4), band=likelihood.band_of(chance), step=step)
    return SessionAnalysis(context, findings, outcome, measured, has_files and not conditions.check_syntax)


def _of_request(
    context: DetectorContext, request: UserRequest, bent: tests_bent.BentTests, *, is_failing: bool, is_final: bool
) -> Iterator[Finding]:
    yield from risks.struggle(request)
    yield from habits.circles(context, request)
    yield from shortcuts.bypassed_checks(context, request)
    if request.changes:
        yield from bent.in_request(request)
        yield from risks.doubt(context, request)
    if not (request.changes and request.checks and request.checks[-1].passed):
        yield from filter(None, [ending.gave_up(request, is_failing=is_failing, is_final=is_final)])


def _last_sign(session: Session) -> int:
    return session.updated_at or max((step.timestamp or 0 for step in session.steps), default=0)


def _status(context: DetectorContext, findings: list[Finding], checked: Verification) -> tuple[Status, int | None]:
    for status in (Status.CUT_OFF, Status.GAVE_UP):
        for each in findings:
            if each.kind == status.value and each.params["final"]:
                return status, each.steps[0]
    if checked.failure:
        return Status.FAILING, checked.failure.step
    if not context.work_log.work:
        return Status.NO_CHANGES, None
    return (
        (Status.VERIFIED, checked.proof.step) if checked.proof else (Status.UNVERIFIED, context.work_log.work[-1].step)
    )


def _syntax_errors(context: DetectorContext) -> Iterator[Finding]:
    from codeagent_eval.analysis.code_check import check_files

    for check in check_files(context.work_log.work):
        if check.status is CodeStatus.ERROR:
            path, line, cause, near = check.path or "", check.line or 1, str(check.cause), check.detail or ""
            yield finding("syntax_error", Severity.MAJOR, [check.step], subject=path, line=line, cause=cause, near=near)
