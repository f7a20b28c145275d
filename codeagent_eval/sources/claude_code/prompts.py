"""Tells what a person typed from what Claude Code put in a user record."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import file_name, without_leading
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.claude_code.records import Block, Record, text_of
from codeagent_eval.sources.values import mapping

_CONTEXT = (
    "<local-command-caveat>",
    "<local-command-stdout>",
    "<local-command-stderr>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<system-reminder>",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
)
_WRAPPER = re.compile(
    r"\s*<(ide_opened_file|ide_selection|ide_diagnostics|artifact-view-context|system-reminder|system[-_]instruction"
    r"|uploaded_files)>.*?</\1>",
    re.DOTALL,
)
_ATTACHED = re.compile(r"The user has attached these files\.[^\n]{0,100}((?:\n- .+)+)")
_INTERRUPTS = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_APPROVED_PLAN = "Implement the following plan:"
_TYPED_SOURCES = ("typed", "queued", "suggestion_accepted")
# These say how a message came in, and not who wrote it.
_OPEN_ORIGINS = (None, "human", "sdk", "unknown", "unclassified")


def classify_record(record: Record, blocks: list[Block], *, is_idle: bool) -> tuple[StepKind, str] | None:
    """Classifies a user record by its marks, or else by its text. `is_idle` says that the agent has just finished."""
    if record.is_compact_summary:
        return None
    origins = (mapping(record.origin).get("kind"), record.turn_origin)
    is_typed = "human" in origins or record.prompt_source in _TYPED_SOURCES
    is_marked = record.prompt_source == "system" or (origins[0] or origins[1]) not in _OPEN_ORIGINS
    found = classify(blocks, is_typed=is_typed and not record.is_meta)
    if found is None or found[0] is not StepKind.PROMPT:
        is_context = found and record.is_meta and found[0] is not StepKind.HARNESS
        return None if is_context else found
    if record.is_meta:  # Most are context, such as a skill's text. One that follows a finished reply starts more work.
        return (StepKind.HARNESS, found[1]) if is_marked or is_idle else None
    return (StepKind.HARNESS, found[1]) if is_marked and not found[1].startswith(_APPROVED_PLAN) else found


def classify(blocks: list[Block], *, is_typed: bool = False) -> tuple[StepKind, str] | None:
    """Returns the kind and text of a user message, or `None` if it is only context for the model."""
    parts = [without_leading(_WRAPPER, block.text) for block in blocks if block.type == "text" and block.text]
    text = "\n".join(part for part in parts if part)
    if not text:
        return _attachments(blocks)
    if text.startswith(_CONTEXT):
        return None
    if text in _INTERRUPTS:
        return StepKind.INTERRUPT, text.strip("[]")
    if text.startswith(("<command-name>", "<command-message>")):
        name = _tagged("command-name", text) or _tagged("command-message", text)
        return StepKind.COMMAND, f"/{name.lstrip('/')} {_tagged('command-args', text)}".strip()
    if text.startswith("<bash-input>"):
        return StepKind.COMMAND, f"!{_tagged('bash-input', text)}"
    is_automatic = harness_text.is_only_envelopes(text) if is_typed else harness_text.is_automatic(text)
    return (StepKind.HARNESS if is_automatic else StepKind.PROMPT), text


def is_assignment(record: Record, text: str) -> bool:
    """Tells whether an automatic message that opens a conversation is the task that the agent was started for."""
    is_subagent = bool(record.is_sidechain or record.agent_name)
    return is_subagent or text.startswith(("<scheduled-task", '<teammate-message teammate_id="team-lead"'))


def _attachments(blocks: list[Block]) -> tuple[StepKind, str] | None:
    """Returns a prompt for files that a person sent with no words. Some editors list them in their instructions."""
    if listed := _ATTACHED.search(text_of(blocks)):
        return StepKind.PROMPT, " ".join(f"[{file_name(path)}]" for path in listed[1].split("\n- ")[1:])
    return (StepKind.PROMPT, "") if any(block.type in ("image", "document") for block in blocks) else None


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
