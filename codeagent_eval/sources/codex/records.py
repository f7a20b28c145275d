"""Defines the parts of a rollout's records that we read. All other keys are skipped unparsed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.sources import jsonl
from codeagent_eval.sources.codex.record_types import KNOWN_TYPES
from codeagent_eval.sources.values import moment

Number = int | float | str | None


class Part(Struct, gc=False):
    type: str | None = None
    text: str | None = None


class Counts(Struct, gc=False):
    input_tokens: Number = None
    cached_input_tokens: Number = None
    cache_write_input_tokens: Number = None
    output_tokens: Number = None
    total_tokens: Number = None


class TokenInfo(Struct, gc=False):
    total_token_usage: Counts | None = None
    last_token_usage: Counts | None = None


class HistoryBase(Struct, gc=False):
    end_ordinal_exclusive: int | None = None


class Payload(Struct, gc=False):
    """Holds any record's payload, or the item of an `item_completed`. They share most of their keys."""

    type: str | None = None
    id: str | None = None
    turn_id: str | None = None
    thread_id: str | None = None
    timestamp: Number = None
    cwd: str | None = None
    model: str | None = None
    approvals_reviewer: Any = None
    # The header
    source: Any = None
    git: Any = None
    model_provider: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    agent_nickname: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None
    # Messages
    role: str | None = None
    kind: Any = None
    message: str | None = None
    text: str | None = None
    content: str | list[Part | str] | None = None
    summary: str | list[Part | str] | None = None
    fragments: list[Part | str] | None = None
    summary_text: list[Part | str] | None = None
    # Calls
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: str | list[Part | str] | dict[str, Any] | None = None
    status: Any = None
    command: Any = None
    changes: Any = None
    exit_code: Number = None
    success: bool | None = None
    aggregated_output: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    # Other events
    item: "Payload | None" = None
    started_at_ms: Number = None
    completed_at_ms: Number = None
    reason: str | None = None
    error: Any = None
    codex_error_info: Any = None
    additional_details: Any = None
    rate_limits: Any = None
    num_turns: Number = None
    thread_name: str | None = None
    info: TokenInfo | None = None
    usage: Counts | None = None
    response_id: str | None = None
    service_tier: Any = None
    thread_settings: Any = None


class _Line(Payload, gc=False):
    """Holds a line as it is decoded. In the oldest files a line has no envelope, and is its own payload."""

    ordinal: int | None = None
    payload: Raw = Raw()


class Record(Struct, gc=False):
    line: int
    type: str
    """This is the payload's type for items and events, whose names do not clash, and otherwise the line's."""
    timestamp: Number
    at: int | None
    """This is the timestamp in Unix milliseconds."""
    ordinal: int | None
    payload: Payload


class _Kind(Struct):
    type: str | None = None
    item: "_Kind | None" = None


_LINE = msgspec.json.Decoder(_Line)
_PAYLOAD = msgspec.json.Decoder(Payload)
_KIND = msgspec.json.Decoder(_Kind)
_WRAPPERS = ("response_item", "event_msg")
_TYPES = {*_WRAPPERS, "session_meta", "turn_context", "token_usage_record", "compacted"}
CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_ESSENTIAL = {*CALLS, *OUTPUTS, "message", "user_message", "agent_message", "token_count", "thread_rolled_back"}
_ESSENTIAL |= {"UserMessage", "AgentMessage", "CommandExecution", "FileChange"}


def read_records(path: Path, damage: jsonl.Damage, bookmark: jsonl.Bookmark | None = None) -> Iterator[Record]:
    for number, line in jsonl.records(path, _LINE, _TYPES | _ESSENTIAL, damage, ignored=KNOWN_TYPES, bookmark=bookmark):
        if not line.payload:
            if kind := line.type or ("session_meta" if line.id else None):
                _count_if_unknown(kind, damage)
                yield Record(number, kind, line.timestamp, moment(line.timestamp), None, line)
        elif line.type in _TYPES:
            is_wrapper = line.type in _WRAPPERS
            data = bytes(line.payload)
            try:
                payload = jsonl.decode(data, _PAYLOAD)
            except ValueError:
                kind = _kind_of(data) if is_wrapper else None
                if kind is None or kind in _ESSENTIAL:
                    damage.skip(number)
                else:  # Another event may use our keys in its own way.
                    _count_if_unknown(kind, damage)
            else:
                kind = payload.type if is_wrapper else line.type
                _count_if_unknown(payload.item.type if kind == "item_completed" and payload.item else kind, damage)
                yield Record(number, kind or "", line.timestamp, moment(line.timestamp), line.ordinal, payload)
        else:
            _count_if_unknown(line.type, damage)


def text_of(content: str | list[Part | str] | None, separator: str = "\n") -> str:
    if not isinstance(content, list):
        return content or ""
    return separator.join(filter(None, (part if isinstance(part, str) else part.text for part in content)))


def _count_if_unknown(kind: str | None, damage: jsonl.Damage) -> None:
    if kind not in KNOWN_TYPES:
        damage.unknown(kind or "")


def _kind_of(data: bytes) -> str | None:
    """Returns the type of a payload or of its item, or `None` if not even that can be decoded."""
    try:
        kind = jsonl.decode(data, _KIND)
    except ValueError:
        return None
    return (kind.item or kind).type or ""
