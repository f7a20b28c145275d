"""Tells what a person typed from what Qwen Code put in a user record."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import without_leading
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.gemini.prompts import REFERENCED_FILES
from codeagent_eval.sources.qwen.records import Record

_CONTEXT = re.compile(r"\s*<(system-reminder|qwen:user-prompt-submit-context)>.*?</\1>", re.DOTALL)
_TYPED_SUBTYPES = (None, "mid_turn_user_message", "realtime_message")


def classify(record: Record) -> tuple[StepKind, str] | None:
    """Returns the kind and text of a user record, or `None` if it is only context for the model."""
    is_typed = record.subtype in _TYPED_SUBTYPES and record.provenance in (None, "real_user")
    shown = record.system_payload.display_text if is_typed and record.system_payload else None
    text = (shown or "").strip() or _without_context(record)
    if not text and not any(part.inline_data or part.file_data for part in record.parts):
        return None
    return (StepKind.PROMPT if is_typed and not harness_text.is_automatic(text) else StepKind.HARNESS), text


def _without_context(record: Record) -> str:
    pieces = []
    for part in record.parts:
        text, files, _ = (part.text or "").partition(f"\n{REFERENCED_FILES}")
        pieces.append(without_leading(_CONTEXT, text))
        if files:
            break
    return "\n".join(filter(None, pieces))
