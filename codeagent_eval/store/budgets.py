"""Sums what the agents spent in a period, for their budgets."""

from collections.abc import Collection
from typing import NamedTuple

from peewee import Case, fn

from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import SpendRow, UsageRow


class BudgetSpend(NamedTuple):
    usd: float
    unpriced_tokens: int
    is_estimate: bool


def spend_between(store: Store, since: int, until: int) -> dict[int, BudgetSpend]:
    """Returns what each session row spent."""
    line = SpendRow
    unpriced = Case(None, [(line.cost.is_null(), line.input + line.output + line.cache_read + line.cache_write)], 0)
    query = line.select(line.session, fn.total(line.cost), fn.total(unpriced), fn.max(line.is_estimate))
    # `+ 0` keeps SQLite off the index by session, through which it would look up every line ever stored.
    query = query.where(line.start >= since, line.start < until).group_by(line.session + 0)
    return {
        row: BudgetSpend(cost, int(tokens), bool(is_estimate)) for row, cost, tokens, is_estimate in store.rows(query)
    }


def spenders_after(store: Store, rows: Collection[int], moment: int) -> set[int]:
    """Returns those of `rows` that made a request after `moment`."""
    query = UsageRow.select(UsageRow.session).where(UsageRow.session.in_(listed(rows)), UsageRow.timestamp > moment)
    return {row for (row,) in store.rows(query.distinct())}
