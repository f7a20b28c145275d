"""Provides the operations on large live sessions, which one process keeps in memory."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import ProcessRunner
from codeagent_eval.service.app import BACKGROUND_PROCESSES
from codeagent_eval.service.sessions import Sessions

if TYPE_CHECKING:
    from codeagent_eval.library.index.following import Change
    from codeagent_eval.transcript.outline import Transcript

_BYTES_GRADED_QUICKLY = 25_000_000


class Following:
    """Owns the process that follows sessions. It starts on first use, and `close` gives its memory back."""

    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self._runner = ProcessRunner(1, holds_state=True)

    def make_room(self, followed_bytes: int) -> None:
        """Gives up one background process for this one, unless other work would then wait long behind a grading."""
        is_quick = followed_bytes < _BYTES_GRADED_QUICKLY
        self.sessions.app.background.resize(BACKGROUND_PROCESSES - 1 if is_quick else BACKGROUND_PROCESSES)

    def update(self, touched: Collection[str], kept: Collection[str], cancel: CancelToken) -> "list[Change]":
        """Brings the rows of the `touched` paths up to date but for their grades, which a scan must then redo."""
        from codeagent_eval.library.index.following import update

        return self._runner.call(cancel, update, self.sessions.library_ref, touched, kept)

    def read_transcript(self, session_id: str, path: str, cancel: CancelToken) -> "Transcript":
        """Works like `Sessions.read_transcript`, but does not read the log if the session is in memory."""
        from codeagent_eval.library.index.following import transcript

        try:
            held = self._runner.call(cancel, transcript, path)
        except (AppError, Cancelled):  # The process has ended meanwhile.
            held = None
        if held is not None and held.session_id == session_id:
            return held
        return self.sessions.read_transcript(session_id, cancel)

    def close(self) -> None:
        self.sessions.app.background.resize(BACKGROUND_PROCESSES)
        self._runner.close()
