"""Finds the thresholds of a budget that have just been passed."""

from collections.abc import Collection, Mapping, Sequence

from codeagent_eval.core.model.alerts import MAX_CLOCK_SKEW_MS, Alert, AlertKind, new_alert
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


def name_of(use: BudgetUse) -> str:
    """Returns a budget's key. It includes the limit, so that a raised budget can fire again."""
    return f"{use.period}:{use.limit_usd:.10g}:{use.project or ''}"


def crossings(
    store: Store,
    uses: Sequence[BudgetUse],
    known: Collection[str],
    active: Mapping[int, Summary],
    recent_since: int,
    now: int,
) -> tuple[list[Alert], set[str]]:
    """Returns the alerts to fire, and the keys of the lower or older thresholds that are passed silently.

    A budget that is not `known` has just been set, and the user should hear at once if it is already spent.
    """
    found = []
    passed_over = set()
    for use in uses:
        day = local_time(use.since, "%Y-%m-%d")
        keys = {f"budget:{day}:{percent}:{name_of(use)}": percent for percent in _thresholds_passed(use, 0)}
        if not keys:
            continue
        new = alerts.unused(store, keys)
        if not new:
            continue
        highest = max(keys, key=keys.__getitem__)
        is_recent = keys[highest] not in _thresholds_passed(use, _spent_since(store, use, active, recent_since, now))
        if highest in new and (is_recent or name_of(use) not in known):
            found.append(_alert(highest, use, keys[highest], now))
            new.remove(highest)
        passed_over |= new
    return found, passed_over


def _thresholds_passed(use: BudgetUse, without_usd: float) -> list[int]:
    share = round(100 * (use.spent_usd - without_usd) / use.limit_usd, 6)
    return [percent for percent in _PERCENTS if share >= percent]


def _spent_since(store: Store, use: BudgetUse, active: Mapping[int, Summary], since: int, now: int) -> float:
    rows = spenders_after(
        store,
        [row for row, summary in active.items() if covers(use.project, summary.project, summary.repository)],
        since,
    )
    start = max(use.since, since - since % QUARTER_HOUR_MS)
    end = min(use.until, now + MAX_CLOCK_SKEW_MS)
    spend = spend_between(store, start, end)
    return sum(spend[row].usd for row in rows if row in spend)


def _alert(key: str, use: BudgetUse, percent: int, now: int) -> Alert:
    template = _TITLES[use.period][use.project is not None]
    text: Words = phrase(
        mark("{spent} of {limit}, at API list prices."),
        spent=use.spent.text,
        limit=dollars(use.limit_usd),
    )
    if use.is_estimate:
        text = sentences(text, phrase(mark("Some of it is estimated.")))
    if use.unpriced_tokens:
        text = sentences(
            text, phrase(mark("Another {tokens} tokens have no price."), tokens=compact(use.unpriced_tokens))
        )
    title = phrase(template, percent=percent, project=one_line(use.project or "", 60))
    return new_alert(key, AlertKind.BUDGET, now, title, text)
