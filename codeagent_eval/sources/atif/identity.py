"""Names a trajectory. Its `session_id` cannot: that is optional, shared within a run, and sometimes a constant."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from codeagent_eval.sources.atif.records import Document, Record, text_of
from codeagent_eval.sources.values import text

# Tells an id that was made to be unique from one such as `main`, or a task's name that every run of it shares.
_GENERATED = re.compile(r"[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-", re.IGNORECASE)
_PLAIN = re.compile(r"[\w.:-]{1,120}")


def fingerprint(document: Document, records: Sequence[Record]) -> str:
    """Returns a digest of everything up to the agent's first reply, which later steps and a move leave as it is."""
    opening: list[object] = [document.session_id, document.trajectory_id, document.agent.name]
    for record in records:
        opening += [record.source, record.timestamp, text_of(record.message), record.reasoning_content]
        opening += [(call.tool_call_id, call.function_name, call.arguments) for call in record.tool_calls or ()]
        if record.source == "agent" and not record.is_copied_context:
            break
    return hashlib.sha256(msgspec.json.encode(opening, order="sorted")).hexdigest()[:20]


def native_id(document: Document, digest: str, path: Path) -> str:
    trajectory = text(document.trajectory_id)
    session = text(document.session_id)
    # A file that is named after its session is the only one of that session.
    for own in (trajectory, session if session == path.stem else ""):
        if _PLAIN.fullmatch(own) and _GENERATED.search(own):
            return own
    label = re.sub(r"[^\w.-]+", "-", session or trajectory or document.agent.name or "trajectory")
    return f"{label[:60]}-{digest[:12]}"
