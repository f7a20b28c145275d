"""Reading a session for the transcript view. Both run in child processes."""

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.transcript.colouring import Line, colour_all
from codeagent_eval.transcript.outline import Transcript
from codeagent_eval.transcript.passages import Passage


def read(sessions: Sessions, session_id: str, cancel: CancelToken) -> Transcript:
    """Raises `InputError` if the session can no longer be read."""
    return sessions.app.foreground.call(cancel, _read, sessions.library_ref, session_id)


def colour(sessions: Sessions, passages: list[Passage], cancel: CancelToken) -> list[list[Line] | None]:
    return sessions.app.background.call(cancel, colour_all, passages)


def _read(library_ref: LibraryRef, session_id: str) -> Transcript:
    return Transcript(inspection.load(library_ref, session_id)[0])
