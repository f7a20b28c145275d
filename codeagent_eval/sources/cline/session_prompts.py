"""Tells what the person typed from what Cline sent to the model in the user's role."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.cline.records import ATTACHMENTS, Message

_TYPED = re.compile(r"<user_input\b[^>]{0,100}>|</user_input>")
_MODE_NOTICE = re.compile(r"<mode_notice>[^<]{0,300}</mode_notice>")
_COMMAND = re.compile(r'<user_command slash="([^"]{1,200})">(.*)</user_command>', re.DOTALL)
_TEAM_OPENING = "spawn a team of agents for the following task:"
_AUTOMATIC_OPENINGS = (
    "[SYSTEM]",
    "[TASK RESUMPTION]",
    "<hook_context",
    "System-delivered teammate async run updates:",
    "The user approved switching to act mode.",
    "This is an automatic recovery of interrupted team run",
)
_COMPACTION_KINDS = ("compaction", "compaction_summary", "auto_compaction", "manual_compaction")


def classify(message: Message) -> tuple[StepKind, str] | None:
    """Returns the kind and the text of a user message's step, or `None` if it only carries results."""
    text = _MODE_NOTICE.sub("", _TYPED.sub("", message.text)).strip()
    metadata = message.metadata or {}
    if metadata.get("kind") in _COMPACTION_KINDS:
        return StepKind.COMPACTION, text
    if not text:
        types = {block.type for block in message.blocks}
        return (StepKind.PROMPT, "") if "tool_result" not in types and not types.isdisjoint(ATTACHMENTS) else None
    if text.startswith(_AUTOMATIC_OPENINGS) or harness_text.is_automatic(text):
        return StepKind.HARNESS, text
    # What the person types during a turn also has a span of 0, but it has the wrapper and a reminder does not.
    is_reminder = metadata.get("userRunSpan") == 0 and not _TYPED.search(message.text)
    if is_reminder or metadata.get("kind") or metadata.get("displayRole") in ("system", "status"):
        return StepKind.HARNESS, text
    if command := _COMMAND.fullmatch(text):
        return StepKind.COMMAND, f"/{command[1]} {command[2].strip().removeprefix(_TEAM_OPENING).strip()}".strip()
    return StepKind.PROMPT, text


def feedback_in(refusal: str) -> str:
    """Returns what the person typed as they refused a call, if anything."""
    return refusal.partition("<feedback>")[2].rpartition("</feedback>")[0].strip()
