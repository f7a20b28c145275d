"""Computes what has been spent against each of the user's budgets, over the sessions that `usage` covers."""

import math
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codeagent_eval.core.config.settings import AgentBudgets, SpendLimits
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.core.text.projects import belongs_to
from codeagent_eval.store import collections, database, sessions
from codeagent_eval.store.budgets import BudgetSpend, spend_between
from codeagent_eval.store.database import Store

Period = Literal["day", "month"]
_SpendByFolder = dict[tuple[str | None, str | None], list[tuple[str, BudgetSpend]]]


class BudgetUse(Struct, frozen=True, kw_only=True):
    """Holds one budget for the current day or month, and what has been spent against it."""

    project: str | None
    """This is the project as the user wrote it, or `None` for the overall budget."""
    period: Period
    since: int
    until: int
    limit_usd: float
    spent_usd: float
    """This covers only the requests that have a price."""
    unpriced_tokens: int
    session_ids: list[str]
    """The most expensive session is first."""
    is_estimate: bool = False

    @property
    def spent(self) -> Cost:
        return Cost(self.spent_usd, self.is_estimate, bool(self.unpriced_tokens))


def budget_uses(library: Path, collection: str, budgets: AgentBudgets, now: int) -> list[BudgetUse]:
    """Returns the use of the overall budgets and then of each project's, with the day before the month."""
    with database.reading(library) as store:
        return budget_uses_in(store, collections.find(store, collection), budgets, now)


def budget_uses_in(store: Store, collection: int, budgets: AgentBudgets, now: int) -> list[BudgetUse]:
    """Works like `budget_uses`, on a store that is already open."""
    limits = list(_limits(budgets))
    bounds = _bounds(datetime.fromtimestamp(now / 1000).date())
    spend = _spend_by_folder(store, collection, {period: bounds[period] for _, period, _ in limits})
    uses = []
    for project, period, limit in limits:
        covered = [pair for place, pairs in spend[period].items() if covers(project, *place) for pair in pairs]
        covered.sort(key=lambda pair: (-pair[1].usd, pair[0]))
        since, until = bounds[period]
        uses.append(
            BudgetUse(
                project=project,
                period=period,
                since=since,
                until=until,
                limit_usd=limit,
                spent_usd=round(math.fsum(spent.usd for _, spent in covered), 10),
                unpriced_tokens=sum(spent.unpriced_tokens for _, spent in covered),
                session_ids=[session_id for session_id, _ in covered],
                is_estimate=any(spent.is_estimate for _, spent in covered),
            )
        )
    return uses


def spent_on(library: Path, collection: str, day: date) -> Cost:
    """Returns what was spent on one local day, which is that day's row in `usage`."""
    with database.reading(library) as store:
        by_folder = _spend_by_folder(store, collections.find(store, collection), {"day": _bounds(day)["day"]})["day"]
    spends = [spent for pairs in by_folder.values() for _, spent in pairs]
    return Cost.sum(Cost(spent.usd, spent.is_estimate, bool(spent.unpriced_tokens)) for spent in spends)


def _spend_by_folder(
    store: Store, collection: int, bounds: dict[Period, tuple[int, int]]
) -> dict[Period, _SpendByFolder]:
    """Returns each session's id and what it spent, by period and then by the session's folder and repository."""
    if not bounds:
        return {}
    spend = {period: spend_between(store, since, until) for period, (since, until) in bounds.items()}
    counted = sessions.counted(store, collection, {row for by_row in spend.values() for row in by_row})
    grouped: dict[Period, _SpendByFolder] = {period: {} for period in spend}
    for period, by_row in spend.items():
        for row, spent in by_row.items():
            if row in counted:
                session_id, folder, repository = counted[row]
                grouped[period].setdefault((folder, repository), []).append((session_id, spent))
    return grouped


def covers(project: str | None, folder: str | None, repository: str | None) -> bool:
    """Returns whether a budget for `project` counts a session that ran in this folder and repository."""
    return project is None or belongs_to(folder, repository, project)


def _limits(budgets: AgentBudgets) -> Iterator[tuple[str | None, Period, float]]:
    allowances: list[tuple[str | None, SpendLimits]] = [(None, budgets), *budgets.projects.items()]
    for project, allowance in allowances:
        if allowance.per_day_usd:
            yield project, "day", allowance.per_day_usd
        if allowance.per_month_usd:
            yield project, "month", allowance.per_month_usd


def _bounds(today: date) -> dict[Period, tuple[int, int]]:
    first = today.replace(day=1)
    following = (first + timedelta(days=31)).replace(day=1)
    return {"day": (day_start(today), day_start(today, 1)), "month": (day_start(first), day_start(following))}
