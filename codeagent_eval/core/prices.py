"""API list prices: the user's overrides, then litellm's bundled table, then our table of older models."""

import importlib.util
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from codeagent_eval.core.paths import resource
from codeagent_eval.core.session import Tokens, Usage
from codeagent_eval.core.settings import PriceOverride

FLAT_INPUT_RATE, FLAT_OUTPUT_RATE = 0.00003, 0.00006
_LONG_CONTEXT = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
_DATE_SUFFIX = re.compile(r"-(?:\d{8}|\d{4}-\d\d-\d\d)$")
# Model families whose makers litellm files under a prefix that logs leave out.
_MAKERS = {
    "kimi": ("moonshot",),
    "moonshot": ("moonshot",),
    "glm": ("zai",),
    "deepseek": ("deepseek",),
    "gemini": ("gemini", "vertex_ai"),
}


class Rates(NamedTuple):
    """Dollars per token, for a request whose prompt is longer than `above_tokens`."""

    above_tokens: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


Tariff = tuple[Rates, ...]
"""Longest prompts first. Empty for a model with no price."""


class TokenLimits(NamedTuple):
    context: int | None
    reply: int | None


class Spend(Struct, frozen=True):
    tokens: Tokens | None
    """`None` if the source recorded no usage."""
    cost_usd: float | None
    """`None` unless every request has a price: a partial sum would pass for the whole."""
    unpriced_models: tuple[str, ...] = ()
    costs: Sequence[float | None] = ()
    """Of each request."""
    savings: Sequence[float] = ()
    """How much more each would have cost with no cache. A write that is never read is a loss."""

    @property
    def flat_rate_usd(self) -> float | None:
        if self.tokens is None:
            return None
        return round(self.tokens.prompt * FLAT_INPUT_RATE + self.tokens.output * FLAT_OUTPUT_RATE, 10)


class PriceBook:
    def __init__(self, overrides: Mapping[str, PriceOverride] | None = None) -> None:
        self._overrides = {model.lower(): _override_tariff(price) for model, price in (overrides or {}).items()}

    def version(self) -> str:
        """Changes whenever a price may have, so that stored costs are worked out again."""
        sizes = [table.stat().st_size for table in _tables()]
        return f"{sizes}{sorted(self._overrides.items())}"

    def spend(self, usage: Sequence[Usage], *, recorded: bool = False) -> Spend:
        """No usage means unknown, unless it is `recorded` that there was none, as for a fresh fork."""
        if not usage and not recorded:
            return Spend(None, None)
        priced = [self._priced(record) for record in usage]
        costs, savings = [cost for cost, _ in priced], [saving for _, saving in priced]
        unpriced = {record.model or "unknown" for record, cost in zip(usage, costs, strict=True) if cost is None}
        total = None if unpriced else round(math.fsum(cost or 0 for cost in costs), 10)
        return Spend(Tokens.sum(record.tokens for record in usage), total, tuple(sorted(unpriced)), costs, savings)

    def cost(self, usage: Usage) -> float | None:
        return self._priced(usage)[0]

    def _priced(self, usage: Usage) -> tuple[float | None, float]:
        tokens = usage.tokens
        prompt = tokens.prompt
        if not (prompt or tokens.output):
            return 0.0, 0.0
        for rates in self._tariff(usage.model, usage.provider) if usage.model else ():
            if prompt > rates.above_tokens:
                cached = (
                    tokens.cache_read * rates.cache_read
                    + (tokens.cache_write - usage.cache_write_1h) * rates.cache_write
                    + usage.cache_write_1h * rates.cache_write_1h
                )
                cost = tokens.input * rates.input + tokens.output * rates.output + cached
                return cost, (prompt - tokens.input) * rates.input - cached
        return None, 0.0

    def _tariff(self, model: str, provider: str | None) -> Tariff:
        if self._overrides:
            for name in _names(model, provider):
                if override := self._overrides.get(name):
                    return override
        return _listed_tariff(model, provider)


def _names(model: str, provider: str | None) -> Iterator[str]:
    """The names that a model may be listed under, most exact first."""
    model = model.lower()
    bare = model.rpartition("/")[2]
    for name in dict.fromkeys((model, bare, _DATE_SUFFIX.sub("", bare))):
        if provider:
            yield f"{provider.lower()}/{name}"
        yield name
        for maker in _MAKERS.get(name.partition("-")[0], ()):
            yield f"{maker}/{name}"


@cache
def token_limits(model: str) -> TokenLimits:
    row = next((each for each in _listed_rows(model, None) if each.get("max_input_tokens")), {})
    return TokenLimits(row.get("max_input_tokens"), row.get("max_output_tokens"))


@cache
def _listed_tariff(model: str, provider: str | None) -> Tariff:
    for row in _listed_rows(model, provider):
        if row.get("input_cost_per_token") is not None and row.get("output_cost_per_token") is not None:
            return _tariff_of(row)
    return ()


def _listed_rows(model: str, provider: str | None) -> Iterator[dict[str, Any]]:
    rows = _rows()
    for name in _names(model, provider):
        row: dict[str, Any] = msgspec.json.decode(rows.get(name, b"{}"))
        yield msgspec.json.decode(rows.get(row["alias_of"].lower(), b"{}")) if "alias_of" in row else row


def _override_tariff(price: PriceOverride) -> Tariff:
    per_million = {
        "input_cost_per_token": price.input,
        "output_cost_per_token": price.output,
        "cache_read_input_token_cost": price.cache_read,
        "cache_creation_input_token_cost": price.cache_write,
    }
    return _tariff_of({key: value / 1e6 for key, value in per_million.items() if value is not None})


def _tariff_of(row: dict[str, Any]) -> Tariff:
    tiers = [(int(found[2]) * 1000, found[1]) for key in row if (found := _LONG_CONTEXT.fullmatch(key))]
    return tuple(_rates(row, above, suffix) for above, suffix in [*sorted(tiers, reverse=True), (-1, "")])


def _rates(row: dict[str, Any], above_tokens: int, suffix: str) -> Rates:
    def rate(key: str, otherwise: float = 0.0) -> float:
        value = row.get(key + suffix, row.get(key))
        return otherwise if value is None else float(value)

    base = rate("input_cost_per_token")
    write = rate("cache_creation_input_token_cost", base)
    # Anthropic, which charges extra for a write, lists an hour-long one at twice the input price.
    hour_write = rate("cache_creation_input_token_cost_above_1hr", 2 * base if write > base else write)
    read = rate("cache_read_input_token_cost", base)
    return Rates(above_tokens, base, rate("output_cost_per_token"), read, write, hour_write)


@cache
def _rows() -> dict[str, msgspec.Raw]:
    rows: dict[str, msgspec.Raw] = {}
    for table in _tables():
        listed = msgspec.json.decode(table.read_bytes(), type=dict[str, msgspec.Raw])
        rows.update((name.lower(), row) for name, row in listed.items())
    rows.pop("sample_spec", None)
    return rows


def _tables() -> list[Path]:
    tables = [resource("older-prices.json")]
    # Found without importing litellm, which takes seconds.
    spec = importlib.util.find_spec("litellm")
    if spec and spec.origin:
        tables.append(Path(spec.origin).with_name("model_prices_and_context_window_backup.json"))
    return tables


def total_cost(costs: Iterable[float | None]) -> float | None:
    """`None` if any is unknown."""
    known = list(costs)
    return None if None in known else round(math.fsum(filter(None, known)), 10)
