"""Tells what a person typed from the other messages that Kimi Code sends in the user's role."""

import html
import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import without_leading
from codeagent_eval.sources.kimi.records import Message, Origin, Part, text_of

_ADDED_PART = re.compile(
    r"<(system|system-reminder|hook_result|notification|imported_context)[ >].*</\1>\s*", re.DOTALL
)
_ATTACHED_FILE = re.compile(r'Attached file "([^\n]{1,300})" \([^\n]{1,200}, \d+ bytes\): [^\n]+ the Read tool')
_GIT_CONTEXT = re.compile(r"\s*<git-context(?: [^>]*/>|>.*?</git-context>)\s*", re.DOTALL)
_ADDED_SOURCES = ("user prompt submit hook", "skill activation")
_MIGRATED_SUMMARY = "<system>Previous context has been compacted."
_MEDIA = ("image_url", "video_url", "audio_url")


def classify(message: Message) -> tuple[StepKind, str] | None:
    """Returns the step that a message of the user's role makes, or `None` if it is only context for the model."""
    origin = message.origin or Origin()
    text = text_of(message.content)
    if origin.kind == "compaction_summary" or text.startswith(_MIGRATED_SUMMARY):
        return StepKind.COMPACTION, text
    if origin.kind == "user":
        return typed(message.content, len(origin.skill_activations))
    if origin.trigger == "user-slash":
        words = (origin.skill_name or origin.command_name, origin.skill_args or origin.command_args)
        return StepKind.COMMAND, "/" + " ".join(filter(None, words))
    if origin.kind == "shell_command" and origin.phase == "input":
        command = text.removeprefix("<bash-input>").removesuffix("</bash-input>")
        return StepKind.COMMAND, f"!{html.unescape(command).strip()}"
    if origin.kind == "system_trigger" and origin.name == "subagent":
        return StepKind.PROMPT, without_git_context(text)
    if origin.kind in ("injection", "shell_command", "skill_activation") or not text:
        return None
    return StepKind.HARNESS, text


def starts_a_turn_to_undo(message: Message) -> bool:
    """Tells whether `/undo` counts the message as the start of a turn."""
    return message.origin is None or message.origin.kind == "user" or message.origin.trigger == "user-slash"


def without_git_context(task: str) -> str:
    return without_leading(_GIT_CONTEXT, task)


def typed(content: list[Part] | str, skills: int = 0) -> tuple[StepKind, str]:
    """Returns the person's words. The texts of the `skills` that they named come first, and may be unmarked."""
    parts = [Part(text=content)] if isinstance(content, str) else content
    sources = [(part.meta or {}).get("source") for part in parts]
    texts = [part.text for part, source in zip(parts, sources, strict=True) if source not in _ADDED_SOURCES]
    if "skill activation" not in sources:
        texts = texts[skills:]
    words = [_with_short_attachment(text) for text in texts if text and not _ADDED_PART.fullmatch(text)]
    if words or any(part.type in _MEDIA for part in parts):
        text = "\n".join(words).strip()
        return (StepKind.COMMAND if skills and text.startswith("/") else StepKind.PROMPT), text
    return StepKind.HARNESS, text_of(parts)


def _with_short_attachment(text: str) -> str:
    return f"[{attached[1]}]" if (attached := _ATTACHED_FILE.fullmatch(text)) else text
