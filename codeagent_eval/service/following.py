"""Provides the operations on large live sessions, which one process keeps in memory."""

from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import ProcessRunner
from codeagent_eval.service.app import BACKGROUND_PROCESSES
from codeagent_eval.service.sessions import Sessions

if TYPE_CHECKING:
    from codeagent_eval.library.index.following import Change
    from codeagent_eval.transcript.outline import Transcript

_BYTES_READ_QUICKLY = 25_000_000


class Following:
    """Follows sessions in a child process. `close` gives the memory back.

    Sessions that are quick to read are kept in the process that opens sessions, and leave one background process.
    Larger ones would make other work wait there, so they get a process of their own and leave both.
    """

    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self._own_runner = ProcessRunner(1, holds_state=True)
        self._runner = self._own_runner
        self._most_bytes = 0

    def choose_process(self, followed_bytes: int) -> None:
        """Decides where the next updates run. A process that is new to a session reads it whole once."""
        app = self.sessions.app
        self._most_bytes = max(self._most_bytes, followed_bytes)
        if self._most_bytes >= _BYTES_READ_QUICKLY:
            self._leave_foreground()
        elif isinstance(app.foreground, ProcessRunner):
            self._runner = app.foreground
            app.background.resize(BACKGROUND_PROCESSES - 1)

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
        self._leave_foreground()
        self._own_runner.close()

    def _leave_foreground(self) -> None:
        if self._runner is self._own_runner:
            return
        from codeagent_eval.library.index.following import update

        with suppress(Cancelled):  # The app is closing.
            self._runner.submit(update, self.sessions.library_ref, (), ())  # This lets go of every session.
        self._runner = self._own_runner
        self.sessions.app.background.resize(BACKGROUND_PROCESSES)
