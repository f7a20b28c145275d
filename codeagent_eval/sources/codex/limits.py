"""Reads the plan's limits that come with token counts, in the three shapes that Codex has logged them in."""

from typing import Any

from codeagent_eval.core.model.session import PlanLimit
from codeagent_eval.sources.codex.records import Record
from codeagent_eval.sources.values import integer, moment, text

_SLOTS = ("primary", "secondary")
_LATEST_IN_SECONDS = 10**11


class PlanLimitLog:
    """Keeps the latest reading of each of the plan's limits."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Record, dict[str, Any]]] = {}

    def add(self, record: Record) -> None:
        logged = record.payload.rate_limits
        if not isinstance(logged, dict) or not record.timestamp:
            return
        for slot in _SLOTS:
            window = logged.get(slot) or _flat(logged, slot)
            if isinstance(window, dict) and _is_percentage(window.get("used_percent")):
                # A plan with only a weekly window calls that one primary, so windows go by their length.
                self._latest[f"{logged.get('limit_id') or 'codex'}/{_minutes(window) or slot}"] = (record, window)

    def readings(self) -> list[PlanLimit]:
        return [
            PlanLimit(
                name=name,
                timestamp=at,
                used_percent=float(window["used_percent"]),
                window_minutes=_minutes(window),
                resets_at=_reset(window, at),
                plan=text(record.payload.rate_limits.get("plan_type")) or None,
            )
            for name, (record, window) in self._latest.items()
            if (at := record.at)
        ]


def _flat(logged: dict[str, Any], slot: str) -> dict[str, Any]:
    return {key: logged.get(f"{slot}_{key}") for key in ("used_percent", "window_minutes")}


def _is_percentage(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 10_000


def _minutes(window: dict[str, Any]) -> int | None:
    """Returns a window's length. Older versions log a minute less, such as 299."""
    minutes = integer(window.get("window_minutes"))
    return minutes + 1 if minutes and minutes % 60 == 59 else minutes or None


def _reset(window: dict[str, Any], at: int) -> int | None:
    if stated := moment(window.get("resets_at")):
        return stated * 1000 if stated < _LATEST_IN_SECONDS else stated
    left = integer(window.get("resets_in_seconds"))
    return None if left is None else at + left * 1000
