"""Recognises automatic messages by their shape, for logs that do not mark who wrote a user message."""

import re

from codeagent_eval.core.text.cleaning import without_leading

_TAGS = (
    r"[a-z_-]+[-_](?:notification|event|webhook-activity)|(?:teammate|agent|cross-session|coordinator)-message"
    r"|scheduled-task|heartbeat|tick|channel(?= source=)|hook_prompt|[a-z-]+-hook|codex_delegation"
)
_ELEMENT = re.compile(rf"\s*<({_TAGS})(?: [^>]*)?>(.*?)</\1>", re.DOTALL)
_OPENINGS = re.compile(
    r"<task-notification>|Tool loaded\.\Z|Another Claude session sent a message|The \S+ plugin sent a message:\n"
    r"|\w+(?::\S+)? hook (?:feedback|blocking error)[^\n]{0,200}:\s"
    r"|\[(?:SYSTEM (?:NOTIFICATION|DIRECTIVE|REMINDER)|(?:ALL )?BACKGROUND TASKS? COMPLETE|Cross-session idle notice)"
)
_TASK = re.compile(r"<(input|instructions)>(.*)</\1>", re.DOTALL)


def is_automatic(text: str) -> bool:
    """Tells whether the text is a notification, another agent's message, a hook's feedback or the like."""
    return _OPENINGS.match(text) is not None or is_only_envelopes(text)


def is_only_envelopes(text: str) -> bool:
    """Tells whether the text is nothing but envelopes. A person who pastes one adds words, which makes it a prompt."""
    return text.startswith("<") and not without_leading(_ELEMENT, text)


def enclosed_task(text: str) -> str:
    """Returns what another agent or a schedule asks for, without the envelope that it came in."""
    envelope = _ELEMENT.match(text, max(0, text.find("<")))
    body = envelope[2] if envelope else text
    task = _TASK.match(body, max(0, body.find("<input>"), body.find("<instructions>")))
    return (task[2] if task else body).strip()
