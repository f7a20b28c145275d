"""Detects the user correcting the agent, interrupting it, or having to say the same thing again."""

import re
from collections.abc import Iterator

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import FindingKind, template_if
from codeagent_eval.analysis.lazy_pattern import lazy_pattern
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind
from codeagent_eval.core.text.i18n import mark

CORRECTION_COST = 40
_OPENING = 240  # a correction comes first; further on there may be pasted logs
_PROMPTS_REMEMBERED = 3
_LONGEST_REPEAT = 1000
_FEWEST_WORDS = 3
_WORD = lazy_pattern(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_FILLER_WORDS = "please pls again just now i said the a can could you 请 再 一 次 遍 下 吧 啊 帮 我 说"
_FILLERS = frozenset(_FILLER_WORDS.split())
# What people ask for many times over in a session that is going well.
_ROUTINE = lazy_pattern(
    r"(?:ok |yes |and )*(?:continue|go|keep|proceed|next|do it|run|commit|push|继 续|提 交|运 行|跑|好)\b"
)


USER_CORRECTION = FindingKind(
    name="user_correction",
    dimension=Dimension.DIALOG,
    title=mark("Corrected"),
    message=mark("You had to correct the agent: “{subject}”"),
    suggestion=mark(
        "See what led to “{subject}”. If a rule would prevent it, add that rule to the agent's instructions."
    ),
    advice=mark("Keep to what I asked for, and treat each correction as a rule for the rest of the session."),
    cost=CORRECTION_COST,
)
USER_REPEAT = FindingKind(
    name="user_repeat",
    dimension=Dimension.DIALOG,
    title=mark("Asked twice"),
    message=mark("You had to ask again: “{subject}”"),
    suggestion=mark("When “{subject}” is not met, say what was missing, or start a fresh session."),
    advice=mark("Before you finish, check your work against every part of my request."),
    cost=CORRECTION_COST,
)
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
def find_user_friction(context: DetectorContext) -> Iterator[Finding]:
    recent: list[tuple[UserRequest, str]] = []
    for position, request in enumerate(context.requests):
        if request is not context.requests[-1] or not request.ends_interrupted:
            yield from _interruptions(request)
        if len(context.requests) == 1:
            return
        prompt = request.prompt
        gist = _gist(prompt) if len(prompt) <= _LONGEST_REPEAT else ""
        earlier = next((before for before, said in reversed(recent) if gist and said == gist), None)
        if earlier and _went_unmet(earlier) and not _ROUTINE.match(gist):
            yield USER_REPEAT.finding(Severity.MINOR, [request.first, earlier.first], subject=prompt)
        elif position and _corrects(request, context.requests[position - 1]):
            steps = [request.first, context.requests[position - 1].last_reply]
            yield USER_CORRECTION.finding(Severity.MINOR, steps, subject=prompt)
        recent = [*recent[1 - _PROMPTS_REMEMBERED :], (request, gist)]


def _gist(prompt: str) -> str:
    """Returns a prompt without filler words, or "" if too little is left to compare."""
    words = [word for word in _WORD.findall(prompt.lower()) if word not in _FILLERS]
    return " ".join(words) if len(words) >= _FEWEST_WORDS else ""


def _went_unmet(request: UserRequest) -> bool:
    """Tells whether a request was left unmet. Asking again after a pass is a new task, and after an error a retry."""
    is_verified = bool(request.checks and request.checks[-1].passed)
    return not is_verified and request.steps[-1].kind not in (StepKind.ERROR, StepKind.INTERRUPT)


def _corrects(request: UserRequest, before: UserRequest) -> bool:
    opening = request.prompt[:_OPENING]
    if not speech.says(speech.CORRECTS, opening):
        return False
    if before.final_message.rstrip().endswith(("?", "？")):  # "No" answers the question; what follows may still correct
        return speech.says(speech.CORRECTS, re.sub(r"(?i)\A\W*(?:no+|nope|不是|不)\W*", "", opening))
    return True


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
