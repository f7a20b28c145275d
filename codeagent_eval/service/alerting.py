"""Lists the alerts that have fired. All may block."""

from codeagent_eval.core.alerts import Alert
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store import alerts, database

_MOST_LISTED = 100


def recent(sessions: Sessions) -> list[Alert]:
    """Newest first. Only the everyday sessions have any."""
    if not sessions.scope.is_everyday:
        return []
    with database.reading(sessions.shelf.library) as store:
        return alerts.latest(store, _MOST_LISTED)
