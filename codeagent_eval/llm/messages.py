"""What crosses between the app and its model process."""

from typing import Any

from msgspec import Struct

from codeagent_eval.core.errors import AppError
from codeagent_eval.core.session import Tokens


class Endpoint(Struct, frozen=True, kw_only=True):
    model: str
    api_base: str | None = None
    api_key: str | None = None
    """`None` leaves litellm to read the provider's environment variable."""
    timeout_seconds: float = 120

    def __repr__(self) -> str:
        return f"Endpoint({self.model!r}, {self.api_base!r})"  # never the key


class Prompt(Struct, frozen=True, kw_only=True, rename="camel"):
    messages: list[dict[str, str]]
    max_tokens: int
    response_format: dict[str, Any] | None = None


class Completion(Struct, frozen=True, kw_only=True):
    text: str
    cut_off: bool = False
    tokens: Tokens | None = None


class ModelError(AppError):
    """A model call failed. The message is free of secrets."""
