"""Defines the parts of the database's JSON values that are read. Cursor calls a chat a composer."""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.sources import jsonl, values

Json = dict[str, Any]
USER = 1
ASSISTANT = 2
LATEST_CHAT_VERSION = 18
LATEST_BUBBLE_VERSION = 3


class ToolData(Struct, rename="camel", gc=False):
    """Holds a call and its result. The fields of type `Any` are JSON, usually inside a string."""

    name: str | None = None
    tool_call_id: str | None = None
    model_call_id: str | None = None
    status: str | None = None
    user_decision: str | None = None
    raw_args: Any = None
    params: Any = None
    result: Any = None
    error: Any = None
    additional_data: Any = None


class Thinking(Struct, gc=False):
    text: str | None = None


class Model(Struct, rename="camel", gc=False):
    model_name: str | None = None


class TokenCount(Struct, rename="camel", gc=False):
    input_tokens: Any = None
    output_tokens: Any = None


class Bubble(Struct, rename="camel", gc=False):
    """Holds a user's message, or one piece of a reply: a thought, some text or a call."""

    type: int | str
    version: int = msgspec.field(default=0, name="_v")
    bubble_id: str = ""
    created_at: Any = None
    text: str | None = None
    thinking: Thinking | str | None = None
    capability_type: int | str | None = None
    tool_former_data: ToolData | None = None
    model_info: Model | None = None
    token_count: TokenCount | None = None
    usage_uuid: str | None = None
    timing_info: Json | None = None
    error_details: Any = None
    is_simulated_msg: bool | None = None
    simulated_msg_reason: int | str | None = None
    workspace_uris: list[str] | None = None


class BubbleHeader(Struct, rename="camel", gc=False):
    bubble_id: str


class SubagentInfo(Struct, rename="camel", gc=False):
    parent_composer_id: str | None = None
    tool_call_id: str | None = None


class Chat(Struct, rename="camel", gc=False):
    version: int = msgspec.field(default=0, name="_v")
    name: str | None = None
    status: str | None = None
    created_at: Any = None
    last_updated_at: Any = None
    is_archived: bool | None = None
    model_config: Model | None = None
    full_conversation_headers_only: list[BubbleHeader] | None = None
    conversation: list[msgspec.Raw] | None = None
    """The first versions kept the bubbles here, and not in rows of their own."""
    generating_bubble_ids: list[str] | None = None
    workspace_identifier: Any = None
    subagent_info: SubagentInfo | None = None
    subagent_composer_ids: list[str] | None = None


CHAT = msgspec.json.Decoder(Chat)
BUBBLE = msgspec.json.Decoder(Bubble)
_ANY = msgspec.json.Decoder()


def parsed(value: object) -> Any:
    """Returns the value of the JSON in a string. Anything else is returned as it is."""
    try:
        return jsonl.decode(value, _ANY) if value and isinstance(value, str | bytes) else value
    except ValueError:
        return value


def object_in(value: object) -> Json:
    return values.mapping(parsed(value))
