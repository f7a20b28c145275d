"""What crosses between the app and its model process."""

from enum import Enum, auto
from typing import Any

from msgspec import Struct

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.llm.providers import host_of

_BYTES_PER_TOKEN = 3.5


class Endpoint(Struct, frozen=True, kw_only=True):
    model: str
    api_base: str | None = None
    api_key: str | None = None
    """`None` leaves litellm to read the provider's environment variable."""
    timeout_seconds: float = 120
    concurrency: int = 4
    """How many calls its host is sent at once."""

    @property
    def host(self) -> str:
        return host_of(self.model, self.api_base)

    @property
    def account(self) -> tuple[str, str | None]:
        return self.host, self.api_key

    def __repr__(self) -> str:
        return f"Endpoint({self.model!r}, {self.host!r})"  # never the key


class Prompt(Struct, frozen=True, kw_only=True, rename="camel"):
    messages: list[dict[str, Any]]
    """As OpenAI's. Each has a `content` that is text."""
    max_tokens: int
    response_format: dict[str, Any] | None = None
    temperature: float = 0
    tools: list[dict[str, Any]] | None = None

    def estimated_tokens(self) -> Tokens:
        """If the reply runs to its limit."""
        size = sum(len(message["content"].encode()) for message in self.messages) + len(str(self.response_format))
        size += sum(
            len(str(each or "").encode()) for each in (self.tools, *(m.get("tool_calls") for m in self.messages))
        )
        return Tokens(input=round(size / _BYTES_PER_TOKEN), output=self.max_tokens)


class ToolRequest(Struct, frozen=True):
    id: str
    name: str
    arguments: str
    """JSON, if the model got it right."""
    echo: dict[str, Any] = {}


class Completion(Struct, frozen=True, kw_only=True):
    text: str
    cut_off: bool = False
    refused: bool = False
    tokens: Tokens | None = None
    tool_requests: list[ToolRequest] = []
    echo: dict[str, Any] = {}
    """What some providers need sent back with this message, such as its signed thinking."""

    def filled_the_context(self, asked: Prompt) -> bool:
        """Local servers report that as a reply at its limit. Their contexts come in multiples of 256 tokens."""
        used = self.tokens
        return bool(self.cut_off and used and used.output < asked.max_tokens and (used.total + 2) % 256 <= 4)


class Fault(Enum):
    """Why a call failed, as far as that decides what to do next."""

    PASSING = auto()
    """A rate limit, overload or a server's error."""
    CRASH = auto()
    """Our own model process died."""
    OVERFLOW = auto()
    CROWDED = auto()
    """A local server's context, which the calls in flight share, is full."""
    TIMED_OUT = auto()
    NO_SCHEMA = auto()
    BAD_KEY = auto()
    LASTING = auto()
    """The quota, model or address is wrong, so any other call to this model would fail too."""
    BUDGET = auto()
    """The day's is spent."""
    TOO_DEAR = auto()
    """Over the budget for one request."""
    REJECTED = auto()
    """This one request was refused, or its reply was of no use."""

    @property
    def key(self) -> str:
        """As the log and `session_events` name it."""
        return self.name.lower()


class ModelError(AppError):
    """A model call failed. The message is free of secrets."""

    def __init__(
        self, message: Words, fault: Fault = Fault.REJECTED, brief: Words = "", retry_after: float | None = None
    ) -> None:
        """`brief` is the cause without the remedy, to show during a wait."""
        super().__init__(message)
        self.fault, self.brief, self.retry_after = fault, brief, retry_after

    @property
    def stops_all(self) -> bool:
        """Whether the next request would fail in the same way."""
        return self.fault in (Fault.BAD_KEY, Fault.LASTING, Fault.BUDGET)

    @property
    def is_over_budget(self) -> bool:
        return self.fault in (Fault.BUDGET, Fault.TOO_DEAR)


class UnusableReply(ModelError):
    """The model answered, but not in a way that can be read."""


def no_judge() -> ModelError:
    return ModelError(phrase(mark("No judge is set up. Choose a model in Settings.")), Fault.LASTING)
