"""The ways out of the Monitor: to sessions, to a step, to a file and to the clipboard."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.monitor.selection import Lead
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.trace.landmarks import Landmark
from codeagent_eval.transcript.citations import of_finding
from codeagent_eval.ui.state.navigator import Tab, TraceTarget

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow

Csv = str | Callable[[Sessions, CancelToken], str]
"""The text, or what makes it on a worker."""


class Exits:
    def __init__(self, window: "MainWindow", filters: Callable[[bool], str]) -> None:
        """`filters` says what the page is narrowed to, with or without the period."""
        self._window, self._filters = window, filters
        self.theme, self.commands = window.theme, window.commands

    def to_sessions(self, what: str, lead: Lead, landmark: Landmark | None = None, *, is_filtered: bool = True) -> None:
        if not (ids := lead()):
            self.inform(tr("There are no sessions behind this figure."))
            return
        self._open(" · ".join(filter(None, [what, self._filters(True) if is_filtered else ""])), ids, landmark)

    def to_bar(self, what: str, lead: Lead, landmark: Landmark | None = None) -> None:
        self._open(" · ".join(filter(None, [what, self._filters(False)])), lead(), landmark)

    def to_session(self, session_id: str, finding: Finding | None = None) -> None:
        navigator = self._window.navigator
        self._reveal(session_id, lambda: navigator.follow(of_finding(finding)) if finding else None)

    def to_trace(self, session_id: str, spot: TraceTarget | None) -> None:
        self._reveal(session_id, lambda: self._window.navigator.show_in_trace(spot))

    def export(self, title: str, text: Csv) -> None:
        sessions = self._window.session_state.sessions

        def write(path: Path, cancel: CancelToken) -> None:
            write_file(path, text if isinstance(text, str) else text(sessions, cancel))

        self._window.operations.save_as(title, "csv", write)

    def copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)
        self.inform(tr("Copied. Paste it into your agent's AGENTS.md or CLAUDE.md."))

    def inform(self, text: str) -> None:
        self._window.toast.inform(text)

    def _reveal(self, session_id: str, then: Callable[[], object]) -> None:
        window = self._window
        window.sidebar.search.clear()
        window.show_sessions()
        window.session_filter.reveal(session_id, then)

    def _open(self, title: str, ids: list[str], landmark: Landmark | None) -> None:
        window = self._window
        window.sidebar.search.clear()
        window.show_sessions()
        navigator = window.navigator
        window.session_filter.pick(
            title, ids, lambda: navigator.show_in_trace(landmark) if landmark else navigator.show(Tab.EVALUATION)
        )
