"""Splits usage that Cline logs as the sum of several requests."""

from msgspec import structs

from codeagent_eval.core.model.session import Usage
from codeagent_eval.sources.requests import even_shares


def shares_of(total: Usage) -> list[Usage]:
    """Returns parts that are each too small to be priced as a long prompt. The first keeps the sum's id."""
    shares = even_shares(total.tokens)
    cost = total.logged_cost and total.logged_cost / len(shares)
    return [
        structs.replace(total, request=total.request + (f"/{number}" if number else ""), tokens=share, logged_cost=cost)
        for number, share in enumerate(shares)
    ]
