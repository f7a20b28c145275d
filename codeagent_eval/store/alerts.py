"""Stores the alerts that have fired or were skipped, and how far the search for alerts has got."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.alerts import WAITING_KEY, Alert
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.forgetting import forgotten_ids
from codeagent_eval.store.models import AlertRow, AlertWatchRow
from codeagent_eval.store.sessions import DAMAGE, as_bytes

_FIELDS = [AlertRow.key, AlertRow.timestamp, AlertRow.session_id, AlertRow.data]


class Watch(Struct, frozen=True, kw_only=True, rename="camel"):
    """Records how far the search for alerts has got, so that each fires once."""

    since: int
    """Anything that happened before this time raises no alert."""
    checked_at: int
    basis: str
    """It changes with the sources, the prices and the rubric."""
    budgets: list[str]
    high_at: dict[str, int]
    """It holds the time at which each error rate was last seen to be high."""


def watch(store: Store) -> Watch | None:
    rows = store.rows(AlertWatchRow.select(AlertWatchRow.data))
    try:
        return msgspec.json.decode(rows[0][0], type=Watch) if rows else None
    except msgspec.DecodeError:
        return None  # written by another version


def set_watch(store: Store, latest: Watch | None) -> None:
    store.run(AlertWatchRow.delete())
    if latest:
        store.run(AlertWatchRow.insert(id=1, data=msgspec.json.encode(latest).decode()))


def unused(store: Store, keys: Collection[str]) -> set[str]:
    return set(keys) - {key for (key,) in store.rows(AlertRow.select(AlertRow.key).where(AlertRow.key << listed(keys)))}


def claim(store: Store, alerts: Sequence[Alert]) -> list[Alert]:
    """Keeps and returns those that no process has fired yet."""
    unused_keys = unused(store, [alert.key for alert in alerts])
    forgotten = forgotten_ids(store)
    by_key = {alert.key: alert for alert in alerts if alert.key in unused_keys and alert.session_id not in forgotten}
    new = list(by_key.values())
    rows = [(alert.key, alert.timestamp, alert.session_id, msgspec.json.encode(alert).decode()) for alert in new]
    store.insert_rows(_FIELDS, rows)
    return new


def pass_over(store: Store, keys: Collection[str], now: int) -> None:
    store.insert_rows(_FIELDS, [(key, now, None, None) for key in unused(store, keys)])


def latest(store: Store, most: int, reword: Callable[[Alert], Alert]) -> list[Alert]:
    """Returns the newest alerts, each passed through `reword`. One that is too damaged for that is left out."""
    query = AlertRow.select(as_bytes(AlertRow.data))
    query = query.where(AlertRow.data.is_null(False), ~AlertRow.key.startswith(WAITING_KEY))
    alerts = []
    for (data,) in store.rows(query.order_by(AlertRow.timestamp.desc(), AlertRow.key).limit(most)):
        with suppress(TypeError, *DAMAGE):
            alerts.append(reword(_decoded(data)))
    return alerts


def _decoded(data: bytes) -> Alert:
    try:
        return msgspec.json.decode(data, type=Alert)
    except msgspec.ValidationError:  # it is whole without its wordings
        return msgspec.convert(msgspec.json.decode(data) | {"wordings": []}, Alert)


def drop_before(store: Store, moment: int) -> None:
    store.run(AlertRow.delete().where(AlertRow.timestamp < moment))
