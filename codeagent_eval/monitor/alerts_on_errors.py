"""Finds whether too many of the latest model requests or tool calls have failed."""

import struct
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, phrase
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.store import activity
from codeagent_eval.store.activity import LAYOUTS, NO_NAME, STATUS_CODES, CallOrigin
from codeagent_eval.store.database import Store

WINDOW_MS = 15 * 60_000
CALM_MS = 30 * 60_000
"""A rate must stay down this long before it can fire again."""


class _Rule(NamedTuple):
    fewest_failures: int
    lowest_share: float
    title: str
    text: str


# Tools fail far more often in ordinary work, as when a test is red or a search finds nothing.
_RULES = {
    "requests": _Rule(
        5,
        0.25,
        mark("Model requests are failing"),
        mark("{failed} of {total} attempts failed in the last {minutes} minutes. Most common: {cause}."),
    ),
    "tools": _Rule(
        10,
        0.5,
        mark("Tool calls are failing"),
        mark("{failed} of {total} calls failed in the last {minutes} minutes. Most common: {cause}."),
    ),
}


class HighRate(NamedTuple):
    name: str
    title: Phrase
    text: Phrase


def high_rates(store: Store, rows: Collection[int], window: range) -> Iterator[HighRate]:
    """Yields each rate of failure that is too high. All sessions count together, since an outage affects them all."""
    for name, causes in _failures(store, rows, window).items():
        rule = _RULES[name]
        failed = causes.total()
        if failed < rule.fewest_failures:
            continue
        total = failed + _successes(store, name, rows, window)
        if failed >= rule.lowest_share * total:
            cause = ErrorClass(causes.most_common(1)[0][0]).phrase
            text = phrase(rule.text, failed=failed, total=total, minutes=WINDOW_MS // 60_000, cause=cause)
            yield HighRate(name, phrase(rule.title), text)


def _failures(store: Store, rows: Collection[int], window: range) -> dict[str, Counter[int]]:
    """Counts the failures of requests and of tools by error class. Each failed attempt at a request counts."""
    causes: dict[str, Counter[int]] = {name: Counter() for name in _RULES}
    notes = activity.notes(store, rows)
    first_rows: dict[int, int] = {}
    for row, _, packed in activity.packed(store, "errors", rows):
        for error, note in zip(_records("errors", packed), notes.get(row, ()), strict=False):
            if error["at"] not in window:
                continue
            if first_rows.setdefault(error["identity"] or -row, row) != row:  # Another session holds it too.
                continue
            if error["tool"] != NO_NAME:
                causes["tools"][error["class"]] += 1
            elif error["origin"] == CallOrigin.MAIN:  # Sub-agents' answered requests are not counted either.
                causes["requests"][error["class"]] += max(1, note.retries + (not note.recovered))
    return causes


def _successes(store: Store, name: str, rows: Collection[int], window: range) -> int:
    column = "replies" if name == "requests" else "calls"
    records = (record for _, _, packed in activity.packed(store, column, rows) for record in _records(column, packed))
    in_window = [record for record in records if record["at"] in window]
    if name == "requests":
        return len(in_window)
    # Some logs never say that a call worked.
    return sum(
        call["status"] != STATUS_CODES[CallStatus.FAILED] and call["origin"] != CallOrigin.COPIED for call in in_window
    )


def _records(column: str, packed: bytes) -> Iterator[dict[str, Any]]:
    layout = LAYOUTS[column]
    return (
        dict(zip(layout, values, strict=True)) for values in struct.iter_unpack("<" + "".join(layout.values()), packed)
    )
