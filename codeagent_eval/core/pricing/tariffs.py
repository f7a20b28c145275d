"""Turns a row of litellm's price table into the rates of one service tier in one region."""

import re
from typing import Any, NamedTuple

from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.model.session import Usage
from codeagent_eval.core.pricing.price_table import Row
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

USUAL_SEARCH_FEE = 0.01
_INPUT = "input_cost_per_token"
_LONG_CONTEXT = lazy_pattern(rf"{_INPUT}(_above_(\d+)k_tokens)")
# Anthropic's fast mode and OpenAI's priority tier are one thing, and Codex calls its own by both names.
_TIER_SUFFIXES = {"fast": "_priority", "batch": "_batches"}
_USUAL_FACTORS = {"fast": 2.0, "priority": 2.0, "ultrafast": 3.0, "flex": 0.5, "batch": 0.5}
# The table has dropped these, since the models no longer offer fast mode.
_FORMER_FAST_FACTORS = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0}
_MINUTES_IN_A_DAY = 1440
_THURSDAY = 4  # Unix time starts on a Thursday.
_EVERY_DAY = range(1, 8)


class Rates(NamedTuple):
    """Holds the dollars per token for a request whose prompt is longer than `above_tokens`."""

    above_tokens: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class OffPeakHours(NamedTuple):
    """Describes a part of a day in UTC, in minutes. It runs past midnight if it does not end after it starts."""

    weekdays: frozenset[int]
    start: int
    end: int

    def contains(self, timestamp: int) -> bool:
        day, minute = divmod(timestamp // 60_000, _MINUTES_IN_A_DAY)
        is_in_hours = self.start <= minute < self.end if self.start < self.end else not self.end <= minute < self.start
        return is_in_hours and (day + _THURSDAY - 1) % 7 + 1 in self.weekdays


class Tariff(NamedTuple):
    """Holds all the rates of one model, in one service tier and one region."""

    rates: tuple[Rates, ...]
    """The rates for the longest prompts come first."""
    search_fee: float = 0.0
    off_peak_rates: tuple[Rates, ...] = ()
    off_peak_windows: tuple[OffPeakHours, ...] = ()

    def token_cost(self, usage: Usage) -> tuple[float, float]:
        """Returns what the tokens cost, and how much more they would have cost with no cache."""
        tokens = usage.tokens
        at = usage.timestamp
        is_off_peak = self.off_peak_windows and at and any(window.contains(at) for window in self.off_peak_windows)
        prompt = tokens.prompt
        bands = self.off_peak_rates if is_off_peak else self.rates
        for rates in bands:
            if prompt > rates.above_tokens:
                break
        cached = (
            tokens.cache_read * rates.cache_read
            + (tokens.cache_write - usage.cache_write_1h) * rates.cache_write
            + usage.cache_write_1h * rates.cache_write_1h
        )
        cost = tokens.input * rates.input + tokens.output * rates.output + cached
        return cost, (prompt - tokens.input) * rates.input - cached


def row_of(price: PriceOverride) -> Row:
    per_million = {
        _INPUT: price.input,
        "output_cost_per_token": price.output,
        "cache_read_input_token_cost": price.cache_read,
        "cache_creation_input_token_cost": price.cache_write,
    }
    return {key: value / 1e6 for key, value in per_million.items() if value is not None}


def tariff_of(row: Row, tier: str | None = None, tier_factor: float = 1, region_factor: float = 1) -> Tariff:
    """Builds the row's tariff. A rate that it does not list for the tier is the standard one times `tier_factor`."""
    suffix = _tier_suffix(tier) if tier else None

    def rates(prices: Row) -> tuple[Rates, ...]:
        return tuple(_rates(*band, suffix, tier_factor, region_factor) for band in _bands(prices))

    fees = row.get("search_context_cost_per_query") or {}
    usual_fee = USUAL_SEARCH_FEE if row.get(_INPUT) != 0 else 0.0
    fee = fees.get("search_context_size_medium", usual_fee)
    if off_peak := row.get("off_peak_pricing"):
        return Tariff(rates(row), fee, rates(row | off_peak), _windows(off_peak))
    return Tariff(rates(row), fee)


def listed_tier_factor(name: str, row: Row, tier: str) -> float | None:
    """Returns how many times the standard price a tier costs, if the table says."""
    if (of_tier := row.get(_INPUT + _tier_suffix(tier))) is not None and row.get(_INPUT):
        return float(of_tier / row[_INPUT])
    if tier == "fast":
        former = (factor for model, factor in _FORMER_FAST_FACTORS.items() if model in name.replace(".", "-"))
        return _specific(row, tier) or next(former, None)
    return None


def usual_tier_factor(tier: str) -> float:
    return _USUAL_FACTORS.get(tier, 1.0)


def region_factor(row: Row, region: str) -> float:
    """Returns the region's surcharge as a factor. A model with none listed costs the same everywhere."""
    return _specific(row, region) or float(row.get(f"regional_processing_uplift_multiplier_{region}") or 1)


def _specific(row: Row, key: str) -> float | None:
    factor = (row.get("provider_specific_entry") or {}).get(key)
    return float(factor) if isinstance(factor, int | float) else None


def _tier_suffix(tier: str) -> str:
    return _TIER_SUFFIXES.get(tier, f"_{tier}")


def _bands(row: Row) -> list[tuple[Row, int, str]]:
    """Returns the prices, the least prompt size and the keys' suffix of each band, the longest prompts first."""
    if _INPUT not in row:
        bands = [(band, int(band["range"][0]) or -1, "") for band in row["tiered_pricing"]]
    else:
        bands = [(row, int(found[2]) * 1000, found[1]) for key in row if (found := _LONG_CONTEXT.fullmatch(key))]
        bands.append((row, -1, ""))
    return sorted(bands, key=lambda band: -band[1])


def _rates(row: Row, above_tokens: int, band: str, tier: str | None, tier_factor: float, scale: float) -> Rates:
    def rate(key: str, otherwise: float = 0.0) -> float:
        key = key + band if row.get(key + band) is not None else key
        if tier and row.get(key + tier) is not None:
            return float(row[key + tier]) * scale
        return otherwise if row.get(key) is None else float(row[key]) * tier_factor * scale

    base = rate(_INPUT)
    write = rate("cache_creation_input_token_cost", base)
    # Anthropic, which charges extra for a write, lists an hour-long one at twice the input price.
    hour_write = rate("cache_creation_input_token_cost_above_1hr", 2 * base if write > base else write)
    read = rate("cache_read_input_token_cost", base)
    return Rates(above_tokens, base, rate("output_cost_per_token"), read, write, hour_write)


def _windows(off_peak: dict[str, Any]) -> tuple[OffPeakHours, ...]:
    found = []
    for window in off_peak.get("windows") or [off_peak]:
        hours = window.get("hours_utc", [])
        spans = [hours] if isinstance(hours, str) else hours
        for span in spans:
            start_hour, start_minute, end_hour, end_minute = map(int, re.split("[-:]", span))
            weekdays = frozenset(window.get("weekdays", _EVERY_DAY))
            found.append(OffPeakHours(weekdays, 60 * start_hour + start_minute, 60 * end_hour + end_minute))
    return tuple(found)
