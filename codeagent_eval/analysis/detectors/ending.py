"""Requests that the agent did not see through: cut off, abandoned or given up."""

from codeagent_eval.analysis import phrases
from codeagent_eval.analysis.case import Case, finding
from codeagent_eval.analysis.requests import Request
from codeagent_eval.core.findings import Finding, Severity
from codeagent_eval.core.session import StepKind

_HINTS = ("n't", "n’t", "not ", "nable", "ailed to", " up", "stuck", "ideas", "法", "能", "放弃", "不了")
_COURTESIES = frozenset({"thanks", "thank you", "thx", "ok", "okay", "great", "bye", "exit", "quit", "谢谢", "好的"})
_WORDS_READ = 1500


def cut_off(case: Case) -> Finding | None:
    """Call it only once the session has gone silent, or its turn is over."""
    request = case.requests[-1]
    turns = [(n, step) for n, step in request.numbered() if step.kind not in (StepKind.COMMAND, StepKind.COMPACTION)]
    if not turns or (not request.is_answered and request.prompt.lower().strip(" .!。！") in _COURTESIES):
        return None
    number, step = turns[-1]
    last = request.acts[-1].call if request.acts else None
    subject = (last.target or last.name) if last else request.prompt
    if request.is_left_hanging:
        reason = "interrupted"
    elif not case.session.is_mid_turn:
        return None
    elif step.kind is StepKind.ERROR:
        reason, subject = "error", step.text
    else:
        reason = "mid_work" if request.is_answered else "unanswered"
    return finding("cut_off", Severity.MAJOR, [number], subject=subject, reason=reason, final=1)


def gave_up(request: Request, *, is_failing: bool, is_final: bool) -> Finding | None:
    """To report that a check still fails is not to give up: the failure is the finding."""
    words = request.last_word
    if len(words) > 2 * _WORDS_READ:
        words = f"{words[:_WORDS_READ]}\n{words[-_WORDS_READ:]}"
    if not any(hint in words for hint in _HINTS):
        return None
    said = phrases.statement(phrases.GIVES_UP, words)
    if not said and not is_failing:
        said = phrases.statement(phrases.COULD_NOT_PASS, words)
    if not said or phrases.says(r"\b(?:if|unless|at first|initially)\b|如果|一开始", said):
        return None
    subject = request.changes[-1].file.path if request.changes else request.prompt
    return finding("gave_up", Severity.MAJOR, [request.last_reply], subject=subject, said=said, final=int(is_final))
