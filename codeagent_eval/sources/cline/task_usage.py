"""Reads what a task's requests spent. What Cline logs as input tokens depends on the provider."""

from bisect import bisect_right
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources import logged_costs, values
from codeagent_eval.sources.cline.records import decoded
from codeagent_eval.sources.cline.task_chat import ChatItem, Model

# For these providers, the input includes the cached tokens.
_CACHE_WITHIN_INPUT = frozenset(
    [
        "openai",
        "openai-codex",
        "litellm",
        "oca",
        "requesty",
        "xai",
        "zai",
        "qwen",
        "doubao",
        "fireworks",
        "hicap",
        "lmstudio",
    ]
)
# For these, it did so until the release of August 2025.
_CACHE_ONCE_WITHIN_INPUT = ("openrouter", "cline")
_AUGUST_2025 = 1_754_006_400_000
# For these, the tokens that missed the cache are logged as written to it.
_MISSES_AS_WRITES = frozenset(["deepseek", "openai", "xai", "qwen", "doubao", "fireworks", "hicap"])


class RequestInfo(Struct, rename="camel"):
    tokens_in: Any = None
    tokens_out: Any = None
    cache_reads: Any = None
    cache_writes: Any = None
    cost: Any = None
    cancel_reason: str | None = None
    streaming_failed_message: str | None = None


class _ModelChange(Struct):
    ts: int
    model_id: str | None = None
    model_provider_id: str | None = None


class TaskMetadata(Struct):
    """Holds the part of `task_metadata.json` that names the models, which older chats do not."""

    model_usage: list[_ModelChange] = []

    def model_of(self, item: ChatItem) -> Model:
        if item.model_info or not self.model_usage:
            return item.model_info or Model()
        changes_before = bisect_right(self.model_usage, values.count(item.ts), key=lambda change: change.ts)
        change = self.model_usage[max(0, changes_before - 1)]
        return Model(change.model_id, change.model_provider_id)


METADATA = msgspec.json.Decoder(TaskMetadata)
_REQUEST_INFO = msgspec.json.Decoder(RequestInfo)


def request_info(item: ChatItem) -> RequestInfo:
    return decoded(item.text or "{}", _REQUEST_INFO) or RequestInfo()


def usage_of(request: str, info: RequestInfo, model: Model, at: int | None) -> Usage | None:
    """Returns the usage, or `None` if no tokens are logged. Cline logs zeros for a provider that reports none."""
    tokens = _tokens(info, model.provider_id, at)
    if not tokens.total:
        return None
    cost = logged_costs.amount(info.cost)
    return Usage(
        request=request, tokens=tokens, model=model.model_id, provider=model.provider_id, timestamp=at, logged_cost=cost
    )


def _tokens(info: RequestInfo, provider: str | None, at: int | None) -> Tokens:
    uncached = values.count(info.tokens_in)
    read = values.count(info.cache_reads)
    written = values.count(info.cache_writes)
    is_old = provider in _CACHE_ONCE_WITHIN_INPUT and (at or _AUGUST_2025) < _AUGUST_2025
    if (is_old or provider in _CACHE_WITHIN_INPUT) and uncached >= read + written:
        uncached -= read + written
    if provider in _MISSES_AS_WRITES:
        uncached, written = uncached + written, 0
    return Tokens(uncached, values.count(info.tokens_out), read, written)
