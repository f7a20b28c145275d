"""Tells Copilot CLI's logs from other files by their first lines."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct, UnsetType

from codeagent_eval.sources import jsonl
from codeagent_eval.sources.log_files import open_log

_LINES_SAMPLED = 5
_LONGEST_LINE = 2**20
_OPENING_TYPES = ("session.start", "session.resume", "user.message", "assistant.message", "assistant.turn_start")


class _Data(Struct, rename="camel"):
    vscode_version: str | None = None


class _Envelope(Struct, rename="camel"):
    type: str
    id: str
    data: _Data
    parent_id: str | UnsetType | None = UNSET


_ENVELOPE = msgspec.json.Decoder(_Envelope)


def is_log(path: Path) -> bool:
    """Tells whether the file is a log of the CLI. Copilot Chat in VS Code writes the same events, with its version."""
    if path.suffix.lower() == ".json":  # It may be a file of settings or credentials, and is never a log.
        return False
    with open_log(path) as file:
        for _ in range(_LINES_SAMPLED):
            with suppress(ValueError):
                event = jsonl.decode(file.readline(_LONGEST_LINE), _ENVELOPE)
                if event.type in _OPENING_TYPES and event.parent_id is not UNSET:
                    return event.data.vscode_version is None
    return False
