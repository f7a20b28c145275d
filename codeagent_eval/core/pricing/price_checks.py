"""Checks a price table that came from outside, and keeps only the fields that we price by."""

import re
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.pricing import price_table, tariffs
from codeagent_eval.core.pricing.price_table import Row
from codeagent_eval.core.text.i18n import tr

# No model comes near $10,000 for a million tokens, so more is a price per million that was written as one per token.
_TokenPrice = Annotated[float, Meta(ge=0, le=0.01)]
_Factor = Annotated[float, Meta(gt=0, le=100)]
_Fee = Annotated[float, Meta(ge=0, le=10)]
_Hours = Annotated[str, Meta(pattern=r"^\d\d:\d\d-\d\d:\d\d$")]
_TOKEN_PRICE_KEY = re.compile(r"(?:(?:in|out)put_cost_per_token|cache_(?:read|creation)_input_token_cost)\w{0,60}")
_LONGEST_NAME = 300


class _Window(Struct, omit_defaults=True):
    hours_utc: _Hours | list[_Hours] = []
    weekdays: list[int] = msgspec.field(default_factory=lambda: list(range(1, 8)))


_FIELD_TYPES: dict[str, Any] = {
    "alias_of": str,
    "litellm_provider": str,
    "mode": str,
    "search_context_cost_per_query": dict[str, _Fee],
    "regional_processing_uplift_multiplier_us": _Factor,
    "regional_processing_uplift_multiplier_eu": _Factor,
    "range": tuple[Annotated[float, Meta(ge=0)], float],
    "hours_utc": _Hours | list[_Hours],
    "windows": list[_Window],
}


class CheckedTable(NamedTuple):
    models: dict[str, Raw]
    skipped: int
    """This counts the rows with a value that cannot be right."""


def check_table(data: bytes, source: str) -> CheckedTable:
    """Returns the usable rows.

    It raises `InputError` unless `data` is in litellm's format and prices at least one model.
    """
    try:
        listed = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Raw])
    except (ValueError, RecursionError):
        words = tr("{source} is not a price table. It must be a JSON object of models, in litellm's format.")
        raise InputError(words.format(source=source)) from None
    listed.pop("sample_spec", None)
    rows: dict[str, Row] = {}
    skipped = 0
    for name, raw in listed.items():
        try:
            row = _checked_row(name, raw)
        except (ValueError, KeyError, RecursionError):
            skipped += 1
        else:
            if "alias_of" in row or price_table.has_price(row):
                rows[name] = row
    if not any(map(price_table.has_price, rows.values())):
        words = tr("{source} has no usable price. Give input_cost_per_token and output_cost_per_token, for one token.")
        raise InputError(words.format(source=source))
    return CheckedTable({name: Raw(msgspec.json.encode(row)) for name, row in rows.items()}, skipped)


def _checked_row(name: str, raw: Raw) -> Row:
    """Returns the fields that we price by, or raises `ValueError` or `KeyError`."""
    if not name.isprintable() or len(name) > _LONGEST_NAME:
        raise ValueError(name)
    given = msgspec.json.decode(raw, type=Row)
    row = _checked_fields(given)
    if bands := given.get("tiered_pricing"):
        row["tiered_pricing"] = [_checked_fields(band) for band in msgspec.convert(bands, list[Row])]
    if off_peak := given.get("off_peak_pricing"):
        row["off_peak_pricing"] = _checked_fields(msgspec.convert(off_peak, Row))
    if specific := given.get("provider_specific_entry"):
        factors = {key: value for key, value in msgspec.convert(specific, Row).items() if key in ("fast", "us", "eu")}
        row["provider_specific_entry"] = msgspec.convert(factors, dict[str, _Factor])
    if price_table.has_price(row):
        tariffs.tariff_of(row)  # A row that cannot be priced must fail now, and not in every later scan.
    return row


def _checked_fields(given: Row) -> Row:
    kept = {}
    for key, value in given.items():
        kind = _TokenPrice if _TOKEN_PRICE_KEY.fullmatch(key) else _FIELD_TYPES.get(key)
        if kind and value is not None:
            kept[key] = msgspec.to_builtins(msgspec.convert(value, kind))
    return kept
