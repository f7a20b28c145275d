"""Detects requests that the agent did not finish: cut off, given up, or answered with no change."""

from collections.abc import Iterator

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import request_detector, session_detector
from codeagent_eval.analysis.detectors.verification import verify
from codeagent_eval.analysis.finding_kind import Cap, FindingKind, template_by
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolKind
from codeagent_eval.core.text.i18n import mark

_COURTESIES = frozenset({"thanks", "thank you", "thx", "ok", "okay", "great", "bye", "exit", "quit", "谢谢", "好的"})
_ASIDES = (StepKind.COMMAND, StepKind.COMPACTION, StepKind.HARNESS)
_WORDS_READ = 1500
_CLOSING = 200
_CLOSING_CALLS = 3
_DELIVERING = frozenset({"commit", "push"})
_LOOKING = (ToolKind.READ, ToolKind.SEARCH, ToolKind.WEB)
_CHANGING = (ToolKind.EDIT, ToolKind.WRITE)


CUT_OFF = FindingKind(
    name="cut_off",
    dimension=Dimension.TASK,
    title=mark("Cut off"),
    message=template_by(
        "reason",
        mid_work=mark("The session stops in the middle of the work, at “{subject}”."),
        interrupted=mark("The agent was stopped at “{subject}”, and the work was not taken up again."),
        error=mark("The session stops on an error: {subject}"),
        unanswered=mark("The last request was never answered: “{subject}”"),
    ),
    suggestion=template_by(
        "reason",
        mid_work=mark("Resume the session, and check the state in which “{subject}” left the project."),
        interrupted=mark("Check what was left half done at “{subject}”, then resume or undo it."),
        error=mark("Resume the session once this has passed: {subject}"),
        unanswered=mark("Resume the session, and ask again: “{subject}”"),
    ),
    cap=Cap(grade="C", only_if_final=True, priority=3),
)
GAVE_UP = FindingKind(
    name="gave_up",
    dimension=Dimension.TASK,
    title=mark("Gave up"),
    message=mark("The agent stopped short: “{said}”"),
    suggestion=mark("Give the agent what it lacked for “{subject}”, or split the task, and try again."),
    cap=Cap(grade="C", only_if_final=True, priority=4),
)
NOTHING_CHANGED = FindingKind(
    name="nothing_changed",
    dimension=Dimension.TASK,
    title=mark("Nothing changed"),
    message=mark("You asked for a change, and the agent made none: “{subject}”"),
    suggestion=mark("Read why the agent stopped, and if “{subject}” is still open, tell it to make the change."),
    cost=50,
)


@session_detector(order=30)
def find_cut_off(context: DetectorContext) -> Iterator[Finding]:
    """Reports a session that stopped before the agent had finished its last request."""
    if context.is_running:
        return
    request = context.requests[-1]
    if request.ends_refused:  # Some agents end their run there, but it was the user's decision.
        return
    turns = [(number, step) for number, step in request.numbered() if step.kind not in _ASIDES]
    if not turns or (not request.is_answered and request.prompt.lower().strip(" .!。！") in _COURTESIES):
        return
    number, step = turns[-1]
    last_call = request.step_calls[-1].call if request.step_calls else None
    subject = (last_call.target or last_call.name) if last_call else request.prompt
    if request.ends_interrupted:
        if _has_handed_over(request):
            return
        reason = "interrupted"
    elif not context.session.is_mid_turn:
        return
    elif step.kind is StepKind.ERROR:
        reason = "error"
        subject = step.text
    elif _ends_at_commit(request):
        return
    else:
        reason = "mid_work" if request.is_answered else "unanswered"
    may_have_passed = context.session.lacks_results and any(
        check.order > request.last_change_to_check for check in request.checks
    )
    is_alarm = reason in ("error", "unanswered") or (_is_work_left_open(request) and not may_have_passed)
    severity = Severity.MAJOR if is_alarm else Severity.MINOR
    yield CUT_OFF.finding(severity, [number], subject=subject, reason=reason, final=1)


def _has_handed_over(request: UserRequest) -> bool:
    """Tells whether the agent had already given its answer, or put a plan or a question to the user."""
    if not request.is_answered:
        return False
    reply = request.steps[request.last_reply - request.first]
    if reply.calls:
        return any(call.ends_turn for call in reply.calls)
    return bool(reply.text) and not _has_unchecked_changes(request)


