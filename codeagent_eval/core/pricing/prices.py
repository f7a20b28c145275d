"""Prices requests: by the user's prices, the list price, the agent's logged cost, or the nearest listed model."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.model.costs import CAUTIOUS_INPUT, CAUTIOUS_OUTPUT, Basis, Cost, PriceEstimate
from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing import model_names, price_table, tariffs
from codeagent_eval.core.pricing.price_table import PriceMatch

FLAT_INPUT_RATE = 0.00003
FLAT_OUTPUT_RATE = 0.00006
_RULES_VERSION = 3
"""Raise it when the same request would get another cost."""
_FREE = tariffs.tariff_of(tariffs.row_of(PriceOverride(input=0, output=0)))
_CAUTIOUS = tariffs.tariff_of(tariffs.row_of(PriceOverride(input=CAUTIOUS_INPUT, output=CAUTIOUS_OUTPUT)))
_UNKNOWN_MODEL = "unknown"


class Charge(Struct, frozen=True, gc=False):
    """Holds what one request cost."""

    usd: float | None
    saving: float = 0.0
    """This is how much more it would have cost with no cache. A write that is never read is a loss."""
    estimate: PriceEstimate | None = None

    @property
    def cost(self) -> Cost:
        return Cost(self.usd, self.estimate is not None)


def cost_of(charges: Sequence[Charge]) -> Cost:
    """Sums charges. It makes no `Cost` of each, since the first listing sums every request of every session."""
    priced = [charge.usd for charge in charges if charge.usd is not None]
    estimates = sum(charge.estimate is not None for charge in charges)
    return Cost.of_sum(math.fsum(priced), estimates, len(charges) - len(priced))


class Spend(Struct, frozen=True):
    """Holds the tokens and the cost of a list of requests, usually one session's."""

    tokens: Tokens | None
    """It is `None` if the source recorded no usage."""
    known_cost_usd: float | None
    """This is the cost of the requests that have a price or an estimate.

    It is `None` if that says nothing of the whole.
    """
    unpriced_models: tuple[str, ...] = ()
    estimates: tuple[PriceEstimate, ...] = ()
    charges: Sequence[Charge] = ()
    lacks_tokens: bool = False
    """It is true if the log leaves out the tokens of some or all requests."""

    @property
    def cost_usd(self) -> float | None:
        """Returns `None` unless every request is counted, since a partial sum would be mistaken for the whole."""
        return None if self.unpriced_models or self.lacks_tokens else self.known_cost_usd

    @property
    def flat_rate_usd(self) -> float | None:
        """Returns the figure that the `classic` rubric scores. It is not what anything cost."""
        if self.tokens is None:
            return None
        return round(self.tokens.prompt * FLAT_INPUT_RATE + self.tokens.output * FLAT_OUTPUT_RATE, 10)

    def cost_fields(self) -> dict[str, Any]:
        """Returns the fields that every public record of a session's cost has, beside the whole cost."""
        return {
            "known_cost_usd": self.known_cost_usd,
            "cost_is_estimate": bool(self.estimates),
            "cost_estimates": self.estimates,
            "unpriced_models": self.unpriced_models,
            "lacks_tokens": self.lacks_tokens,
        }


class _Quote(NamedTuple):
    tariff: tariffs.Tariff | None
    estimate: PriceEstimate | None = None


