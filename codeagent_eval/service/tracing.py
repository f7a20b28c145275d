"""A session's trace."""

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import tracing
from codeagent_eval.library.tracing import Family, Trace
from codeagent_eval.service.sessions import Sessions


def read(sessions: Sessions, session_id: str, cancel: CancelToken, family: Family | None = None) -> Trace:
    """All of it, content included. Raises `InputError` if the session can no longer be read."""
    return sessions.app.foreground.call(cancel, tracing.load, sessions.shelf, session_id, family)
