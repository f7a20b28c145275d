"""Recognises transcripts, and groups each with those of its sub-agents.

A transcript is `agent-transcripts/ID/ID.jsonl`, or `agent-transcripts/ID.jsonl` in older versions. Those of its
sub-agents are in `agent-transcripts/ID/subagents/`.
"""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.log_files import open_log
from codeagent_eval.sources.reader import GROUP_STAMP, SourceEntry, file_entry

_TRANSCRIPTS = "agent-transcripts"
_SUBAGENTS = "subagents"
_START_BYTES = 4096
_FIRST_RECORD = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*\{\s*(?:"role":\s*"(?:user|assistant)",\s*"message":\s*\{\s*"content"'
    rb'|"type":\s*"metadata",\s*"metadata":\s*\{\s*"overview"|"type":\s*"turn_ended",\s*"status")'
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_transcript(path: Path) -> bool:
    """Tells whether the file begins as a transcript does, or lies where only Cursor writes and so is a damaged one."""
    if path.suffix == ".jsonl" and path.stem == path.parent.name and path.parent.parent.name == _TRANSCRIPTS:
        return True
    try:
        with open_log(path) as file:
            return _FIRST_RECORD.match(file.read(_START_BYTES)) is not None
    except InputError:
        return False


def entries(agent: str, files: Sequence[Path]) -> list[SourceEntry]:
    """Returns an entry for each transcript, except those of sub-agents whose parent's transcript takes them in."""
    subagents = {path: _subagent_files(path) for path in files if not parent_of(path)}
    taken = {file for found in subagents.values() for file in found}
    groups = (
        file_entry(agent, str(path), list(map(str, subagents.get(path, ()))), GROUP_STAMP)
        for path in files
        if path not in taken
    )
    return [entry for entry in groups if entry]


def parent_of(path: Path) -> str | None:
    """Returns the id of the session that started this one, if it is a sub-agent's transcript."""
    return path.parent.parent.name if path.parent.name == _SUBAGENTS else None


def project_folder_of(path: Path) -> Path | None:
    """Returns the folder that Cursor keeps for the transcript's project, unless the file was copied out of it."""
    return next((folder.parent for folder in path.parents[:3] if folder.name == _TRANSCRIPTS), None)


def native_id_of(path: Path) -> str:
    """Returns the session's id, which only the file's name holds. A renamed file gets one from its whole path."""
    if project_folder_of(path):
        return path.stem
    found = _UUID.search(path.stem)
    return found[0] if found else f"{path.stem}-{zlib.crc32(bytes(path)):08x}"


def _subagent_files(path: Path) -> list[Path]:
    folder = path.parent if path.parent.name == path.stem else path.parent / path.stem
    return sorted(file for file in (folder / _SUBAGENTS).glob("*.jsonl") if file.is_file())
