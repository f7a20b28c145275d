"""What the user is told without asking."""

from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.model.events import Event
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.phrases import Wording, Words, wordings

CLOCKS_APART_MS = 300_000
"""What bears a time further ahead than this has a wrong clock, and is no news."""


class AlertKind(StrEnum):
    BUDGET = "budget"
    ERROR_RATE = "error_rate"
    LOOP = "loop"
    CRITICAL = "critical"


class Alert(Struct, frozen=True, kw_only=True, rename="camel"):
    key: str
    """The same whenever the same thing is found, so that it fires once. It holds no session's text."""
    kind: AlertKind
    timestamp: int
    title: str
    text: str
    session_id: str | None = None
    finding: Finding | None = None
    wordings: list[Wording] = []


def new_alert(key: str, kind: AlertKind, timestamp: int, title: Words, text: Words) -> Alert:
    said = wordings([title, text])
    return Alert(key=key, kind=kind, timestamp=timestamp, title=str(title), text=str(text), wordings=said)


class AlertRaised(Event, frozen=True):
    alert: Alert
