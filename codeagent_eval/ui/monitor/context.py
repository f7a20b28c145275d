"""Gives the Monitor's views their access to the rest of the app."""

from collections.abc import Callable
from pathlib import Path

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.monitor.selection import SessionLookup
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.trace.landmarks import Landmark
from codeagent_eval.transcript.citations import of_finding
from codeagent_eval.ui.state.navigator import Tab, TraceTarget
from codeagent_eval.ui.state.shell import Shell

Csv = str | Callable[[Sessions, CancelToken], str]
"""This is the CSV text, or a function that builds it in a worker."""


class MonitorContext:
    """Opens sessions and steps, and saves files, on behalf of a view.

    It also holds the theme and the commands.
    """

    def __init__(self, shell: Shell, filters: Callable[[bool], str]) -> None:
        """Creates the context. `filters` describes the active filters, and is told whether to include the period."""
        self._shell = shell
        self._filters = filters
        self.theme = shell.theme
        self.commands = shell.commands

    def to_sessions(
        self, title: str, find_sessions: SessionLookup, landmark: Landmark | None = None, *, is_filtered: bool = True
    ) -> None:
        if not (ids := find_sessions()):
            self.inform(tr("There are no sessions behind this figure."))
            return
        self._open(" · ".join(filter(None, [title, self._filters(True) if is_filtered else ""])), ids, landmark)

    def to_bar(self, title: str, find_sessions: SessionLookup, landmark: Landmark | None = None) -> None:
        self._open(" · ".join(filter(None, [title, self._filters(False)])), find_sessions(), landmark)

    def to_session(self, session_id: str, finding: Finding | None = None) -> None:
        navigator = self._shell.navigator
        self._shell.reveal_session(session_id, lambda: navigator.follow(of_finding(finding)) if finding else None)

    def to_trace(self, session_id: str, target: TraceTarget | None) -> None:
        self._shell.reveal_session(session_id, lambda: self._shell.navigator.show_in_trace(target))

    def export(self, title: str, text: Csv) -> None:
        sessions = self._shell.session_state.sessions

        def write(path: Path, cancel: CancelToken) -> None:
            write_file(path, text if isinstance(text, str) else text(sessions, cancel))

        self._shell.save_as(title, "csv", write)

    def inform(self, text: str) -> None:
        self._shell.toast.inform(text)

    def _open(self, title: str, ids: list[str], landmark: Landmark | None) -> None:
        navigator = self._shell.navigator
        self._shell.list_sessions(
            title, ids, lambda: navigator.show_in_trace(landmark) if landmark else navigator.show(Tab.EVALUATION)
        )
