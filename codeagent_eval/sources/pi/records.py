"""Defines the parts of a Pi entry that we read, and recognises a file of them. Other keys are skipped unparsed."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.log_files import open_log

Number = int | float | str | None
_START_BYTES = 2**13
_OPENING_TYPES = ("model_change", "thinking_level_change")


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: Any = None


Content = str | list[Block] | None


class Cost(Struct, gc=False):
    total: Number = None


class TokenCounts(Struct, rename="camel", gc=False):
    input: Number = None
    output: Number = None
    cache_read: Number = None
    cache_write: Number = None
    cache_write_1h: Number = field(default=None, name="cacheWrite1h")
    cost: Cost | None = None


class NestedCall(Struct, rename="camel", gc=False):
    """Holds a call that a tool made, such as one from a `codemode` script."""

    id: str = ""
    name: str = "unknown"
    arguments: Any = None
    status: str | None = None
    error: str | None = None
    duration_ms: Number = None


class NestedCalls(Struct, gc=False):
    calls: list[NestedCall] = []


class Sections(Struct, gc=False):
    """Holds the one part of the system prompt that is the user's own."""

    project_context: str | None = None


class Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: Content = None
    timestamp: Number = None
    """In a reply, this is when the request was sent."""
    provider: str | None = None
    model: str | None = None
    response_model: str | None = None
    response_id: str | None = None
    usage: TokenCounts | None = None
    stop_reason: str | None = None
    error_message: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    duration_ms: Number = None
    details: Raw = Raw()
    nested_calls: NestedCalls | None = None
    command: str | None = None
    display: bool | None = None
    sections: Sections | None = None


class Entry(Struct, rename="camel", gc=False):
    type: str
    id: str | None = None
    parent_id: str | UnsetType | None = UNSET
    """Version 1 has no ids, and its entries simply follow each other."""
    timestamp: Number = None
    message: Message | None = None
    version: Number = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    """This is the earlier name of `parent_session`."""
    provider: str | None = None
    model: str | None = None
    model_id: str | None = None
    usage: TokenCounts | None = None
    summary: str | None = None
    from_hook: bool | None = None
    content: Content = None
    display: bool | None = None
    name: str | None = None


ENTRY = msgspec.json.Decoder(Entry)


def text_of(content: Content) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.text for block in content or () if block.text)


def is_session(path: Path) -> bool:
    """Tells whether the file opens with Pi's header or, if that is damaged, with Pi's entries."""
    try:
        with open_log(path) as file:
            start = file.read(_START_BYTES)
    except InputError:
        return False
    for line in start.split(b"\n", 4)[:4]:
        if b'"session"' in line or b'"parentId"' in line:
            with suppress(ValueError):
                if _is_ours(jsonl.decode(line, ENTRY)):
                    return True
    return False


def _is_ours(entry: Entry) -> bool:
    if not entry.id or not entry.timestamp:
        return False
    if entry.type == "session":
        return entry.cwd is not None
    has_role = entry.type == "message" and bool(entry.message and entry.message.role)
    return entry.parent_id is not UNSET and (has_role or entry.type in _OPENING_TYPES)
