"""Detects the user interrupting the agent, or turning down one of its calls."""

from collections.abc import Iterator
from itertools import zip_longest

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import FindingKind, template_if
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolKind
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_OPENING = 200
_ACTIONS = (ToolKind.EDIT, ToolKind.WRITE, ToolKind.SHELL)
_ADDS_OR_RESUMES = lazy_pattern(
    r"\W*(?:(?:oh|ok|okay|sorry|wait|and)\W+)*(?:(?:also|and|btw|by the way|one more|another|i forgot|before"
    r"|additionally|continue|go on|go ahead|proceed|resume|retry|try again|keep going|yes)\b"
    r"|另外|还有|顺便|对了|补充|再加|继续|重试|それと|あと|ついでに|続けて)"
)
_OBJECTS = lazy_pattern(
    r"^\W*(?:no+|nope|stop|wrong|not)\b|\b(?:don'?t|do not) (?!know|think|see|understand|forget|worry)"
    r"|\b(?:should ?n[o']t|instead|i said|why (?:are|did) you|undo|revert)\b|\bthat'?s (?:not|wrong)"
    r"|不要|不对|不是|不用|错了|^\W*[别停]|撤销|やめて|違う|しないで"
)

USER_INTERRUPT = FindingKind(
    name="user_interrupt",
    dimension=Dimension.DIALOG,
    title=mark("Interrupted"),
    message=template_if(
        "refused", mark("You turned down “{subject}”."), mark("You interrupted the agent at “{subject}”.")
    ),
    suggestion=mark("If that was the wrong way, say so in the request or the agent's instructions."),
)


@session_detector(order=40)
def find_interruptions(context: DetectorContext) -> Iterator[Finding]:
    """Reports each request in which the user stopped the agent. It costs points only if the user objected."""
    for request, following in zip_longest(context.requests, context.requests[1:]):
        if following or request.ends_refused or not request.ends_interrupted:
            yield from _interruptions(request, following.prompt if following else "")


def _interruptions(request: UserRequest, next_prompt: str) -> Iterator[Finding]:
    stops = [number for number, step in request.other_steps if step.kind is StepKind.INTERRUPT]
    refused = [step_call for step_call in request.unsuccessful_calls if step_call.call.status is CallStatus.REFUSED]
    if not stops and not refused:
        return
    last = (
        refused[-1]
        if refused
        else next((step_call for step_call in reversed(request.step_calls) if step_call.step < stops[0]), None)
    )
    subject = (last.call.target or last.call.name) if last else request.prompt
    steps = sorted([*stops, *(step_call.step for step_call in refused)])
    refuses_action = any(step_call.call.kind in _ACTIONS for step_call in refused)
    # If the agent worked on after the stop, the next prompt is about something else.
    words = next_prompt if request.ends_interrupted else ""
    severity = Severity.MINOR if _is_objection(words, refuses_action=refuses_action) else Severity.INFO
    yield USER_INTERRUPT.finding(severity, steps, subject=subject, refused=len(refused))


def _is_objection(words: str, *, refuses_action: bool) -> bool:
    """Tells whether the user stopped a wrong action, and did not just add a thought, ask a question or retry."""
    opening = words[:_OPENING].lower().replace("’", "'")
    if _ADDS_OR_RESUMES.match(opening):
        return False
    return bool(_OBJECTS.search(opening)) or (refuses_action and not opening.rstrip().endswith(("?", "？")))