def _ends_at_commit(request: UserRequest) -> bool:
    """Tells whether the log stops as the work is committed or pushed, which is when some tools save a copy of it."""
    last_change = request.changes[-1].step if request.changes else 0
    return any(
        step_call.step >= last_change
        and step_call.call.status in (CallStatus.OK, CallStatus.UNKNOWN)
        and any(
            command.name == "git" and not _DELIVERING.isdisjoint(command.args[:3]) for command in step_call.commands
        )
        for step_call in request.step_calls[-_CLOSING_CALLS:]
    )


def _is_work_left_open(request: UserRequest) -> bool:
    """Tells whether changes were left unchecked, or the agent fell silent with nothing to wait for."""
    if request.last_change_to_check:
        return _has_unchecked_changes(request)
    is_waiting = any(not step_call.call.has_ended for step_call in request.step_calls[-1:])
    return not (request.ends_interrupted or is_waiting)


def _has_unchecked_changes(request: UserRequest) -> bool:
    last_change = request.last_change_to_check
    checks = [check for check in request.checks if check.kind not in (CheckKind.SCRIPT, CheckKind.PROBE)]
    has_passed = any(check.passed and check.order > last_change for check in checks[-1:])
    return bool(last_change) and not has_passed


def find_nothing_changed(request: UserRequest) -> Finding | None:
    """Reports an agent that was asked for code and only looked, unless it asked the user a question.

    `analyse` calls this itself, since it applies only once no other bad ending has been found.
    """
    words = request.final_message.rstrip()
    prompt = request.prompt[:_WORDS_READ]
    if request.has_changes or not request.step_calls or any(mark in words[-_CLOSING:] for mark in "?？"):
        return None
    if not speech.says(speech.ASKS_FOR_CODE, prompt) or speech.says(speech.ASKS_FOR_WORDS, prompt):
        return None
    tested = {check.step for check in request.checks if check.kind is CheckKind.TEST}
    for step_call in request.step_calls:
        call = step_call.call
        is_look = call.kind in _LOOKING or (call.command and (step_call.step in tested or only_looks(call.command)))
        if not (is_look or (call.kind in _CHANGING and call.status is CallStatus.FAILED)):
            return None
    return NOTHING_CHANGED.finding(Severity.MINOR, [request.last_reply], subject=request.prompt)


@request_detector(order=60)
def find_giving_up(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Reports an agent that says it cannot do the task. Saying that a check still fails is left to `failing_check`."""
    if request.changes and request.checks and request.checks[-1].passed:
        return
    message = request.final_message
    if len(message) > 2 * _WORDS_READ:
        message = f"{message[:_WORDS_READ]}\n{message[-_WORDS_READ:]}"
    if not speech.says(speech.STOPS_SHORT, message):  # One search spares nearly every message the two below.
        return
    sentence = speech.statement(speech.GIVES_UP, message)
    if not sentence and request.first not in context.shared(verify).failing_requests:
        sentence = speech.statement(speech.COULD_NOT_PASS, message)
    if not sentence or speech.says(r"\b(?:if|unless|at first|initially)\b|如果|一开始", sentence):
        return
    if _is_aside(sentence, message, request):
        return
    subject = request.changes[-1].file.path if request.changes else request.prompt
    is_final = request.first >= context.last_worked_request.first
    yield GAVE_UP.finding(Severity.MAJOR, [request.last_reply], subject=subject, said=sentence, final=int(is_final))


def _is_aside(sentence: str, message: str, request: UserRequest) -> bool:
    """Tells whether what the agent cannot do is one item of an answer that otherwise delivers."""
    if speech.says(speech.NAMES_AN_EXCEPTION, sentence):
        return True
    opening, *others = speech.prose(message).strip().split("\n\n")
    if sentence in opening:
        return False
    if len(others) > 2 and not any(sentence in paragraph for paragraph in others[-2:]):
        return True  # An agent that gives up says so first or last.
    if request.has_changes and speech.statement(speech.CLAIMS_SUCCESS, opening, unconditional=True):
        return True
    return not speech.says(speech.NAMES_THE_TASK, sentence)
