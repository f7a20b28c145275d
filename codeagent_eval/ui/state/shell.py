"""Defines the `Shell`, which a page is given in place of the main window."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.evaluations import Evaluations
from codeagent_eval.ui.state.navigator import Navigator
from codeagent_eval.ui.state.page_id import PageId
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.workers import Workers

T = TypeVar("T")
_MAX_FILE_NAME_LENGTH = 50
_NOTICE_DELAY_MS = 400


class Shell:
    """Gives a page the shared state of the window, and the ways to lead the user to a session or to save a file.

    The window makes one and passes it to every page, so a page imports neither the window nor another page. For
    anything else that lies outside it, a page runs a command, as in `shell.commands.run("judge")`.
    """

    def __init__(
        self,
        *,
        dialog_parent: QWidget,
        theme: Theme,
        workers: Workers,
        commands: CommandRegistry,
        toast: Toast,
        session_state: SessionState,
        session_filter: SessionFilter,
        navigator: Navigator,
        evaluations: Evaluations,
        open_page: Callable[[PageId], None],
    ) -> None:
        self.dialog_parent = dialog_parent
        """This is the parent to give to dialogs and overlays."""
        self.theme = theme
        self.workers = workers
        self.commands = commands
        self.toast = toast
        self.session_state = session_state
        self.session_filter = session_filter
        self.navigator = navigator
        self.evaluations = evaluations
        self._open_page = open_page
        self._export_folder = Path.home()

    @property
    def app(self) -> App:
        return self.session_state.app

    def show_sessions(self) -> None:
        """Switches to the Sessions page."""
        self._open_page(PageId.SESSIONS)

    def open_session(self, summary: Summary, finding: Finding | None = None) -> None:
        """Opens a session and leaves the list as it is. With a finding, it opens the transcript at that step."""
        from codeagent_eval.transcript.citations import of_finding  # not at start-up

        self.show_sessions()
        self.session_state.select(summary)
        if finding:
            self.navigator.follow(of_finding(finding))

    def reveal_session(self, session_id: str, then: Callable[[], object], title: str = "") -> None:
        """Opens a session by its id and calls `then`. If the list hides it, it is listed alone under `title`."""
        self.session_filter.clear_text()
        self.show_sessions()
        self.session_filter.reveal(session_id, then, title)

    def list_sessions(self, title: str, session_ids: list[str], then: Callable[[], object]) -> None:
        """Lists only these sessions under `title`, opens the first, and calls `then`."""
        self.session_filter.clear_text()
        self.show_sessions()
        self.session_filter.pick(title, session_ids, then)

    def switch_scope(self, scope: Scope) -> None:
        """Lists another scope's sessions, such as the demo's. If that scope is already shown, it is scanned again."""
        if scope == self.session_state.scope:
            self.session_state.scanner.restart()
        else:
            self.evaluations.cancel_all()
            self.session_state.switch(scope)

    def run_with_notice(self, text: str, work: Callable[[CancelToken], T], done: Callable[[T], object]) -> None:
        """Runs `work` on a worker thread. If it is not over in a moment, `text` is shown until it is."""
        delay = QTimer(self.toast, singleShot=True)
        delay.timeout.connect(lambda: self.toast.show_busy(text))
        delay.start(_NOTICE_DELAY_MS)

        def finish(then: Callable[[], object]) -> None:
            if not delay.isActive():
                self.toast.end_busy()
            delay.stop()
            delay.deleteLater()
            then()

        self.workers.run(
            work,
            lambda value: finish(lambda: done(value)),
            lambda error: finish(lambda: self.workers.failed.emit(error)),
        )

    def save_as(self, title: str, suffix: str, write: Callable[[Path, CancelToken], object]) -> None:
        """Asks where to save a file named after `title`, and then calls `write` on a worker thread."""

        def save(chosen: str) -> None:
            path = Path(chosen)
            self.run_with_notice(tr("Exporting…"), lambda cancel: write(path, cancel), lambda _: self._on_saved(path))

        dialog = QFileDialog(self.dialog_parent, tr("Export"), str(self._export_folder), f"*.{suffix}")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(f"{_file_stem(title)}.{suffix}")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(save)
        dialog.open()

    def _on_saved(self, path: Path) -> None:
        self._export_folder = path.parent
        self.toast.offer(
            tr("Exported to {path}", path=abbreviate(path)),
            tr("Open the folder"),
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent)),
        )


def _file_stem(title: str) -> str:
    hyphenated = re.sub(r"\W+", "-", title).lstrip("-")
    return hyphenated[:_MAX_FILE_NAME_LENGTH].rstrip("-").lower() or "evaluation"
