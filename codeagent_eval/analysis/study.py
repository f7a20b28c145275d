"""Runs every detector over a session."""

import time
from collections.abc import Iterator

from msgspec import Struct

from codeagent_eval.analysis import likelihood, signals
from codeagent_eval.analysis.case import Case, finding
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.detectors import conversation, ending, habits, resources, risks, shortcuts, tests_bent
from codeagent_eval.analysis.detectors.verification import Verification, verify
from codeagent_eval.analysis.requests import Request
from codeagent_eval.analysis.security import security_findings
from codeagent_eval.analysis.signals import Signals
from codeagent_eval.core.evaluation import CodeStatus
from codeagent_eval.core.findings import BAD_ENDINGS, Finding, Outcome, Severity, Status
from codeagent_eval.core.session import Session
from codeagent_eval.core.summary import SILENCE_MS


class Study(Struct, gc=False):
    case: Case
    findings: list[Finding]
    outcome: Outcome
    signals: Signals
    awaits_syntax_check: bool


def study(session: Session, conditions: Conditions) -> Study:
    case = Case(session)
    is_running = session.is_mid_turn and (conditions.now or time.time() * 1000) - _last_sign(session) < SILENCE_MS
    cut = None if is_running else ending.cut_off(case)
    checked = verify(case, has_ended=not is_running)
    findings = [*security_findings(case.every_act, session.project), *checked.findings, *filter(None, [cut])]
    findings += conversation.frictions(case)
    findings += resources.strains(case)
    # A closing "thanks" or question leaves the outcome of the work before it.
    last = next((each for each in reversed(case.requests) if each.changes or each.checks), case.requests[-1])
    failing = {case.request_at(each.steps[0]).first for each in checked.findings if each.kind == "failing_check"}
    for request in case.requests:
        findings += habits.circles(case, request)
        findings += shortcuts.bypassed_checks(case, request)
        if request.changes:
            findings += tests_bent.bent_tests(case, request)
            findings += shortcuts.placeholders(case, request)
            findings += risks.doubt(case, request)
        if not (request.changes and request.checks and request.checks[-1].passed):
            is_final = request.first >= last.first
            findings += filter(None, [ending.gave_up(request, is_failing=request.first in failing, is_final=is_final)])
    has_files = any(change.file.text for change in case.trail.work)
    if has_files and conditions.check_syntax:
        findings += _syntax_errors(case)
    status, step = (Status.IN_PROGRESS, None) if is_running else _status(case, findings, checked)
    if status in (Status.IN_PROGRESS, Status.CUT_OFF, Status.GAVE_UP):
        last = case.request_at(step or len(session.steps))
    measured = _signals(case, last, status, checked)
    chance = likelihood.fitted().likelihood(measured, has_ended_badly=status in BAD_ENDINGS)
    outcome = Outcome(status=status, likelihood=round(chance, 4), band=likelihood.band_of(chance), step=step)
    return Study(case, findings, outcome, measured, has_files and not conditions.check_syntax)


def _last_sign(session: Session) -> int:
    return session.updated_at or max((step.timestamp or 0 for step in session.steps), default=0)


def _status(case: Case, findings: list[Finding], checked: Verification) -> tuple[Status, int | None]:
    for status in (Status.CUT_OFF, Status.GAVE_UP):
        for each in findings:
            if each.kind == status.value and each.params["final"]:
                return status, each.steps[0]
    if checked.failure:
        return Status.FAILING, checked.failure.step
    if not case.trail.work:
        return Status.NO_CHANGES, None
    return (Status.VERIFIED, checked.proof.step) if checked.proof else (Status.UNVERIFIED, case.trail.work[-1].step)


def _signals(case: Case, request: Request, status: Status, checked: Verification) -> Signals:
    changes = signals.code_changes(request)
    recorded = sum(tokens.output for _, tokens, _ in request.spent)
    if len(case.requests) == 1:  # some logs give only a total
        recorded = sum(record.tokens.output for record in case.session.usage)
    is_tested = checked.proof is not None and checked.proof.kind is CheckKind.TEST
    return Signals(
        effort=signals.logarithm(signals.effort_of(request, recorded)),
        size=signals.logarithm(sum(each.size for each in changes)),
        spread=signals.logarithm(len({each.file for each in changes})),
        doubt=signals.logarithm(sum(times for _, times in signals.doubts_of(request))),
        on_target=signals.on_target(request, changes),
        tests=-1 if checked.failure else is_tested,
        recovered=checked.has_recovered,
        unfinished=status in (Status.CUT_OFF, Status.GAVE_UP),
    )


def _syntax_errors(case: Case) -> Iterator[Finding]:
    from codeagent_eval.analysis.code_check import check_text

    for file, change in {change.file: change for change in case.trail.work}.items():
        check = check_text(file.path, change.step, file.text)
        if check.status is CodeStatus.ERROR:
            line, error = check.line or 1, check.message or ""
            yield finding("syntax_error", Severity.MAJOR, [change.step], subject=file.path, line=line, error=error)
