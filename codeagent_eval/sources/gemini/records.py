"""Defines the parts of a Gemini CLI record that we read. All other keys are skipped unparsed."""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType, field

Number = int | float | str | None


class FunctionCall(Struct, gc=False):
    id: str | None = None
    name: str | None = None
    args: Any = None


class FunctionResponse(Struct, gc=False):
    id: str | None = None
    response: Any = None


class Attachment(Struct, gc=False):
    """Stands for an attached file, of which only the presence matters."""


class Part(Struct, rename="camel", gc=False):
    text: str | None = None
    thought: bool | str | None = None
    function_call: FunctionCall | None = None
    function_response: FunctionResponse | None = None
    inline_data: Attachment | None = None
    file_data: Attachment | None = None


Content = str | Part | list[Part | str | None] | None


class Call(Struct, rename="camel", gc=False):
    id: str | None = None
    name: str | None = None
    args: Any = None
    status: str | None = None
    result: Content | UnsetType = UNSET
    timestamp: Number = None
    """This is when the call ended."""
    agent_id: str | None = None
    result_display: Raw = Raw()


class Thought(Struct, gc=False):
    subject: str | None = None
    description: str | None = None


class TokenCounts(Struct, gc=False):
    input: Number = None
    output: Number = None
    cached: Number = None
    thoughts: Number = None
    tool: Number = None
    total: Number = None


class Message(Struct, rename="camel", gc=False):
    id: str | None = None
    type: str | None = None
    timestamp: Number = None
    content: Content | UnsetType = UNSET
    display_content: Content = None
    """This is what the user typed, where that was expanded before it was sent."""
    model: str | None = None
    thoughts: list[Thought | str] | None = None
    tokens: TokenCounts | None = None
    tool_calls: list[Call] | None = None


class Patch(Message):
    updates: list[Message] | None = None
    remove_ids: list[str] | None = None
    order_ids: list[str] | None = None


class Record(Message):
    """Holds a journal's line, the value of a `$set`, or a whole `.json` file."""

    session_id: str | None = None
    project_hash: str | None = None
    start_time: Number = None
    last_updated: Number = None
    summary: Any = None
    kind: str | None = None
    messages: list[Raw] | None = None
    """They are decoded one by one, so that a bad message costs only itself."""
    update: "Record | None" = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    patch: Patch | None = field(default=None, name="$patch")


def parts_of(content: Content | UnsetType) -> list[Part]:
    if not content:
        return []
    items = content if isinstance(content, list) else [content]
    return [Part(item) if isinstance(item, str) else item for item in items if item]


def text_of(parts: list[Part]) -> str:
    """Joins the parts' text with no separator, since they are pieces of a stream and carry their own spacing."""
    return "".join(part.text for part in parts if part.text and not part.thought)
