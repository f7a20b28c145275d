"""Describes the parts of the older CLI's `wire.jsonl` and `kimi.json` that are read."""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.sources.kimi.records import Function, Part

KNOWN_VERSIONS = tuple(f"1.{minor}" for minor in range(11))
_IGNORED_TYPES = """
    BtwEnd CompactionBegin HookRequest HookResolved HookTriggered MCPLoadingBegin MCPLoadingEnd PlanDisplay
    QuestionRequest ToolCallRequest
"""
IGNORED = frozenset(_IGNORED_TYPES.split())


class Counts(Struct):
    input_other: Any = None
    output: Any = None
    input_cache_read: Any = None
    input_cache_creation: Any = None


class Block(Struct):
    """Holds something that was shown to the user with a result, such as a brief remark or a diff."""

    type: str = ""
    text: Any = None
    old_text: Any = None


class ReturnValue(Struct):
    is_error: bool = False
    output: list[Part] | str = ""
    message: str = ""
    display: list[Block] = []


class Payload(Struct):
    """Holds the fields of every type of message."""

    user_input: list[Part] | str = ""
    text: str = ""
    think: str = ""
    id: str = ""
    function: Function | None = None
    arguments_part: str | None = None
    tool_call_id: str = ""
    return_value: ReturnValue | None = None
    token_usage: Counts | None = None
    message_id: str | None = None
    request_id: str = ""
    next_attempt: Any = None
    error_type: str = ""
    status_code: Any = None
    title: str = ""
    body: str = ""
    payload: Any = None
    agent_id: str | None = None
    parent_tool_call_id: str | None = None
    task_tool_call_id: str | None = None
    event: "Message | str | None" = None
    """It is a sub-agent's message, or the name of a hook's event."""


class Message(Struct):
    type: str
    payload: Payload


class Record(Struct):
    """Holds one line of a log, which is the header if it has a `type`."""

    type: str | None = None
    protocol_version: Any = None
    timestamp: float | None = None
    message: Message | None = None


class WorkFolder(Struct):
    path: str


class WorkFolders(Struct):
    work_dirs: list[WorkFolder] = []


RECORD = msgspec.json.Decoder(Record)
WORK_FOLDERS = msgspec.json.Decoder(WorkFolders)
