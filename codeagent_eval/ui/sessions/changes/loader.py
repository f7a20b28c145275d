"""Reads the selected session's changes on a worker thread, and again whenever they may be different."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from codeagent_eval.core.model.changes import Fate, SessionChanges
from codeagent_eval.core.model.evaluation import Coverage
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.changes import changes_of
from codeagent_eval.transcript.diff_rows import DiffRows, diff_rows
from codeagent_eval.ui.state.navigator import Navigator
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.workers import Workers

_KEY = "changes"


class _Question(NamedTuple):
    """Holds all that the answer depends on, other than the repository's content."""

    request: int | None
    repository: str | None
    coverage: Coverage | None
    updated_at: int | None
    fate: Fate | None
    reads_repositories: bool


class ChangesLoader(QObject):
    """Reads the changes that the navigator asks for. A read for an earlier session or request is dropped."""

    loaded = Signal(object, object)
    """It carries the `SessionChanges` and their `DiffRows`."""
    failed = Signal(str)

    def __init__(self, session_state: SessionState, navigator: Navigator, workers: Workers) -> None:
        super().__init__()
        self._session_state = session_state
        self._navigator = navigator
        self._workers = workers
        self._asked: _Question | None = None
        self._is_reading = False
        self._located: dict[str, str] = {}
        """It holds each repository that the user has named, by the logged folder or else the session's id."""

    @property
    def requests(self) -> list[RequestVerdict]:
        view = self._session_state.view
        return view.analysis.rules.requests if view and view.analysis else []

    @property
    def located(self) -> str | None:
        """Returns the repository that the user has named for the selected session's folder."""
        summary = self._session_state.selected
        return self._located.get(summary.project or summary.id) if summary else None

    def locate(self, repository: str | None) -> None:
        """Uses this repository for the selected session's folder until the app quits. `None` undoes that."""
        if summary := self._session_state.selected:
            self._located.pop(summary.project or summary.id, None)
            if repository:
                self._located[summary.project or summary.id] = repository

    def drop(self) -> None:
        """Cancels any read, so that the next `read_if_changed` starts another."""
        self._workers.cancel(_KEY)
        self._asked = None
        self._is_reading = False

    def read_again(self) -> None:
        """Reads even if the session is as it was, because its repository may have moved on."""
        if not self._is_reading:
            self._asked = None
        self.read_if_changed()

    def read_if_changed(self) -> None:
        """Starts a read unless one is running, so that a session which keeps growing still gets its answer."""
        session_state = self._session_state
        summary = session_state.selected
        view = session_state.view
        if summary is None or view is None or self._is_reading:
            return
        question = _Question(
            self._navigator.changes_request,
            self.located,
            view.analysis.rules.coverage if view.analysis else None,
            summary.updated_at,
            summary.fate,
            session_state.app.settings.read_repositories,
        )
        if question == self._asked:
            return
        self._asked = question
        self._is_reading = True
        sessions = session_state.sessions
        requests = self.requests

        def read(cancel: CancelToken) -> tuple[SessionChanges, DiffRows]:
            changes = changes_of(sessions, summary, cancel, request=question.request, repo=question.repository)
            return changes, diff_rows(changes.files, requests)

        self._workers.run(read, self._on_read, self._on_failed, key=_KEY)

    def _on_read(self, answer: tuple[SessionChanges, DiffRows]) -> None:
        self._is_reading = False
        self.loaded.emit(*answer)

    def _on_failed(self, error: str) -> None:
        self._is_reading = False
        self.failed.emit(error)
