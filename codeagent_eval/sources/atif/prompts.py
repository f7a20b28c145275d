"""Tells the task from what a harness put in a user step."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.sources.atif.records import Record, has_media, texts_of
from codeagent_eval.sources.claude_code import prompts as claude_code
from codeagent_eval.sources.claude_code.records import Block

_INJECTED = (
    # Codex
    "<environment_context>",
    "<user_instructions>",
    "<permissions instructions>",
    "<skill>",
    "# AGENTS.md instructions for ",
    # Claude Code and Gemini CLI
    "This session is being continued from a previous conversation",
    "Base directory for this skill:",
    "<session_context>",
    # Terminus
    "You are picking up work from a previous AI agent",
    "Here are the answers the other agent provided",
    "New Terminal Output:",
)
# What mini-swe-agent, OpenHands and Terminus say to make the model try again or go on.
_NUDGES = (
    "Please always provide EXACTLY ONE action",
    "Tool call error:",
    "Please continue working on the task on whatever approach you think is suitable",
    "Previous response had parsing errors",
)
_TERMINUS_PREAMBLE = "You are an AI assistant tasked with solving command-line tasks"
_TASK_TAG = re.compile(r"<(pr_description|issue_description|task)>")
_LEAD_IN = re.compile(r"(?:\s|<!--.{0,200}?-->|#+ |Consider the following PR description:|Please solve this issue:)*")


def classify(record: Record) -> tuple[StepKind, str] | None:
    """Returns the kind and text of a user step, or `None` if it is only context for the model."""
    if record.extras.get("is_meta") or record.extras.get("is_compact_summary"):
        return None
    parts = [part.strip() for part in texts_of(record.message)]
    if parts and parts[0].startswith("<turn_aborted>"):
        return StepKind.INTERRUPT, ""
    if parts and parts[0].startswith(_NUDGES):
        return StepKind.HARNESS, "\n".join(parts)
    blocks = [Block("text", text=_without_preamble(part)) for part in parts if not part.startswith(_INJECTED)]
    return claude_code.classify([*blocks, Block("image")] if has_media(record.message) else blocks)


def subject(prompt: str) -> str:
    """Returns the prompt from where the task starts. A benchmark's template would give every run the same title."""
    if tag := _TASK_TAG.search(prompt, 0, 1000):
        prompt = prompt[tag.end() :].partition(f"</{tag[1]}>")[0].strip() or prompt
    lead_in = _LEAD_IN.match(prompt, 0, 2000)
    return prompt[lead_in.end() if lead_in else 0 :] or prompt


def _without_preamble(text: str) -> str:
    """Returns only the task from the one message in which Terminus sends its system prompt, the task and the screen."""
    if not text.startswith(_TERMINUS_PREAMBLE):
        return text
    return text.partition("Task Description:\n")[2].partition("\nCurrent terminal state:")[0] or text
