"""A session's trace: whole, or as a window draws it."""

from typing import TYPE_CHECKING

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.views import tracing
from codeagent_eval.library.views.tracing import Family, Trace
from codeagent_eval.service.sessions import Sessions

if TYPE_CHECKING:
    from codeagent_eval.trace.waterfall import Waterfall


def read(sessions: Sessions, session_id: str, cancel: CancelToken, family: Family | None = None) -> Trace:
    """All of it, content included. Raises `InputError` if the session can no longer be read."""
    return sessions.app.foreground.call(cancel, tracing.load, sessions.library_ref, session_id, family)


def read_waterfall(
    sessions: Sessions, session_id: str, family: Family, findings: list[Finding], cancel: CancelToken
) -> "Waterfall":
    return sessions.app.foreground.call(cancel, tracing.waterfall, sessions.library_ref, session_id, family, findings)
