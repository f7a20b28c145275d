"""Tells what a person typed from what Codex and its editors put in a user message."""

import html
import re

from codeagent_eval.core.text.cleaning import without_leading
from codeagent_eval.sources.codex.records import Part, Payload

_TAGS = (
    "environment_context|user_instructions|turn_aborted|subagent_notification|user_shell_command|user_action|skill"
    "|hook_prompt|goal_context|codex_internal_context|recommended_plugins|in-app-browser-context"
)
_WRAPPER = re.compile(rf"\s*<({_TAGS})(?: [^>\n]*)?>.*?(?:</\1>|\Z)", re.DOTALL)
_ONE_ELEMENT = re.compile(r"<([\w-]{1,100})[^>\n]*>(?:.*</\1>)?|</image>", re.DOTALL)
_INJECTED = ("# AGENTS.md instructions", "Another language model started to solve this problem")
_EDITOR_CONTEXT = (
    "# Context from my IDE setup",
    "# Files mentioned by the user",
    "# In app browser",
    "# Selected text",
    "## Code review guidelines:",
)
_AUTOMATIC = ("<hook_prompt", "<subagent_notification>", "<goal_context>", "<codex_internal_context")
_HOOK_FRAGMENT = re.compile(r"<hook_prompt[^<>]*>([^<]*)</hook_prompt>")
_INSTRUCTIONS = re.compile(
    r"(?:# AGENTS\.md instructions[^<]*<INSTRUCTIONS>|<user_instructions>)(.*)</(?:INSTRUCTIONS|user_instructions)>",
    re.DOTALL,
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)


def typed(message: Payload) -> str | None:
    """Returns what a person typed, which is `""` for an image alone, or `None` if no person wrote the message."""
    if message.kind in ("environment_context", "user_instructions"):
        return None
    content = message.content if message.message is None else message.message
    parts = [Part("text", item) if isinstance(item, str) else item for item in _listed(content)]
    texts = [_unwrap(part.text or "") for part in parts]
    if message.role:  # the model's view, which holds more kinds of injected element than can be listed
        texts = [text for text in texts if not _ONE_ELEMENT.fullmatch(text)]
    has_image = message.message == "" or any("image" in (part.type or "").lower() for part in parts)
    return "\n".join(filter(None, texts)) or ("" if has_image else None)


def automatic(text: str) -> str | None:
    """Returns the text of a message in the model's view that sets it to work with no prompt, such as a hook's."""
    if not text.startswith(_AUTOMATIC):
        return None
    return "\n".join(map(html.unescape, _HOOK_FRAGMENT.findall(text))) or text


def instructions(text: str) -> str:
    """Returns the project's instructions if a message in the model's view carries them, or else ""."""
    found = _INSTRUCTIONS.match(text)
    return found[1] if found else ""


def shell_command(text: str) -> str | None:
    """Returns the command that the user ran with `!`, if the text reports one."""
    if not text.startswith("<user_shell_command>"):
        return None
    return text.partition("<command>")[2].partition("</command>")[0].strip()


def _listed(content: str | list[Part | str] | None) -> list[Part | str]:
    return [content] if isinstance(content, str) else content or []


def _unwrap(text: str) -> str:
    text = without_leading(_WRAPPER, text)
    if text.startswith(_EDITOR_CONTEXT) and (request := _REQUEST.search(text)):
        return text[request.end() :].strip()
    return "" if text.startswith((*_INJECTED, _EDITOR_CONTEXT[0])) else text
