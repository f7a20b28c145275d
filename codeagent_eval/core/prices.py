"""API list prices: the user's overrides, then litellm's bundled table, then our table of older models."""

import importlib.util
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.paths import resource
from codeagent_eval.core.session import Tokens, Usage
from codeagent_eval.core.settings import PriceOverride

FLAT_INPUT_RATE, FLAT_OUTPUT_RATE = 0.00003, 0.00006
_LONG_CONTEXT = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
_DATE_SUFFIX = re.compile(r"-(?:\d{8}|\d{4}-\d\d-\d\d)$")
# Model families whose makers litellm files under a prefix that logs leave out.
_MAKERS = {"kimi": "moonshot", "moonshot": "moonshot", "glm": "zai", "deepseek": "deepseek"}

Rates = dict[str, Any]


class Spend(Struct, frozen=True):
    tokens: Tokens | None
    """`None` if the source recorded no usage."""
    cost_usd: float | None
    """`None` unless every request has a price: a partial sum would pass for the whole."""
    unpriced_models: tuple[str, ...] = ()

    @property
    def flat_rate_usd(self) -> float | None:
        if self.tokens is None:
            return None
        return round(self.tokens.prompt * FLAT_INPUT_RATE + self.tokens.output * FLAT_OUTPUT_RATE, 10)


class PriceBook:
    def __init__(self, overrides: Mapping[str, PriceOverride] | None = None) -> None:
        self._overrides = {model.lower(): price for model, price in (overrides or {}).items()}

    def version(self) -> str:
        """Changes whenever a price may have, so that stored costs are worked out again."""
        sizes = [table.stat().st_size for table in _tables()]
        return f"{sizes}{sorted(self._overrides.items())}"

    def spend(self, usage: Sequence[Usage], *, recorded: bool = False) -> Spend:
        """No usage means unknown, unless it is `recorded` that there was none, as for a fresh fork."""
        if not usage and not recorded:
            return Spend(None, None)
        costs = [self.cost(record) for record in usage]
        unpriced = {record.model or "unknown" for record, cost in zip(usage, costs, strict=True) if cost is None}
        total = None if unpriced else round(math.fsum(cost or 0 for cost in costs), 10)
        return Spend(Tokens.sum(record.tokens for record in usage), total, tuple(sorted(unpriced)))

    def cost(self, usage: Usage) -> float | None:
        tokens = usage.tokens
        if not tokens.total:
            return 0.0
        rates = self._rates(usage.model, usage.provider) if usage.model else None
        if rates is None:
            return None
        tier = next((suffix for floor, suffix in rates.get("tiers", ()) if tokens.prompt > floor), "")

        def rate(key: str, otherwise: float = 0.0) -> float:
            value = rates.get(key + tier, rates.get(key))
            return otherwise if value is None else float(value)

        base = rate("input_cost_per_token")
        write = rate("cache_creation_input_token_cost", base)
        # Anthropic, the only maker with an hour-long cache, lists it at twice the input price.
        hour_write = rate("cache_creation_input_token_cost_above_1hr", 2 * base if write > base else write)
        return (
            tokens.input * base
            + tokens.output * rate("output_cost_per_token")
            + tokens.cache_read * rate("cache_read_input_token_cost", base)
            + (tokens.cache_write - usage.cache_write_1h) * write
            + usage.cache_write_1h * hour_write
        )

    def _rates(self, model: str, provider: str | None) -> Rates | None:
        if self._overrides:
            for name in _names(model, provider):
                if override := self._overrides.get(name):
                    return _override_rates(override)
        return _listed_rates(model, provider)


def _names(model: str, provider: str | None) -> Iterator[str]:
    """The names that a model may be listed under, most exact first."""
    model = model.lower()
    bare = model.rpartition("/")[2]
    for name in dict.fromkeys((model, bare, _DATE_SUFFIX.sub("", bare))):
        if provider:
            yield f"{provider.lower()}/{name}"
        yield name
        if maker := _MAKERS.get(name.partition("-")[0]):
            yield f"{maker}/{name}"


@cache
def _listed_rates(model: str, provider: str | None) -> Rates | None:
    rows = _rows()
    for name in _names(model, provider):
        rates: Rates = msgspec.json.decode(rows.get(name, b"{}"))
        if "alias_of" in rates:
            rates = msgspec.json.decode(rows.get(rates["alias_of"].lower(), b"{}"))
        if "input_cost_per_token" in rates and "output_cost_per_token" in rates:
            tiers = [(int(m[2]) * 1000, m[1]) for key in rates if (m := _LONG_CONTEXT.fullmatch(key))]
            return rates | {"tiers": sorted(tiers, reverse=True)}
    return None


def _override_rates(price: PriceOverride) -> Rates:
    per_million = {
        "input_cost_per_token": price.input,
        "output_cost_per_token": price.output,
        "cache_read_input_token_cost": price.cache_read,
        "cache_creation_input_token_cost": price.cache_write,
    }
    return {key: value / 1e6 for key, value in per_million.items() if value is not None}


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
