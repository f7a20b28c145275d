"""Finds a model's row in litellm's price table, in our table of older models, or in an update of them."""

import importlib.util
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.pricing import model_names

Row = dict[str, Any]


class PriceUpdate(Struct, rename="camel"):
    """Describes the file that `prices --update` writes."""

    source: str
    updated_at: int
    models: dict[str, Raw]
    bundled_version: str | None = None
    """For litellm's own table, this identifies the bundled one that it replaced.

    A later release's table wins over it again.
    """


class PriceMatch(NamedTuple):
    """Holds the row of the table that prices a model."""

    name: str
    row: Row
    is_exact: bool
    """It is false for another model of the family, and for a reseller's price of this one."""


class TokenLimits(NamedTuple):
    context: int | None = None
    reply: int | None = None


class PriceTable:
    """Looks up models' prices and token limits. A row is decoded only when it is needed."""

    def __init__(self, rows: dict[str, Raw]) -> None:
        self._rows = rows
        self._matches: dict[tuple[str, str | None], PriceMatch | None] = {}

    def match(self, model: str, provider: str | None) -> PriceMatch | None:
        """Returns the model's own row, or else that of the nearest model of its family."""
        if (model, provider) not in self._matches:
            listed = (PriceMatch(name, row, True) for name, row in self._listed(model, provider) if has_price(row))
            self._matches[model, provider] = next(listed, None) or self._nearest(model, provider)
        return self._matches[model, provider]

    def description(self, model: str) -> Row:
        """Returns the model's own row with its limits and abilities, which is empty if the model is not listed."""
        return next((row for _, row in self._listed(model, None) if row.get("max_input_tokens")), {})

    def token_limits(self, model: str) -> TokenLimits:
        row = self.description(model)
        return TokenLimits(row.get("max_input_tokens"), row.get("max_output_tokens"))

    def _listed(self, model: str, provider: str | None) -> Iterator[tuple[str, Row]]:
        return ((name, self._row(name)) for name in model_names.spellings(model, provider) if name in self._rows)

    def _row(self, name: str) -> Row:
        row: Row = msgspec.json.decode(self._rows[name])
        return msgspec.json.decode(self._rows.get(row["alias_of"].lower(), b"{}")) if "alias_of" in row else row

    def _nearest(self, model: str, provider: str | None) -> PriceMatch | None:
        wanted = model_names.parse(model)
        if not (relatives := self._relatives(wanted)):
            return None
        seller = model_names.seller_of(model)
        makers = (f"{maker}/" for maker in model_names.MAKERS.get(wanted.family, ()))
        preferred = (f"{model_names.provider_name(provider)}/{seller}", seller, "", *makers)
        distances = {
            name: model_names.distance(wanted, model_names.parse(name), model_names.seller_of(name) not in preferred)
            for name in relatives
        }
        least = min(distances.values())
        nearest = [name for name in relatives if distances[name] == least]
        # The shortest name has no date, and so has the model's current price.
        nearest.sort(key=lambda name: (len(wanted.stages ^ model_names.parse(name).stages), len(name), name))
        for preferred_seller in preferred:
            for name in nearest:
                if model_names.seller_of(name) == preferred_seller:
                    is_exact = model_names.parse(name) == wanted and not model_names.has_date(name)
                    return PriceMatch(name, relatives[name], is_exact)
        # Resellers differ, and the price that most of them ask is usually the maker's.
        offers = {(relatives[name].get("litellm_provider"), _base_prices(relatives[name])) for name in nearest}
        votes = Counter(prices for _, prices in offers)
        name = max(nearest, key=lambda name: votes[_base_prices(relatives[name])])
        return PriceMatch(name, relatives[name], False)

    def _relatives(self, wanted: model_names.ModelName) -> dict[str, Row]:
        """Returns the family's text models that cost something: a 0 is often a placeholder or a free trial."""
        family = wanted.family
        is_known = family in model_names.MAKERS
        # Any word could start a private model's name, so an unknown family needs a version on both sides.
        if not is_known and (wanted.version is None or len(family) < 3):
            return {}
        found = {}
        for name in self._rows:
            if family in name and not name.startswith("ft:") and (parts := model_names.parse(name)).family == family:
                row = self._row(name)
                is_text = row.get("mode", "chat") in ("chat", "responses")
                if is_text and has_price(row) and any(_base_prices(row)) and (is_known or parts.version):
                    found[name] = row
        return found


def has_price(row: Row) -> bool:
    return None not in _base_prices(row)


def load(update: Path | None = None) -> PriceTable:
    """Returns the bundled prices with those of the `update` file, which need not exist."""
    stamp = update_stamp(update)
    return _load(update if stamp else None, stamp)


def read_update(path: Path) -> PriceUpdate | None:
    """Returns `None` for a file that is missing or damaged, which leaves the bundled prices in use."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=PriceUpdate)
    except (OSError, ValueError):
        return None


def update_stamp(path: Path | None) -> str:
    """Returns text that changes whenever the file does. It is empty if there is no file."""
    try:
        stat = path.stat() if path else None
    except OSError:
        return ""
    return f"{stat.st_size}:{stat.st_mtime_ns}" if stat else ""


@cache
def bundled_version() -> str:
    return str([table.stat().st_size for table in _bundled_tables()])


@lru_cache(maxsize=2)
def _load(path: Path | None, _stamp: str) -> PriceTable:
    tables = [msgspec.json.decode(table.read_bytes(), type=dict[str, Raw]) for table in _bundled_tables()]
    if path and (update := read_update(path)):
        is_superseded = update.bundled_version not in (None, bundled_version())
        tables.insert(0 if is_superseded else len(tables), update.models)
    rows = {name.lower(): row for table in tables for name, row in table.items()}
    rows.pop("sample_spec", None)
    return PriceTable(rows)


def _bundled_tables() -> list[Path]:
    tables = [resource("older-prices.json")]
    # The table is found without importing litellm, which takes seconds.
    spec = importlib.util.find_spec("litellm")
    if spec and spec.origin:
        tables.append(Path(spec.origin).with_name("model_prices_and_context_window_backup.json"))
    return tables


def _base_prices(row: Row) -> tuple[float | None, float | None]:
    first = row if "input_cost_per_token" in row else (row.get("tiered_pricing") or [row])[0]
    return first.get("input_cost_per_token"), first.get("output_cost_per_token")
