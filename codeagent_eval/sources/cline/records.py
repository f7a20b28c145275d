"""Decodes what both of Cline's formats share: messages, made of blocks in the shape that Anthropic's API has."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, words_of
from codeagent_eval.sources import jsonl

T = TypeVar("T")
ATTACHMENTS = ("image", "file", "media", "document")
_BLOCK_TYPES = frozenset(("text", "thinking", "redacted_thinking", "tool_use", "tool_result", *ATTACHMENTS))


class Block(Struct, gc=False):
    type: str
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Metrics(Struct, rename="camel", gc=False):
    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_tokens: Any = None
    cache_write_tokens: Any = None
    cost: Any = None


class ModelInfo(Struct, gc=False):
    id: str | None = None
    provider: str | None = None


class Message(Struct, rename="camel", gc=False):
    role: str
    content: str | list[Block] = ""
    id: str | None = None
    ts: Any = None
    model_info: ModelInfo | None = None
    metrics: Metrics | None = None
    metadata: dict[str, Any] | None = None

    @property
    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.type == "text" and block.text)

    @property
    def thinking(self) -> str:
        return "\n".join(block.thinking for block in self.blocks if block.thinking)


RAW_LIST = msgspec.json.Decoder(list[Raw])
_MESSAGE = msgspec.json.Decoder(Message)
_ANY = msgspec.json.Decoder()


def messages_of(items: Iterable[Raw], damage: jsonl.Damage) -> list[Message]:
    """Decodes each message by itself. One that cannot be read is counted, and keeps its place with an empty role."""
    messages = []
    for item in items:
        message = decoded(bytes(item), _MESSAGE)
        if message is None or message.role not in ("user", "assistant"):
            damage.unknown(message.role if message else "message")
            message = Message("")
        for block in message.blocks:
            if block.type not in _BLOCK_TYPES:
                damage.unknown(block.type)
        messages.append(message)
    return messages


def decoded(data: bytes | str, decoder: msgspec.json.Decoder[T]) -> T | None:
    try:
        return jsonl.decode(data, decoder)
    except ValueError:
        return None


def parsed(value: Any) -> Any:
    """Returns the object or list that a text holds as JSON. Any other value is returned as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        return decoded(value, _ANY) or value
    return value


def read_companion(path: Path, decoder: msgspec.json.Decoder[T], warnings: list[Words]) -> T | None:
    """Reads a file that the session can do without. If it is damaged, that goes in `warnings`."""
    try:
        return jsonl.read_document(path, decoder)
    except FileNotFoundError:
        return None
    except InputError as error:
        warnings.append(words_of(error))
    except OSError as error:
        warnings.append(phrase(mark("Skipped {path}: {reason}."), path=path, reason=error.strerror))
    return None


def content_text(content: Any) -> str:
    """Returns the text of a result, which is text, a list of blocks or any other JSON. Images are left out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return "\n".join(part["text"] for part in content if isinstance(part.get("text"), str))
    return "" if content is None else msgspec.json.encode(content).decode()
