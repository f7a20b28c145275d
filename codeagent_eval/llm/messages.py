"""Defines the requests, replies and errors that pass between the app and its model process."""

from enum import Enum
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.llm.providers import host_of

_BYTES_PER_TOKEN = 3.5
# A prompt is allowed these multiples of its estimate, within a context and within an approved cost.
_CONTEXT_MARGIN = 1.25
_COST_MARGIN = 2
SHORTEST_REPLY = 256


class Endpoint(Struct, frozen=True, kw_only=True):
    """Holds all that is needed to call one model: its name, address, key and limits."""

    model: str
    api_base: str | None = None
    api_key: str | None = None
    """If it is `None`, litellm reads the provider's environment variable."""
    timeout_seconds: float = 120
    concurrency: int = 4
    """Its host is sent at most this many calls at once."""

    @property
    def host(self) -> str:
        return host_of(self.model, self.api_base)

    @property
    def host_and_key(self) -> tuple[str, str | None]:
        return self.host, self.api_key

    def __repr__(self) -> str:
        return f"Endpoint({self.model!r}, {self.host!r})"  # The key must never be shown.


class Prompt(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the messages and parameters of one chat completion request."""

    messages: list[dict[str, Any]]
    """They are in OpenAI's format. Each has a `content` that is text."""
    max_tokens: int
    response_format: dict[str, Any] | None = None
    temperature: float = 0
    tools: list[dict[str, Any]] | None = None
    reasoning_effort: str | UnsetType = UNSET
    """If it is unset, it is left out of the JSON by which a Lab run finds the replies that it has paid for."""

    @property
    def is_conversation(self) -> bool:
        """Returns whether a later prompt is likely to repeat this one with more messages."""
        has_replies = any(message["role"] == "assistant" for message in self.messages)
        return bool(self.tools) or (has_replies and not self.response_format)

    def estimated_tokens(self) -> Tokens:
        """Estimates the call's tokens, assuming that the reply runs to its limit."""
        size = sum(len(message["content"].encode()) for message in self.messages) + len(str(self.response_format))
        tool_parts = [self.tools, *(message.get("tool_calls") for message in self.messages)]
        size += sum(len(str(part or "").encode()) for part in tool_parts)
        return Tokens(input=round(size / _BYTES_PER_TOKEN), output=self.max_tokens)

    def most_tokens(self) -> Tokens:
        """Returns the estimate with a margin for a tokenizer that needs far more tokens than most."""
        return Tokens(input=_COST_MARGIN * self.estimated_tokens().input, output=self.max_tokens)

    def room_in(self, context: int) -> int:
        """Returns the tokens that a context of this size leaves for the reply."""
        return context - round(_CONTEXT_MARGIN * self.estimated_tokens().input)


class Quirks(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Holds what a model at one address has shown that it needs or refuses. It is stored as JSON."""

    has_answered: bool = False
    refused: frozenset[str] = frozenset()
    """These parameters are not sent."""
    limit_name: str = ""
    """This is the server's name for the limit on a reply, where litellm's choice was refused."""
    longest_reply: int | None = None
    context: int | None = None
    """This is the size of a context within which the server wants both the prompt and the reply's limit."""
    affordable_reply: int | None = None
    """The account has credit for only this many tokens. It holds for one call, and is never stored."""
    thinking_room: int = 0
    """A judge needs this many tokens to think, since it was cut off with fewer."""

    def reply_limit_for(self, prompt: Prompt) -> int:
        """Returns the prompt's limit on the reply, lowered to what the server accepts."""
        in_context = self.context and max(SHORTEST_REPLY, prompt.room_in(self.context))
        limits = filter(None, [self.longest_reply, self.affordable_reply, in_context])
        return min([prompt.max_tokens, *limits])


class ToolRequest(Struct, frozen=True):
    id: str
    name: str
    arguments: str
    """This is JSON, if the model got it right."""
    echo: dict[str, Any] = {}


class Completion(Struct, frozen=True, kw_only=True):
    """Holds a model's reply to one `Prompt`."""

    text: str
    cut_off: bool = False
    refused: bool = False
    tokens: Tokens | None = None
    tool_requests: list[ToolRequest] = []
    echo: dict[str, Any] = {}
    """It holds what some providers need sent back with this message, such as its signed thinking."""

    def filled_the_context(self, asked: Prompt) -> bool:
        """Returns whether the reply was cut off because the context was full.

        Local servers report that as a reply at its limit. Their contexts come in multiples of 256 tokens.
        """
        used = self.tokens
        if not (self.cut_off and used):
            return False
        is_near_a_context_size = (used.total + 2) % 256 <= 4
        return used.output < asked.max_tokens and is_near_a_context_size


class Fault(Enum):
    """Says why a call failed, as far as that decides what to do next. The values are stored, so never change one."""

    TRANSIENT = "passing"
    """The server reported a rate limit, overload or an internal error."""
    CRASH = "crash"
    """Our own model process died."""
    OVERFLOW = "overflow"
    SHARED_CONTEXT_FULL = "crowded"
    """A local server's context, which the calls in flight share, is full."""
    TIMED_OUT = "timed_out"
    NO_SCHEMA = "no_schema"
    PARAMETER = "parameter"
    """The server refused a parameter, which can be dropped or changed."""
    BAD_KEY = "bad_key"
    PERMANENT = "lasting"
    """The quota, model or address is wrong, so any other call to this model would fail too."""
    BUDGET = "budget"
    """The day's budget is spent."""
    REQUEST_BUDGET = "too_dear"
    """The call would exceed the budget for one request."""
    REJECTED = "rejected"
    """This one request was refused, or its reply was of no use."""

    @property
    def key(self) -> str:
        """Returns the name that the log and the `session_events` table use."""
        return self.value


class ModelError(AppError):
    """A model call failed. The message is free of secrets."""

    def __init__(
        self, message: Words, fault: Fault = Fault.REJECTED, brief: Words = "", retry_after: float | None = None
    ) -> None:
        """`brief` is the cause without the remedy, to show during a wait."""
        super().__init__(message)
        self.fault = fault
        self.brief = brief
        self.retry_after = retry_after
        self.quirks: Quirks | None = None
        """If a parameter was refused, the call may succeed with these."""

    @property
    def blocks_endpoint(self) -> bool:
        """Returns whether any later call to the same endpoint would fail too, so that none should be sent."""
        return self.fault in (Fault.BAD_KEY, Fault.PERMANENT)

    @property
    def is_transient(self) -> bool:
        """Returns whether the same call may succeed after a wait."""
        return self.fault in (Fault.TRANSIENT, Fault.TIMED_OUT)

    @property
    def stops_all(self) -> bool:
        """Returns whether the next request would fail in the same way."""
        return self.blocks_endpoint or self.fault is Fault.BUDGET

    @property
    def is_over_budget(self) -> bool:
        return self.fault in (Fault.BUDGET, Fault.REQUEST_BUDGET)


class UnusableReply(ModelError):
    """The model answered, but not in a way that can be read."""


def no_judge() -> ModelError:
    return ModelError(phrase(mark("No judge is set up. Choose a model in Settings.")), Fault.PERMANENT)
