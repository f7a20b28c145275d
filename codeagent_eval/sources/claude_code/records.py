"""Defines the parts of a Claude Code record that we read. All other keys are skipped unparsed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.sources import jsonl
from codeagent_eval.sources.claude_code.record_types import KNOWN_TYPES

Number = int | float | str | None


class SpendBlock(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None


class Block(SpendBlock, gc=False):
    text: str | None = None
    thinking: str | None = None
    input: Any = None
    content: "str | list[Block | str] | dict[str, Any] | None" = None
    is_error: bool | None = None


class CacheSplit(Struct, gc=False):
    ephemeral_5m_input_tokens: Number = None
    ephemeral_1h_input_tokens: Number = None


class TokenCounts(Struct, gc=False):
    input_tokens: Number = None
    output_tokens: Number = None
    cache_read_input_tokens: Number = None
    cache_creation_input_tokens: Number = None
    cache_creation: CacheSplit | None = None
    speed: Any = None
    service_tier: Any = None
    inference_geo: Any = None
    server_tool_use: Any = None
    iterations: "list[TokenCounts] | None" = None
    type: str | None = None
    model: str | None = None


class SpendMessage(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | Sequence[SpendBlock | str] | None = None
    usage: TokenCounts | None = None
    stop_reason: Any = None

    @property
    def blocks(self) -> list[SpendBlock]:
        """Returns the blocks that are more than text."""
        return [block for block in self.content if type(block) is not str] if type(self.content) is list else []


class Message(SpendMessage, gc=False):
    content: str | list[Block | str] | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str | None = None
    prompt: str | list[Block | str] | None = None
    command_mode: str | None = None
    origin: Any = None
    is_meta: bool | None = None


class ToolUseResult(Struct, rename="camel", gc=False):
    search_count: Any = None
    agent_id: Any = None


class SpendRecord(Struct, rename="camel", gc=False):
    """Holds the keys that say what was spent, and in which session and project."""

    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    is_sidechain: bool | None = None
    cwd: str | None = None
    session_id: str | None = None
    git_branch: Any = None
    agent_id: str | None = None
    type: str | None = None
    message: SpendMessage | str | None = None
    request_id: str | None = None
    uuid: str | None = None
    timestamp: Number = None
    tool_use_result: ToolUseResult | str | list[Any] | float | bool | None = None
    worktree_session: Any = None
    cost: Any = msgspec.field(default=None, name="costUSD")
    total_cost: Any = msgspec.field(default=None, name="totalCostUSD")
    model_usage: Any = None
    has_unknown_model_cost: Any = None
    start_time: Any = None


class Record(SpendRecord, rename="camel", gc=False):
    """Adds the keys of the conversation."""

    message: Message | str | None = None
    subtype: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    prompt_source: str | None = None
    origin: Any = None
    turn_origin: Any = None
    agent_name: Any = None
    tool_denial_kind: Any = None
    permission_decision: Any = None
    attachment: Attachment | None = None
    error: Any = None
    api_error_status: Any = None
    retry_attempt: Any = None
    retry_in_ms: Any = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: Any = None
    leaf_uuid: str | None = None


class EditResult(ToolUseResult, rename="camel", gc=False):
    """Adds what an edit's result holds. Other tools use the same keys in their own ways, so any value is accepted."""

    type: Any = None
    content: Any = None
    new_string: Any = None
    original_file: Any = None
    original_file_contents: Any = None
    structured_patch: Any = None


class DetailedRecord(Record, rename="camel", gc=False):
    """Adds the keys that only the list of a session's changes needs."""

    tool_use_result: EditResult | str | list[Any] | float | bool | None = None
    pr_url: Any = None
    parent_tool_use_id: Any = msgspec.field(default=None, name="parentToolUseID")
    data: msgspec.Raw = msgspec.Raw()


class _AgentProgress(Struct, rename="camel", gc=False):
    agent_id: str
    message: DetailedRecord


_DECODER = msgspec.json.Decoder(Record)
_DETAILED_DECODER = msgspec.json.Decoder(DetailedRecord)
_PROGRESS_DECODER = msgspec.json.Decoder(_AgentProgress)
_CONVERSATION_TYPES = ("user", "assistant", "system")


def read_records(
    path: Path, damage: jsonl.Damage, bookmark: jsonl.Bookmark | None = None, *, is_sample: bool = False
) -> Iterator[tuple[int, Record]]:
    return jsonl.records(
        path, _DECODER, _CONVERSATION_TYPES, damage, ignored=KNOWN_TYPES, is_sample=is_sample, bookmark=bookmark
    )


def read_detailed_records(
    path: Path, damage: jsonl.Damage, bookmark: jsonl.Bookmark
) -> Iterator[tuple[int, DetailedRecord]]:
    return jsonl.records(path, _DETAILED_DECODER, _CONVERSATION_TYPES, damage, ignored=KNOWN_TYPES, bookmark=bookmark)


def relayed_record(progress: DetailedRecord) -> tuple[str, DetailedRecord] | None:
    """Returns the id of a sub-agent and its record, if a `progress` record repeats one."""
    data = bytes(progress.data)
    if b'"agent_progress"' not in data:
        return None
    try:
        found = jsonl.decode(data, _PROGRESS_DECODER)
    except ValueError:
        return None
    return found.agent_id, found.message


def blocks_of(content: str | list[Block | str] | dict[str, Any] | None) -> list[Block]:
    if isinstance(content, list):
        if len(content) == 1 and isinstance(only := content[0], Block):  # nearly always
            return [only]
        return [Block("text", text=item) if isinstance(item, str) else item for item in content]
    if isinstance(content, dict):
        content = msgspec.json.encode(content).decode()
    return [Block("text", text=content)] if content else []


def text_of(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text" and block.text)
