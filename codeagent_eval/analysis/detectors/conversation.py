"""Detects the user interrupting the agent, or turning down one of its calls."""

from collections.abc import Iterator

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import FindingKind, template_if
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind
from codeagent_eval.core.text.i18n import mark

USER_INTERRUPT = FindingKind(
    name="user_interrupt",
    dimension=Dimension.DIALOG,
    title=mark("Interrupted"),
    message=template_if(
        "refused", mark("You turned down “{subject}”."), mark("You interrupted the agent at “{subject}”.")
    ),
    suggestion=mark("If “{subject}” was the wrong way, say so in the request or the agent's instructions."),
    advice=mark("State your plan, and wait for my approval, before a large or risky change."),
)


@session_detector(order=40)
def find_interruptions(context: DetectorContext) -> Iterator[Finding]:
    for request in context.requests:
        if request is not context.requests[-1] or not request.ends_interrupted:
            yield from _interruptions(request)


def _interruptions(request: UserRequest) -> Iterator[Finding]:
    stops = [number for number, step in request.numbered() if step.kind is StepKind.INTERRUPT]
    refused = [step_call for step_call in request.step_calls if step_call.call.status is CallStatus.REFUSED]
    if not stops and not refused:
        return
    last = (
        refused[-1]
        if refused
        else next((step_call for step_call in reversed(request.step_calls) if step_call.step < stops[0]), None)
    )
    subject = (last.call.target or last.call.name) if last else request.prompt
    steps = sorted([*stops, *(step_call.step for step_call in refused)])
    yield USER_INTERRUPT.finding(Severity.MINOR, steps, subject=subject, refused=len(refused))
