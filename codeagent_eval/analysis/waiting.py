"""Tells whether a session ends with the agent waiting for the person."""

from codeagent_eval.analysis import speech
from codeagent_eval.core.model.session import Listing, Session, StepKind, ToolCall
from codeagent_eval.core.model.summary import WaitingFor
from codeagent_eval.sources.tools import WAITING_TOOLS, plain_name

_TURNS = (StepKind.PROMPT, StepKind.REPLY, StepKind.INTERRUPT, StepKind.COMMAND)
_END_OF_PLAN = "</proposed_plan>"  # Codex's plan mode writes its plan between such tags.
_CHARACTERS_READ = 1500
_LIST_ITEM = r"^\s*(?:[-*•]|\(?\w{1,2}[.)])\s"
_HAS_QUESTION = r"\?[*_)]*(?:\s|$)|？"
_ENDS_AS_QUESTION = r"[?？][*_)）\s]*$"
_ONLY_POLITE = (
    r"\banything else\b|\b(?:how|what) (?:else )?(?:can|may) i (?:help|assist|do for)|\bwhat(?:'s| is) next\b"
    r"|\bwhat would you like (?:me )?to (?:do|work on)|还有(?:什么|其他|别的)|有什么(?:可以|能)帮"
)


def waiting_for(session: Session) -> WaitingFor | None:
    """Returns what the agent's last turn asks of the person, if anything. Nobody attends a schedule or a sub-agent."""
    if session.is_over or session.automated or session.listing is not Listing.LISTED:
        return None
    last = next((step for step in reversed(session.steps) if step.kind in _TURNS), None)
    if last is None or last.kind is not StepKind.REPLY:
        return None
    if last.calls:
        return next(filter(None, map(_awaited_by, last.calls)), None)
    ending = last.text[-_CHARACTERS_READ:]
    if _END_OF_PLAN in ending:
        return WaitingFor.APPROVAL
    has_question_mark = "?" in ending or "？" in ending
    return WaitingFor.ANSWER if has_question_mark and _ends_on_a_question(last.text) else None


def _awaited_by(call: ToolCall) -> WaitingFor | None:
    return None if call.has_ended else WAITING_TOOLS.get(plain_name(call.name))


def _ends_on_a_question(message: str) -> bool:
    """Looks at the last line of prose, and at any list of choices or questions that follows it."""
    lines = filter(str.strip, speech.prose(message)[-_CHARACTERS_READ:].splitlines())
    for line in reversed(list(lines)):
        is_item = speech.says(_LIST_ITEM, line)
        # An item in a list of what was done may mention a question without asking it.
        if speech.says(_ENDS_AS_QUESTION if is_item else _HAS_QUESTION, line):
            return not speech.says(_ONLY_POLITE, line)
        if not is_item:
            break
    return False
