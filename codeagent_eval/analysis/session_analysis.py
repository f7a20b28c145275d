"""Runs every detector over a session, and works out how the session ended."""

from msgspec import Struct

from codeagent_eval.analysis import likelihood
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import run_detectors
from codeagent_eval.analysis.detectors.defects import UNFIXED_DEFECT
from codeagent_eval.analysis.detectors.ending import find_nothing_changed
from codeagent_eval.analysis.detectors.verification import RECOVERED, Verification, verify
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.signals import Signals, signals_of
from codeagent_eval.analysis.verdicts.deciding import decide_verdicts
from codeagent_eval.analysis.verdicts.overruling import cleared_requests, without_failures
from codeagent_eval.analysis.waiting import is_at_work
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.findings import Finding, Outcome, Severity, Status
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import Session, StepKind
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS

_TRIVIAL_REQUESTS = 3
_TRIVIAL_CHARACTERS = 1000


class SessionAnalysis(Struct, gc=False):
    """Holds what `analyse` found in a session. The rubric then gives the findings their ids, points and words."""

    context: DetectorContext
    findings: list[Finding]
    outcome: Outcome
    verdicts: list[RequestVerdict]
    signals: Signals
    awaits_syntax_check: bool
    """This is true if the agent wrote code, and the conditions put off reading it."""


def analyse(session: Session, conditions: Conditions) -> SessionAnalysis:
    """Returns the findings and the outcome of a session."""
    is_running = _is_running(session, conditions)
    context = DetectorContext(
        session,
        is_running=is_running,
        corrections=conditions.corrections,
        readings=conditions.readings,
        git=conditions.git,
    )
    has_code = any(change.file.text or (change.is_code and change.new) for change in context.work_log.work)
    findings = run_detectors(context, read_code=has_code and conditions.check_syntax)

    verification = context.shared(verify)
    tests_signal = _tests_signal(verification)
    last_worked = context.last_worked_request
    if _invalidates_passes(findings, last_worked):
        findings = [found for found in findings if found.kind != RECOVERED.name or found.steps[0] < last_worked.first]
        verification = Verification(failure=verification.failure)
        tests_signal = -1 if any(check.passed is False for check in last_worked.checks) else 0

    if cleared := cleared_requests(context):
        findings = without_failures(findings, context, cleared)
        if verification.failure and context.request_at(verification.failure.step).first in cleared:
            verification = Verification()
            tests_signal = 0

    status, step = _status(context, findings, verification)
    is_unfinished = status in (Status.CUT_OFF, Status.GAVE_UP)
    deciding_request = last_worked
    if is_unfinished or context.is_running:
        deciding_request = context.request_at(step or len(session.steps))
    elif status is not Status.FAILING and (nothing_changed := find_nothing_changed(context.requests[-1])):
        findings.append(nothing_changed)
        deciding_request = context.requests[-1]
        is_unfinished = True

    signals = signals_of(deciding_request, tests_signal, is_unfinished=is_unfinished)
    verdicts = decide_verdicts(context, findings, status, find_nothing_changed)
    chance = round(likelihood.with_verdicts(likelihood.fitted().likelihood(signals), verdicts), 4)
    outcome = _outcome(context, findings, status, step, chance)
    return SessionAnalysis(context, findings, outcome, verdicts, signals, has_code and not conditions.check_syntax)


def _is_running(session: Session, conditions: Conditions) -> bool:
    """Tells whether the agent is in the middle of a turn, and has logged something recently."""
    if not is_at_work(session):
        return False
    last_activity = session.updated_at or max((step.timestamp or 0 for step in session.steps), default=0)
    return (conditions.now or now_ms()) - last_activity < IDLE_TIMEOUT_MS


def _tests_signal(verification: Verification) -> int:
    """Returns -1 if a check fails at the end, 1 if tests passed after the last change, and otherwise 0."""
    if verification.failure:
        return -1
    return 1 if verification.proof and verification.proof.kind is CheckKind.TEST else 0


def _invalidates_passes(findings: list[Finding], request: UserRequest) -> bool:
    """Tells whether the agent tampered with the tests in this request or later, so that a pass proves nothing."""
    kinds = finding_kinds()
    return any(
        kinds[finding.kind].invalidates_passes
        and finding.severity is Severity.MAJOR
        and finding.steps[0] >= request.first
        for finding in findings
    )


def _status(context: DetectorContext, findings: list[Finding], verification: Verification) -> tuple[Status, int | None]:
    """Returns how the session ended, and the step that shows it best."""
    if context.is_running:
        return Status.IN_PROGRESS, None
    for status in (Status.CUT_OFF, Status.GAVE_UP):
        for finding in findings:
            if finding.kind == status.value and finding.params["final"]:
                return status, finding.steps[0]
    if verification.failure:
        return Status.FAILING, verification.failure.step
    change_steps = [change.step for change in context.work_log.work[-1:]]
    change_steps += [edit.step for edit in context.work_log.unlisted_edits[-1:]]
    proof = verification.proof
    if not change_steps:
        change_steps = context.work_log.operations[-1:]
        if not change_steps:
            return Status.NO_CHANGES, None
        if proof and proof.step < change_steps[0]:
            proof = None
    if proof:
        return Status.VERIFIED, proof.step
    return Status.UNVERIFIED, max(change_steps)


def _outcome(
    context: DetectorContext, findings: list[Finding], status: Status, step: int | None, chance: float
) -> Outcome:
    """Returns the outcome. A defect that the person reported, and that was not fixed, outweighs a passing check."""
    band = likelihood.band_of(chance)
    unfixed = next((finding for finding in findings if finding.kind == UNFIXED_DEFECT.name), None)
    if unfixed and status in (Status.VERIFIED, Status.UNVERIFIED):
        return Outcome(
            status=Status.UNVERIFIED, likelihood=chance, band=band, step=unfixed.steps[0], reported_broken=True
        )
    is_trivial = status is Status.NO_CHANGES and not findings and _is_small_talk(context)
    only_prose = [request.has_only_prose_changes for request in context.requests if request.has_changes]
    is_docs_only = status is Status.UNVERIFIED and bool(only_prose) and all(only_prose)
    return Outcome(status=status, likelihood=chance, band=band, step=step, trivial=is_trivial, docs_only=is_docs_only)


def _is_small_talk(context: DetectorContext) -> bool:
    """Tells whether the agent used no tool, and gave only a few short answers with no code in them."""
    if context.step_calls or len(context.requests) > _TRIVIAL_REQUESTS:
        return False
    replies = [step.text for request in context.requests for step in request.steps if step.kind is StepKind.REPLY]
    return sum(map(len, replies)) <= _TRIVIAL_CHARACTERS and not any("```" in reply for reply in replies)
