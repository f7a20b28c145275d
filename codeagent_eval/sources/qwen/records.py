"""Defines the parts of a Qwen Code record that we read, and recognises a file of them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.gemini.records import Number, Part
from codeagent_eval.sources.log_files import open_log

_TYPES = ("user", "assistant", "tool_result", "system")
_START_BYTES = 2**14
_RECORDS_SAMPLED = 5


class Message(Struct, gc=False):
    parts: list[Part] | None = None


class UsageMetadata(Struct, rename="camel", gc=False):
    prompt_token_count: Number = None
    candidates_token_count: Number = None
    cached_content_token_count: Number = None
    thoughts_token_count: Number = None
    total_token_count: Number = None


class Event(Struct, gc=False):
    """Holds a telemetry event, such as a model's response or error."""

    name: str = field(default="", name="event.name")
    model: str | None = None
    auth_type: str | None = None
    prompt_id: str | None = None
    """It is `<session>########<turn>` for the main agent, and `<session>#<sub-agent>#<round>` for a sub-agent."""
    duration_ms: Number = None
    input_token_count: Number = None
    output_token_count: Number = None
    cached_content_token_count: Number = None
    thoughts_token_count: Number = None
    total_token_count: Number = None
    error_message: str | None = None
    error_type: str | None = None
    status_code: Number = None
    subagent_id: str | None = None
    subagent_name: str | None = None
    call_id: str | None = None


class Payload(Struct, rename="camel", gc=False):
    ui_event: Event | None = None
    display_text: str | None = None
    phase: str | None = None
    raw_command: str | None = None
    sent_to_model: bool | None = None
    hidden_invocation: bool | None = None
    custom_title: str | None = None
    parent_session_id: str | None = None
    source_type: str | None = None


class CallResult(Struct, rename="camel", gc=False):
    call_id: str | None = None
    status: str | None = None
    error_type: str | None = None
    duration_ms: Number = None
    result_display: Raw = Raw()


class ForkSource(Struct, rename="camel", gc=False):
    session_id: str = ""


class Record(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | UnsetType | None = UNSET
    session_id: str | None = None
    timestamp: Number = None
    cwd: str | None = None
    git_branch: str | None = None
    provenance: str | None = None
    message: Message | None = None
    model: str | None = None
    usage_metadata: UsageMetadata | None = None
    tool_call_result: CallResult | None = None
    system_payload: Payload | None = None
    forked_from: ForkSource | None = None
    """A fork puts this in each record that it copied."""
    agent_id: str | None = None

    @property
    def parts(self) -> list[Part]:
        return (self.message and self.message.parts) or []


_RECORD = msgspec.json.Decoder(Record)


def read_records(path: Path, damage: jsonl.Damage, *, is_sample: bool = False) -> Iterator[tuple[int, Record]]:
    """Yields the records with their lines. An interrupted write can leave two on one line, as Qwen Code allows for."""
    return jsonl.records(path, _RECORD, _TYPES, damage, ignored=(), is_sample=is_sample, may_share_lines=True)


def is_recording(path: Path) -> bool:
    """Tells whether the file is Qwen Code's. Claude Code links its records alike, but they have no parts or payload."""
    try:
        with open_log(path) as file:
            if b'"parentUuid"' not in file.read(_START_BYTES):
                return False
        sample = islice(read_records(path, jsonl.Damage(path), is_sample=True), _RECORDS_SAMPLED)
        return any(_is_ours(record) for _, record in sample)
    except InputError:
        return False


def _is_ours(record: Record) -> bool:
    is_linked = bool(record.uuid and record.session_id) and record.parent_uuid is not UNSET
    return is_linked and (bool(record.parts) or record.system_payload is not None)
