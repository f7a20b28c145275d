"""Tells what the person typed from what Copilot CLI sent to the model in their name."""

import re
from collections.abc import Sequence

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.sources.copilot.records import Data
from codeagent_eval.sources.values import mapping

_CLOCK = re.compile(r"\A<current_datetime>[^<]*</current_datetime>")
_COMMAND = re.compile(r"/[\w:-]+(?:\s|\Z)")
_INJECTED = ("<skill-context", "<system_reminder>", "<reminder>")
_NOTIFICATION_TAG = "<system_notification>"
_INSTRUCTIONS_TAG = "<custom_instruction>"


def classify(data: Data, hook_feedback: Sequence[str], *, is_first: bool) -> tuple[StepKind, str] | None:
    """Returns the kind and the text of a user message, or `None` if it is only context, such as a skill's text."""
    words = (data.content or "").strip()
    source = data.source or "user"
    if source.startswith("skill") or (source != "user" and words.startswith(_INJECTED)):
        return None
    if data.is_autopilot_continuation:
        return StepKind.HARNESS, words or _CLOCK.sub("", data.transformed_content or "").strip()
    if source == "user":
        is_from_hooks = bool(hook_feedback) and words.startswith(hook_feedback[0]) and words.endswith(hook_feedback[-1])
        if is_from_hooks or words in hook_feedback or words.startswith(_NOTIFICATION_TAG):
            return StepKind.HARNESS, words
        return (StepKind.COMMAND if _is_expanded_command(words, data) else StepKind.PROMPT), words
    if source.startswith("command-"):
        return StepKind.COMMAND, words
    is_task = is_first and source.startswith(("agent-", "schedule-"))
    return (StepKind.PROMPT if is_task else StepKind.HARNESS), words


def _is_expanded_command(words: str, data: Data) -> bool:
    """Tells whether it is a command such as `/init`, for which the model was sent other words."""
    sent = data.transformed_content
    return _COMMAND.match(words) is not None and sent is not None and words not in sent


def hook_feedback(data: Data) -> list[str]:
    """Returns the words with which a hook sent the agent back to work. They come back as an unmarked user message."""
    output = mapping(data.output)
    reason = output.get("reason")
    is_blocking = data.hook_type in ("agentStop", "subagentStop") and output.get("decision") == "block"
    return [reason.strip()] if is_blocking and isinstance(reason, str) and reason.strip() else []


def notification(data: Data) -> str:
    return (data.content or "").strip().removeprefix(_NOTIFICATION_TAG).removesuffix("</system_notification>").strip()


def instructions(system_prompt: str) -> str:
    """Returns the texts of the instruction files that a system prompt holds."""
    parts = system_prompt.split(_INSTRUCTIONS_TAG)[1:]
    return "\n\n".join(part.partition("</custom_instruction>")[0].strip() for part in parts)
