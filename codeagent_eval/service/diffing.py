"""Setting two sessions side by side. No model is asked."""

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.views import diffing, inspection
from codeagent_eval.service.sessions import Sessions


def diff(sessions: Sessions, first: Summary, second: Summary, cancel: CancelToken) -> diffing.SessionDiff:
    """Raises `InputError` if either can no longer be read."""
    if first.id == second.id:
        raise InputError(tr("Both are the session {id}. Name two different ones.", id=first.id))
    of_first, of_second = (
        sessions.app.background.call(cancel, inspection.analyse, sessions.library_ref, each.id)
        for each in (first, second)
    )
    return diffing.diff(first, of_first, second, of_second)
