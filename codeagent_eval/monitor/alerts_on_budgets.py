"""Finds the marks of a budget that have just been passed."""

from collections.abc import Collection, Mapping, Sequence

from codeagent_eval.core.model.alerts import CLOCKS_APART_MS, Alert, AlertKind, new_alert
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import compact, dollars, local_time
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences
from codeagent_eval.monitor.budgets import BudgetUse, covers
from codeagent_eval.store import alerts
from codeagent_eval.store.budgets import spend_between, spenders_after
from codeagent_eval.store.database import Store
from codeagent_eval.store.usage import QUARTER_HOUR_MS

_PERCENTS = (80, 100, 120)
_TITLES = {
    "day": (mark("{percent}% of today's budget is spent"), mark("{percent}% of today's budget for {project} is spent")),
    "month": (
        mark("{percent}% of this month's budget is spent"),
        mark("{percent}% of this month's budget for {project} is spent"),
    ),
}


def name_of(standing: BudgetUse) -> str:
    """With the limit, so that raising a budget arms it again."""
    return f"{standing.period}:{standing.limit_usd:.10g}:{standing.project or ''}"


def crossings(
    store: Store,
    standings: Sequence[BudgetUse],
    known: Collection[str],
    active: Mapping[int, Summary],
    news_since: int,
    now: int,
) -> tuple[list[Alert], set[str]]:
    """The alerts to fire, and the keys of the marks that are passed in silence: lower ones, and those of history.

    A budget that is not `known` has just been set, and the user should hear at once if it is already spent.
    """
    found, passed_over = [], set()
    for standing in standings:
        day = local_time(standing.since, "%Y-%m-%d")
        keys = {f"budget:{day}:{percent}:{name_of(standing)}": percent for percent in _passed(standing, 0)}
        if not (new := alerts.unused(store, keys) if keys else None):
            continue
        highest = max(keys, key=keys.__getitem__)
        is_news = keys[highest] not in _passed(standing, _spent_lately(store, standing, active, news_since, now))
        if highest in new and (is_news or name_of(standing) not in known):
            found.append(_alert(highest, standing, keys[highest], now))
            new.remove(highest)
        passed_over |= new
    return found, passed_over


def _passed(standing: BudgetUse, without_usd: float) -> list[int]:
    share = round(100 * (standing.spent_usd - without_usd) / standing.limit_usd, 6)
    return [percent for percent in _PERCENTS if share >= percent]


def _spent_lately(store: Store, standing: BudgetUse, active: Mapping[int, Summary], since: int, now: int) -> float:
    rows = spenders_after(store, [row for row, each in active.items() if covers(standing.project, each.project)], since)
    start, end = max(standing.since, since - since % QUARTER_HOUR_MS), min(standing.until, now + CLOCKS_APART_MS)
    spend = spend_between(store, start, end)
    return sum(spend[row].usd for row in rows if row in spend)


def _alert(key: str, standing: BudgetUse, percent: int, now: int) -> Alert:
    template = _TITLES[standing.period][standing.project is not None]
    text: Words = phrase(
        mark("{spent} of {limit}, at API list prices."),
        spent=standing.spent.text,
        limit=dollars(standing.limit_usd),
    )
    if standing.is_estimate:
        text = sentences(text, phrase(mark("Some of it is estimated.")))
    if standing.unpriced_tokens:
        text = sentences(
            text, phrase(mark("Another {tokens} tokens have no price."), tokens=compact(standing.unpriced_tokens))
        )
    title = phrase(template, percent=percent, project=one_line(standing.project or "", 60))
    return new_alert(key, AlertKind.BUDGET, now, title, text)