class PriceBook:
    """Prices usage records. Call `charge` for one request, or `spend` for a session's requests."""

    def __init__(self, overrides: Mapping[str, PriceOverride] | None = None, update: Path | None = None) -> None:
        """Takes the user's own prices, and the file of updated prices, which need not exist."""
        self._overrides = {model.lower(): price for model, price in (overrides or {}).items()}
        self._update = update
        self._is_cautious = False
        self._quotes: dict[tuple[str | None, ...], _Quote] = {}

    def version(self) -> str:
        """Returns text that changes whenever a price may have, so that stored costs are worked out again."""
        tables = price_table.bundled_version(), price_table.update_stamp(self._update)
        return f"{_RULES_VERSION}{tables}{sorted(self._overrides.items())}"

    def cautious(self) -> "PriceBook":
        """Returns the book for our own calls, in which no hosted model is left without a price."""
        book = PriceBook(self._overrides, self._update)
        book._is_cautious = True
        return book

    def spend(self, usage: Sequence[Usage], *, recorded: bool = False, lacks_tokens: bool = False) -> Spend:
        """Adds up the requests. With none the cost is unknown, unless it is `recorded` that there were none."""
        if not usage and not recorded:
            return Spend(None, None, lacks_tokens=lacks_tokens)
        charges = [self.charge(record) for record in usage]
        unpriced = {
            record.model or _UNKNOWN_MODEL for record, charge in zip(usage, charges, strict=True) if charge.usd is None
        }
        known = round(math.fsum([charge.usd for charge in charges if charge.usd]), 10)
        return Spend(
            tokens=Tokens.sum([record.tokens for record in usage]),
            known_cost_usd=None if (unpriced or lacks_tokens) and not known else known,
            unpriced_models=tuple(sorted(unpriced)),
            estimates=tuple(dict.fromkeys([charge.estimate for charge in charges if charge.estimate])),
            charges=charges,
            lacks_tokens=lacks_tokens,
        )

    def cost(self, usage: Usage) -> float | None:
        return self.charge(usage).usd

    def charge(self, usage: Usage) -> Charge:
        if not (usage.tokens.output or usage.tokens.prompt or usage.searches):
            return Charge(0.0)
        key = (usage.model, usage.provider, usage.tier, usage.region)
        tariff, estimate = self._quotes.get(key) or self._quotes.setdefault(key, self._quote(*key))
        usd, saving = tariff.token_cost(usage) if tariff else (0.0, 0.0)
        search_fees = usage.searches * (tariff.search_fee if tariff else tariffs.USUAL_SEARCH_FEE)
        if usage.logged_cost and (estimate or not tariff):
            return Charge(
                usage.logged_cost + search_fees, saving, PriceEstimate(usage.model or _UNKNOWN_MODEL, Basis.LOGGED)
            )
        return Charge(usd + search_fees, saving, estimate) if tariff else Charge(None)

    def _quote(self, model: str | None, provider: str | None, tier: str | None, region: str | None) -> _Quote:
        if not model:
            return _Quote(None)
        override = next(filter(None, map(self._overrides.get, model_names.spellings(model, provider))), None)
        if not override and self._is_free(model, provider):
            return _Quote(_FREE)
        if not override and provider == model_names.LOOPBACK:
            return _Quote(None)
        match = price_table.load(self._update).match(model, provider)
        if override:
            return _quote_of(model, PriceMatch(model, tariffs.row_of(override), True), match, tier, region)
        # The table lists Ollama's models at $0, which does not hold on someone else's server.
        if match and not model_names.runs_locally(match.name, None):
            is_named_fast = "fast" in model_names.parse(model).variants - model_names.parse(match.name).variants
            tier = tier or ("fast" if is_named_fast and not match.is_exact else None)
            return _quote_of(model, match, match, tier, region)
        return _Quote(_CAUTIOUS, PriceEstimate(model, Basis.CAUTIOUS)) if self._is_cautious else _Quote(None)

    def _is_free(self, model: str, provider: str | None) -> bool:
        if provider == model_names.REMOTE:
            return False
        if self._is_cautious:  # A server on this machine may pass the call on, so a file's name proves nothing.
            return model_names.runs_locally(model, provider) or model_names.is_free_offer(model)
        return model_names.looks_free(model, provider)


def _quote_of(
    model: str, priced: PriceMatch, listed: PriceMatch | None, tier: str | None, region: str | None
) -> _Quote:
    """Returns a quote at the rates of `priced`. What a tier or a region adds to them is taken from `listed`."""
    name, row = (listed.name, listed.row) if listed else (model, {})
    estimate = None if priced.is_exact else PriceEstimate(model, Basis.SIMILAR_MODEL, priced.name)
    tier_factor = tariffs.listed_tier_factor(name, row, tier) if tier else 1.0
    if tier_factor is None:
        tier_factor = tariffs.usual_tier_factor(tier or "")
        estimate = estimate or PriceEstimate(model, Basis.USUAL_TIER)
    region_factor = tariffs.region_factor(row, region) if region else 1.0
    return _Quote(tariffs.tariff_of(priced.row, tier, tier_factor, region_factor), estimate)
