"""Tells what a person typed from what Gemini CLI put in a user message."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import without_leading
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.gemini.records import Message, parts_of, text_of

_INJECTED = (
    "<session_context>",
    "<hook_context>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "[Function Response: ",
)
_NUDGES = ("System: Please continue.", "System: Potential loop detected", "[System: ")
_OPENING = 40
_WRAPPER = re.compile(r"\s*<(session_context|hook_context)>.*?</\1>", re.DOTALL)
REFERENCED_FILES = "--- Content from referenced files ---"
_APPENDED = (REFERENCED_FILES, "<hook_context>")
_SLASH_COMMAND = re.compile(r"/[a-z][\w:-]*(\s|$)")
_SHELL_COMMAND = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```", re.DOTALL)


def classify(message: Message) -> tuple[StepKind, str] | None:
    """Returns the kind and text of a user message, or `None` if it is only context for the model."""
    parts = parts_of(message.display_content or message.content)
    if any(part.function_response for part in parts):
        return None  # what comes with a tool's result, such as a file's image, is the tool's too
    texts = [without_leading(_WRAPPER, part.text) for part in parts if part.text]
    text = "\n".join(piece for piece in texts if piece and not piece.startswith(_INJECTED))
    for marker in _APPENDED:
        text = text.partition(f"\n{marker}")[0].rstrip()
    if not text:
        return (StepKind.PROMPT, "") if any(part.inline_data or part.file_data for part in parts) else None
    if text.startswith(("<state_snapshot>", "<scratchpad>")) and "</state_snapshot>" in text:
        return StepKind.COMPACTION, ""
    if text.startswith(_NUDGES) or harness_text.is_automatic(text):
        return StepKind.HARNESS, text
    if typed := _SHELL_COMMAND.match(text):
        return StepKind.COMMAND, f"!{typed[1]}"
    return (StepKind.COMMAND if _SLASH_COMMAND.match(text) else StepKind.PROMPT), text


def continuation(message: Message, request: Message) -> str | None:
    """Returns the words with which a hook or the CLI made the agent go on with `request`, if that is the message.

    Such a message is logged as if the user had typed the request again, but the model is sent something else.
    """
    shown = text_of(parts_of(message.display_content))
    if not shown or shown != text_of(parts_of(request.display_content or request.content)):
        return None
    sent, first_sent = (
        without_leading(_WRAPPER, text_of(parts_of(user_message.content))) for user_message in (message, request)
    )
    is_asked_again = sent.startswith((first_sent[:_OPENING], shown.strip()[:_OPENING]))
    return None if is_asked_again else sent
