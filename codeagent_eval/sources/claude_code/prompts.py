"""Tells what a person typed from what Claude Code put in a user record."""

import re

from codeagent_eval.core.session import StepKind
from codeagent_eval.core.text import without_leading
from codeagent_eval.sources.claude_code.records import Block

_INJECTED = (
    "<local-command-caveat>",
    "<local-command-stdout>",
    "<local-command-stderr>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<system-reminder>",
)
_WRAPPER = re.compile(r"\s*<(ide_opened_file|ide_selection|system-reminder)>.*?</\1>", re.DOTALL)
_INTERRUPTS = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")


def classify(blocks: list[Block]) -> tuple[StepKind, str] | None:
    """The kind and text of a user record, or `None` if no person is behind it."""
    parts = [without_leading(_WRAPPER, block.text) for block in blocks if block.type == "text" and block.text]
    text = "\n".join(part for part in parts if part)
    if not text:
        return (StepKind.PROMPT, "") if any(block.type in ("image", "document") for block in blocks) else None
    if text.startswith(_INJECTED):
        return None
    if text in _INTERRUPTS:
        return StepKind.INTERRUPT, text.strip("[]")
    if text.startswith(("<command-name>", "<command-message>")):
        name = _tagged("command-name", text) or _tagged("command-message", text)
        return StepKind.COMMAND, f"/{name.lstrip('/')} {_tagged('command-args', text)}".strip()
    if text.startswith("<bash-input>"):
        return StepKind.COMMAND, f"!{_tagged('bash-input', text)}"
    return StepKind.PROMPT, text


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
