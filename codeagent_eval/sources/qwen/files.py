"""Finds the files near a chat: `chats/<id>.jsonl` or `chats/archive/<id>.jsonl`, and `subagents/<id>/agent-*`."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl


class _SubagentMeta(msgspec.Struct, rename="camel"):
    tool_use_id: str | None = None


_SUBAGENT_META = msgspec.json.Decoder(_SubagentMeta)


def is_archived(chat: Path) -> bool:
    return chat.parts[-3:-1] == ("chats", "archive")


def subagent_files(chat: Path) -> list[str]:
    folder = _chats_folder(chat).parent / "subagents" / chat.stem
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    paths = (folder / name for name in sorted(names) if name.startswith("agent-") and name.endswith(".jsonl"))
    return [str(path) for path in paths if os.path.isfile(path)]


def parent_call_id(subagent_file: Path) -> str | None:
    meta = subagent_file.with_suffix(".meta.json")
    with suppress(OSError, InputError):
        if meta.is_file():
            return jsonl.read_document(meta, _SUBAGENT_META).tool_use_id
    return None


def has_sibling(chat: Path, session_id: str) -> bool:
    """Tells whether another session is among the same project's chats."""
    name = os.path.basename(f"{session_id}.jsonl")
    chats = _chats_folder(chat)
    return os.path.isfile(chats / name) or os.path.isfile(chats / "archive" / name)


def _chats_folder(chat: Path) -> Path:
    return chat.parent.parent if is_archived(chat) else chat.parent
