"""Shares a cost that an agent logged for many requests among those that its log shows."""

import math
from collections.abc import Iterable

from codeagent_eval.core.model.session import Tokens, Usage

_MAX_COST_USD = 1e6


def amount(value: object) -> float | None:
    """Returns a logged cost in dollars. A 0 is no cost: agents log it for subscriptions and unknown models."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 < value < _MAX_COST_USD else None


def weight(tokens: Tokens) -> float:
    """Converts the tokens to an equal cost in input tokens, by the proportions that most price lists have."""
    return tokens.input + 5 * tokens.output + 0.1 * tokens.cache_read + 1.25 * tokens.cache_write


def total_weight(records: Iterable[Usage]) -> float:
    return math.fsum(weight(record.tokens) for record in records)


def apply_rate(records: Iterable[Usage], cost: float, paid_weight: float) -> None:
    """Gives each request that has no cost of its own the rate at which `cost` paid for `paid_weight`.

    A rate holds whether or not the total takes in a parent's requests or misses the latest ones. A plain
    split of the total would count a fork's history twice.
    """
    if cost > 0 and paid_weight > 0:
        for record in records:
            record.logged_cost = record.logged_cost or cost * weight(record.tokens) / paid_weight
