"""Runs every detector over a session."""

import time
from bisect import bisect_right

from msgspec import Struct

from codeagent_eval.analysis.acts import Act
from codeagent_eval.analysis.code_check import check_files
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.requests import Request, requests_of
from codeagent_eval.analysis.security import security_findings
from codeagent_eval.core.evaluation import CodeStatus
from codeagent_eval.core.findings import Band, Finding, Outcome, Severity, Status
from codeagent_eval.core.session import Session
from codeagent_eval.core.summary import SILENCE_MS


class Study(Struct, gc=False):
    requests: list[Request]
    findings: list[Finding]
    outcome: Outcome
    awaits_syntax_check: bool


def study(session: Session, conditions: Conditions) -> Study:
    requests = requests_of(session)
    findings = security_findings(every_act(session, requests), session.project)
    status = Status.UNVERIFIED
    if session.is_mid_turn:
        now = conditions.now or time.time() * 1000
        status = Status.IN_PROGRESS if now - (session.updated_at or 0) < SILENCE_MS else Status.CUT_OFF
    if status is Status.CUT_OFF:
        params: dict[str, str | int] = {"subject": "", "final": 1}
        findings.append(Finding(kind="cut_off", severity=Severity.MAJOR, steps=[len(session.steps)], params=params))
    for check in check_files(session) if conditions.check_syntax else ():
        if check.status is CodeStatus.ERROR:
            params = {"subject": check.path or "", "line": check.line or 1, "error": check.message or ""}
            findings.append(Finding(kind="syntax_error", severity=Severity.MAJOR, steps=[check.step], params=params))
    awaits = not conditions.check_syntax and any(call.content for call in session.calls)
    return Study(requests, findings, Outcome(status=status, likelihood=0.5, band=Band.MIDDLE), awaits)


def every_act(session: Session, requests: list[Request]) -> list[Act]:
    """With the calls of sub-agents, at the step that started them, and rewound ones, at the step before them."""
    acts = [act for request in requests for act in request.acts]
    if not session.subagents and not session.hidden_calls:
        return acts
    starts = {act.call.id: act.step for act in acts}
    times = [(step.timestamp, number) for each in requests for number, step in each.numbered() if step.timestamp]

    def step_before(moment: int | None) -> int:
        position = bisect_right(times, moment or 0, key=lambda each: each[0])
        return times[position - 1][1] if position else requests[0].first

    acts += [Act(step_before(call.started_at), call) for call in session.hidden_calls]
    for helper in session.subagents:
        start = starts.get(helper.parent_call_id or "")
        acts += [Act(start or step_before(call.started_at), call) for call in helper.calls]
    return sorted(acts, key=lambda act: act.step)
