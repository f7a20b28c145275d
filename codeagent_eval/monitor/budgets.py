"""What has been spent against each of the user's budgets, over the sessions that `usage` covers."""

import math
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codeagent_eval.core.config.settings import AgentBudgets, SpendLimits
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.core.text.projects import is_in
from codeagent_eval.store import collections, database, sessions
from codeagent_eval.store.budgets import BudgetSpend, spend_between
from codeagent_eval.store.database import Store

Period = Literal["day", "month"]


class BudgetUse(Struct, frozen=True, kw_only=True):
    project: str | None
    """As the user wrote it. `None` for the overall budget."""
    period: Period
    since: int
    until: int
    limit_usd: float
    spent_usd: float
    """On the requests that have a price."""
    unpriced_tokens: int
    session_ids: list[str]
    """Dearest first."""
    is_estimate: bool = False

    @property
    def spent(self) -> Cost:
        return Cost(self.spent_usd, self.is_estimate, bool(self.unpriced_tokens))


def budget_uses(library: Path, collection: str, budgets: AgentBudgets, now: int) -> list[BudgetUse]:
    """The overall budgets and then each project's, the day before the month."""
    with database.reading(library) as store:
        return standings_in(store, collections.find(store, collection), budgets, now)


def standings_in(store: Store, collection: int, budgets: AgentBudgets, now: int) -> list[BudgetUse]:
    limits, bounds = list(_limits(budgets)), _bounds(datetime.fromtimestamp(now / 1000).date())
    spend = {period: spend_between(store, *bounds[period]) for period in {period for _, period, _ in limits}}
    counted = sessions.counted(store, collection, {row for each in spend.values() for row in each}) if spend else {}
    # By period and folder: each session, and what it spent.
    shares: dict[Period, dict[str | None, list[tuple[str, BudgetSpend]]]] = {period: {} for period in spend}
    for period, by_row in spend.items():
        for row, spent in by_row.items():
            if owner := counted.get(row):
                shares[period].setdefault(owner[1], []).append((owner[0], spent))
    found = []
    for project, period, limit in limits:
        own = [each for folder, some in shares[period].items() if covers(project, folder) for each in some]
        own.sort(key=lambda each: (-each[1].usd, each[0]))
        found.append(
            BudgetUse(
                project=project,
                period=period,
                since=bounds[period][0],
                until=bounds[period][1],
                limit_usd=limit,
                spent_usd=round(math.fsum(spent.usd for _, spent in own), 10),
                unpriced_tokens=sum(spent.unpriced_tokens for _, spent in own),
                session_ids=[session_id for session_id, _ in own],
                is_estimate=any(spent.is_estimate for _, spent in own),
            )
        )
    return found


def covers(project: str | None, folder: str | None) -> bool:
    """Whether a budget for `project` counts a session that ran in `folder`."""
    return project is None or bool(folder and is_in(folder, project))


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
