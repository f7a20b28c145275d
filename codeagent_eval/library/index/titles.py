"""Masks the words of a title, or of another short line, that only the rest of its session shows to be secrets."""

import re

from msgspec import structs

from codeagent_eval.core.model.session import Session, ToolCall
from codeagent_eval.core.redaction.heuristics import is_distinctive

_WORD = r"""(?:(?![\s"'`])[\0-\x7f]){6,}"""


def scrubbed_title(session: Session) -> str:
    return scrubbed_line(session, session.title)


def scrubbed_line(session: Session, line: str) -> str:
    """Returns the masked line. Every listing waits for it, so only steps that repeat a suspect word are read."""
    pieces = (piece for word in re.findall(_WORD, line) for piece in (word, *re.split("[=:/]", word)))
    words = {word for piece in pieces if is_distinctive(word := piece.strip("(),.;"))}
    if not words:
        return line
    from codeagent_eval.core.redaction.scrubbing import Scrubber
    from codeagent_eval.core.redaction.scrubbing.calls import texts_of

    def repeats(text: str) -> bool:
        return any(word in text for word in words)

    def repeating(calls: list[ToolCall]) -> list[ToolCall]:
        return [call for call in calls if any(map(repeats, texts_of(call)))]

    steps = [structs.replace(step, calls=[]) for step in session.steps if repeats(step.text)]
    calls = [*session.calls, *session.hidden_calls, *(call for agent in session.subagents for call in agent.calls)]
    part = structs.replace(session, steps=steps, hidden_calls=repeating(calls), subagents=[])
    return Scrubber(part).text(line)
