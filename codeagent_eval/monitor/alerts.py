"""Decides which alerts are due after a scan. Only recent events fire one, so importing old logs stays silent."""

from pathlib import Path

from msgspec import Struct, structs

from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.core.base.clock import DAY_MS
from codeagent_eval.core.config.settings import AgentBudgets
from codeagent_eval.core.model.alerts import (
    FAILED_REQUEST_KINDS,
    MAX_CLOCK_SKEW_MS,
    WAITING_KEY,
    Alert,
    AlertKind,
    new_alert,
)
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS, Summary, WaitingFor
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.core.wording.live_words import WAITS
from codeagent_eval.monitor import alerts_on_budgets, alerts_on_errors
from codeagent_eval.monitor.budgets import budget_uses_in
from codeagent_eval.store import alerts, collections, database, sessions
from codeagent_eval.store.alerts import Watch
from codeagent_eval.store.database import Store

HEARTBEAT_MS = 300_000
_LOGGED_LATE_MS = 900_000  # A request can reach its log this long after its timestamp.
_KEPT_MS = 90 * DAY_MS


class AlertCheck(Struct, kw_only=True):
    """Holds the outcome of one check for alerts."""

    fired: list[Alert] = []
    to_inspect: list[Summary] = []
    """These live sessions have a finding that deserves an alert, or are waiting. Either may be new."""
    live_since: int = 0


class _Due(Struct):
    watch: Watch
    alerts: list[Alert]
    passed_over: set[str]
    active: list[Summary]


def check_alerts(library: Path, basis: str, budgets: AgentBudgets, now: int, is_partial: bool) -> AlertCheck | None:
    """Fires the alerts that are due for the everyday sessions. Returns `None` while an import is unfinished.

    `basis` changes whenever the sources or the indexing do. This function can run in a child process.
    """
    with database.reading(library) as store:
        collection = collections.find(store, collections.EVERYDAY)
        earlier = alerts.watch(store)
        if not collection or not collections.is_settled(store, collection):
            return None  # Until forks are resolved, their spend counts twice.
        if is_partial and (earlier is None or earlier.basis != basis):
            return None
        due = _find_due(store, collection, earlier, basis, budgets, now)
    fired = []
    if due.alerts or due.passed_over or _is_worth_saving(due, earlier):
        with database.writing(library, durable=bool(due.alerts)) as store:
            fired = alerts.claim(store, due.alerts)
            alerts.pass_over(store, due.passed_over, now)
            alerts.set_watch(store, due.watch)
            alerts.drop_before(store, now - _KEPT_MS)
    live_since = max(due.watch.since, now - IDLE_TIMEOUT_MS)
    to_inspect = [
        summary for summary in due.active if (summary.updated_at or 0) > live_since and _needs_inspection(summary)
    ]
    return AlertCheck(fired=fired, to_inspect=to_inspect, live_since=live_since)


def switch_off(library: Path) -> None:
    """Stops watching, so that what happens meanwhile fires nothing when alerts are switched on again."""
    with database.reading(library) as store:
        is_on = alerts.watch(store) is not None
    if is_on:
        with database.writing(library) as store:
            alerts.set_watch(store, None)


def alert_of_finding(summary: Summary, finding: Finding, now: int) -> Alert:
    title = phrase(
        mark("{finding} in “{session}”"), finding=phrase(finding_kinds()[finding.kind].title), session=_name(summary)
    )
    kind = AlertKind.CRITICAL if finding.severity is Severity.CRITICAL else AlertKind.LOOP
    alert = new_alert(f"finding:{finding.id}:{summary.id}", kind, now, title, finding.message)
    return structs.replace(alert, session_id=summary.id, finding=finding)


def alert_of_request(summary: Summary, request_id: str, finding: Finding, now: int) -> Alert:
    """Returns the alert for a request that ended badly. Its key is the request's, whichever finding it shows."""
    alert = alert_of_finding(summary, finding, now)
    return structs.replace(alert, key=f"request:{request_id}:{summary.id}", kind=AlertKind.FAILED_REQUEST)


def alert_of_wait(summary: Summary, wait_id: str, awaited: WaitingFor, now: int) -> Alert:
    """Returns the notification of a wait. It quotes neither the question nor the command, as it shows on any screen."""
    title = phrase(mark("Waiting for you: “{session}”"), session=_name(summary))
    alert = new_alert(f"{WAITING_KEY}{wait_id}:{summary.id}", AlertKind.WAITING, now, title, phrase(WAITS[awaited]))
    return structs.replace(alert, session_id=summary.id)


def _name(summary: Summary) -> Words:
    return excerpt(summary.title, 60) or phrase(mark("Untitled session"))


def _find_due(
    store: Store, collection: int, earlier: Watch | None, basis: str, budgets: AgentBudgets, now: int
) -> _Due:
    uses = budget_uses_in(store, collection, budgets, now)
    names = [alerts_on_budgets.name_of(use) for use in uses]
    watch = earlier or Watch(since=now, checked_at=now, basis=basis, budgets=names, high_at={})
    if watch.basis != basis:
        watch = structs.replace(watch, since=watch.checked_at, basis=basis, budgets=names)
    since = min(watch.since, now)  # The clock may have been put back.
    recent_since = max(since, min(watch.checked_at, now) - _LOGGED_LATE_MS)
    errors_since = max(since, now - alerts_on_errors.WINDOW_MS)
    changed = sessions.active_after(store, collection, min(recent_since, errors_since))
    active = {row: summary for row, summary in changed.items() if summary.listing is not Listing.DELETED}

    found, passed_over = alerts_on_budgets.crossings(store, uses, watch.budgets, active, recent_since, now)
    high_at = dict(watch.high_at)
    for rate in alerts_on_errors.high_rates(store, active, range(errors_since + 1, now + MAX_CLOCK_SKEW_MS)):
        last = high_at.get(rate.name)
        if last is None or now - last > alerts_on_errors.CALM_MS:
            # Any process that finds this burst of errors gives it the same key.
            key = f"errors:{rate.name}:{last or since}"
            found.append(new_alert(key, AlertKind.ERROR_RATE, now, rate.title, rate.text))
        high_at[rate.name] = now
    watch = Watch(since=since, checked_at=now, basis=basis, budgets=names, high_at=high_at)
    return _Due(watch, found, passed_over, list(active.values()))


def _is_worth_saving(due: _Due, earlier: Watch | None) -> bool:
    if earlier is None or structs.replace(earlier, checked_at=due.watch.checked_at) != due.watch:
        return True
    has_activity = any((summary.updated_at or 0) > earlier.checked_at for summary in due.active)
    return has_activity or not 0 <= due.watch.checked_at - earlier.checked_at < HEARTBEAT_MS


def _needs_inspection(summary: Summary) -> bool:
    if summary.severity is Severity.CRITICAL or "loop" in summary.finding_kinds or summary.waiting_for:
        return True
    return not summary.mid_turn and any(kind in summary.finding_kinds for kind in FAILED_REQUEST_KINDS)
