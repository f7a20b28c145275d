"""Tells whether an agent's last message asks something without which it cannot go on."""

from codeagent_eval.analysis import speech

_CHARACTERS_READ = 1500
_LIST_ITEM = r"^\s*(?:[-*•]|\(?\w{1,2}[.)])\s"
_HAS_QUESTION = r"\?[*_)]*(?:\s|$)|？"
_ENDS_AS_QUESTION = r"[?？][*_)）\s]*$"
_ONLY_POLITE = (
    r"\banything else\b|\b(?:how|what) (?:else )?(?:can|may) i (?:help|assist|do for)|\bwhat(?:'s| is)? next\b"
    r"|\bwhat (?:would|do) you (?:like|want) (?:me )?to (?:do next|work on|tackle)|\b(?:tackle|do|work on) next\?"
    r"|还有(?:什么|其他|别的)|有什么(?:可以|能)帮|他に(?:何か|も)|お手伝い"
)
_ASKS_TO_GO_ON = (
    r"\b(?:proceed|go ahead|go with|continue|push on|approve|you confirm)\b|^confirm\b|继续|确认|開始しますか|進め|진행"
)
_OFFER = (
    r"\bwant (?:me )?to\b|\bwant (?:any|an?|the|that|this|it)\b|\bwould you like\b|\bif you(?:'d)? (?:like|want)\b"
    r"|需要我|要不要|要我|ましょうか"
)
_PROPOSED_WORK = (
    r"\b(?:implement|apply|fix|make (?:th\w+) changes?)\b(?!.*\b(?:as well|too)\b)|实现|修复|修改|実装|修正"
)
_CHOICE = r"\bor\b|\bwhich\b|\b(?:what|how|where) (?:would|do) you\b|还是|哪|それとも|どれ|どちら"
_CHECKING_IN = (
    r"\b(?:should|shall) (?:i|we)\b|\bready (?:to|for)\b|\bmakes? sense\b"
    r"|\b(?:looks?|sounds?) (?:good|right|correct|ok)|しますか|할까요"
)
_ASKS_WHICH = r"\bwhich\b|哪|どれ|どちら"


def blocks_the_agent(message: str, *, has_changes: bool) -> bool:
    """Tells whether the message ends on a question that needs an answer, and not on a courtesy or an offer.

    `has_changes` says that the agent changed files for this request. What it then suggests is a follow-up.
    """
    question = _closing_question(message)
    if not question or speech.says(_ONLY_POLITE, question):
        return False
    if speech.says(_ASKS_TO_GO_ON, question) or speech.says(_ASKS_WHICH, question):
        return True
    if speech.says(_OFFER, question):
        return not has_changes and (speech.says(_PROPOSED_WORK, question) or speech.says(_CHOICE, question))
    return not (has_changes and speech.says(_CHECKING_IN, question))


def _closing_question(message: str) -> str:
    """Returns the questions in the last line of prose, or in the list of choices or questions that follows it."""
    if not any(mark in message[-_CHARACTERS_READ:] for mark in "?？"):
        return ""
    lines = list(filter(str.strip, speech.prose(message)[-_CHARACTERS_READ:].splitlines()))
    for line in reversed(lines):
        is_item = speech.says(_LIST_ITEM, line)
        # An item in a list of what was done may mention a question without asking it.
        if speech.says(_ENDS_AS_QUESTION if is_item else _HAS_QUESTION, line):
            return " ".join(speech.sentence_at(line, at) for at, character in enumerate(line) if character in "?？")
        if not is_item:
            break
    return ""
