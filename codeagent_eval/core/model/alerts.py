"""Defines alerts, which tell the user of a problem without being asked for."""

from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.model.events import Event
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.phrases import Wording, Words, wordings

MAX_CLOCK_SKEW_MS = 300_000
"""A record that is dated further ahead than this comes from a wrong clock, and raises no alert."""
FAILED_REQUEST_KINDS = ("false_claim", "failing_check")
"""These findings make a request's ending worth an alert. The first that it has is the one reported."""
WAITING_KEY = "waiting:"
"""This begins the key of a notification that an agent is waiting, which is not listed among past alerts."""


class AlertKind(StrEnum):
    BUDGET = "budget"
    ERROR_RATE = "error_rate"
    LOOP = "loop"
    CRITICAL = "critical"
    FAILED_REQUEST = "failed_request"
    WAITING = "waiting"


class Alert(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes one problem that monitoring found, such as a spent budget or an agent in a loop."""

    key: str
    """It is the same whenever the same thing is found, so that the alert fires once. It holds no session's text."""
    kind: AlertKind
    timestamp: int
    title: str
    text: str
    session_id: str | None = None
    finding: Finding | None = None
    wordings: list[Wording] = []


def new_alert(key: str, kind: AlertKind, timestamp: int, title: Words, text: Words) -> Alert:
    saved_wordings = wordings([title, text])
    return Alert(key=key, kind=kind, timestamp=timestamp, title=str(title), text=str(text), wordings=saved_wordings)


class AlertRaised(Event, frozen=True):
    alert: Alert
