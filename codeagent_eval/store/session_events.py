"""Records the app's own events: calls to judges, retries and fallbacks."""

from typing import NamedTuple

from codeagent_eval.store.database import Store
from codeagent_eval.store.models import ForgottenRow, SessionEventRow


class SessionEvent(NamedTuple):
    timestamp: int
    session_id: str | None
    trace_id: str
    level: str
    kind: str
    duration_ms: int | None
    data: str


def add(store: Store, event: SessionEvent) -> None:
    """Stores an event, unless its session was forgotten while the model was answering."""
    if not store.rows(ForgottenRow.select().where(ForgottenRow.session_id == event.session_id)):
        store.run(SessionEventRow.insert(**event._asdict()))


def has_any_before(store: Store, timestamp: int) -> bool:
    return bool(
        store.rows(SessionEventRow.select(SessionEventRow.id).where(SessionEventRow.timestamp < timestamp).limit(1))
    )


def drop_before(store: Store, timestamp: int) -> None:
    store.run(SessionEventRow.delete().where(SessionEventRow.timestamp < timestamp))
