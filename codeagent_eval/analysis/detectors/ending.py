"""Requests that the agent did not see through: cut off, abandoned or given up."""

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.context import DetectorContext, finding
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolKind

_COURTESIES = frozenset({"thanks", "thank you", "thx", "ok", "okay", "great", "bye", "exit", "quit", "谢谢", "好的"})
_ASIDES = (StepKind.COMMAND, StepKind.COMPACTION, StepKind.HARNESS)
NO_CHANGE_COST = 50
_WORDS_READ, _CLOSING = 1500, 200
_LOOKING, _CHANGING = (ToolKind.READ, ToolKind.SEARCH, ToolKind.WEB), (ToolKind.EDIT, ToolKind.WRITE)


def cut_off(context: DetectorContext) -> Finding | None:
    """Call it only once the session has gone silent, or its turn is over."""
    request = context.requests[-1]
    turns = [(n, step) for n, step in request.numbered() if step.kind not in _ASIDES]
    if not turns or (not request.is_answered and request.prompt.lower().strip(" .!。！") in _COURTESIES):
        return None
    number, step = turns[-1]
    last = request.step_calls[-1].call if request.step_calls else None
    subject = (last.target or last.name) if last else request.prompt
    if request.ends_interrupted:
        reason = "interrupted"
    elif not context.session.is_mid_turn:
        return None
    elif step.kind is StepKind.ERROR:
        reason, subject = "error", step.text
    else:
        reason = "mid_work" if request.is_answered else "unanswered"
    return finding("cut_off", Severity.MAJOR, [number], subject=subject, reason=reason, final=1)


def nothing_changed(request: UserRequest) -> Finding | None:
    """Asked for code, the agent only looked. A question back to the user is no such fault."""
    words, prompt = request.final_message.rstrip(), request.prompt[:_WORDS_READ]
    if request.changes or not request.step_calls or any(mark in words[-_CLOSING:] for mark in "?？"):
        return None
    if not speech.says(speech.ASKS_FOR_CODE, prompt) or speech.says(speech.ASKS_FOR_WORDS, prompt):
        return None
    tested = {check.step for check in request.checks if check.kind is CheckKind.TEST}
    for step_call in request.step_calls:
        call = step_call.call
        is_look = call.kind in _LOOKING or (call.command and (step_call.step in tested or only_looks(call.command)))
        if not (is_look or (call.kind in _CHANGING and call.status is CallStatus.FAILED)):
            return None
    return finding("nothing_changed", Severity.MINOR, [request.last_reply], NO_CHANGE_COST, subject=request.prompt)


def gave_up(request: UserRequest, *, is_failing: bool, is_final: bool) -> Finding | None:
    """To report that a check still fails is not to give up: the failure is the finding."""
    words = request.final_message
    if len(words) > 2 * _WORDS_READ:
        words = f"{words[:_WORDS_READ]}\n{words[-_WORDS_READ:]}"
    said = speech.statement(speech.GIVES_UP, words)
    if not said and not is_failing:
        said = speech.statement(speech.COULD_NOT_PASS, words)
    if not said or speech.says(r"\b(?:if|unless|at first|initially)\b|如果|一开始", said):
        return None
    subject = request.changes[-1].file.path if request.changes else request.prompt
    return finding("gave_up", Severity.MAJOR, [request.last_reply], subject=subject, said=said, final=int(is_final))
