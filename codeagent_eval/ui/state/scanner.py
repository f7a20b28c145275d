"""Keeps the index up to date with the agents' logs while the app runs."""

import time
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QObject, QTimer, Signal

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.events import (
    CopyProgress,
    Event,
    IndexProgress,
    LessonProgress,
    RedactionProgress,
    RepositoryProgress,
    SearchProgress,
    SourceChanged,
    SyntaxProgress,
)
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.ui.state.live_updater import LiveUpdater
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.library.index.refresh import Refresh
    from codeagent_eval.library.index.watching import Watcher
    from codeagent_eval.service.catching_up import Changed
    from codeagent_eval.service.sessions import Sessions
    from codeagent_eval.sources.scan import Location

_FULL_SCAN_MS = 60_000  # finds new locations, and changes on network drives, which send no notifications
_DEBOUNCE_MS = 250
_MAX_REST_MS = 1000
_SEARCH_DELAY_MS = 3000
_MAX_FILES_IN_PARTIAL_SCAN = 50
Progress = (
    IndexProgress
    | SyntaxProgress
    | SearchProgress
    | CopyProgress
    | RepositoryProgress
    | RedactionProgress
    | LessonProgress
)


class _Job(StrEnum):
    """Names the background jobs, in the order that they follow each other. Each value is the job's key in `Workers`."""

    SCAN = "scan"
    SYNTAX_AND_SEARCH = "syntax and search"
    UPKEEP = "upkeep"


class ListLoader(Protocol):
    def reload_list(self, then: Callable[[], None]) -> None:
        """Loads the session list from the index again, and calls `then` once it is shown or has failed."""


class Scanner(QObject):
    """Runs a chain of background jobs that bring the index up to date.

    1. A scan reads new and changed logs. A full scan runs on request, once a minute, and when a silent session is due
       to be graded as ended. A partial scan reads only the files that the watcher has reported.
    2. The syntax check, if the scan left sessions unchecked, and the search index follow from one reading of each log:
       at once after a full scan, and after a delay after a partial one.
    3. Upkeep matches sessions with their repositories, copies their transcripts and looks for the mistakes that lessons
       are mined from, also from one reading. It follows only a full scan, so a running session is read for it once a
       minute and not after every line.

    A large live session is left to `live`, and jobs 2 and 3 put it off while it is busy.

    A new scan may start while the later jobs run. `stop` cancels every job, and none starts again until `restart`.
    """

    changed = Signal()
    """It is emitted when `last`, `error`, `progress`, `is_paused` or `has_looked_for_lessons` has changed."""
    batch_indexed = Signal()
    """It is emitted when a batch of sessions is in the index, and more are to come."""
    search_index_changed = Signal()
    sightings_changed = Signal()
    """It is emitted when the lessons may have changed."""

    def __init__(self, workers: Workers, list_loader: ListLoader) -> None:
        super().__init__()
        self.last: Refresh | None = None
        """This is the result of the last full scan."""
        self.error: str | None = None
        self.progress: Progress | None = None
        self.is_paused = False
        self.has_looked_for_lessons = False
        self.live = LiveUpdater(workers, list_loader.reload_list)
        """It takes over the sessions that are too large to scan at every line."""
        self.live.graded.connect(self._after_live_grading)

        self._workers = workers
        self._list_loader = list_loader
        self._sessions: Sessions
        self._has_sessions = False
        self._running: set[_Job] = set()
        self._needs_upkeep = False
        self._scan_started_at = 0.0
        self._changed_files: set[str] = set()
        self._watcher: Watcher | None = None
        self._watched: list[Location] = []

        self._full_scan_timer = QTimer(self)
        self._full_scan_timer.timeout.connect(self.scan_if_idle)
        self._grade_due_timer = QTimer(self, singleShot=True)
        self._grade_due_timer.timeout.connect(self.scan_if_idle)
        self._partial_scan_timer = QTimer(self, singleShot=True)
        self._partial_scan_timer.timeout.connect(self._scan_changed_files)
        self._search_index_timer = QTimer(self, singleShot=True)
        self._search_index_timer.timeout.connect(self._update_search_index)
        workers.published.connect(self._on_event)

    @property
    def is_checking(self) -> bool:
        """Returns whether the syntax check or the update of the search index is running."""
        return _Job.SYNTAX_AND_SEARCH in self._running

    def switch(self, sessions: "Sessions") -> None:
        """Starts to scan these sessions' sources in place of the previous ones. Nothing is scanned before this."""
        if self._has_sessions:
            self.stop()
        self._has_sessions = True
        self._sessions = sessions
        self.last = None
        self.has_looked_for_lessons = False
        self.error = None
        self.restart()

    def restart(self) -> None:
        """Scans all sources now, even if the user had stopped the scanner."""
        self.is_paused = False
        self._full_scan_timer.start(_FULL_SCAN_MS)
        self._scan(None)
        self.changed.emit()

    def scan_if_idle(self) -> None:
        """Scans all sources, unless a scan is running or the scanner is not active."""
        if self._full_scan_timer.isActive() and self._can_start(_Job.SCAN):
            self._scan(None)

    def stop(self) -> None:
        """Cancels every job. What has been read stays, and nothing more is read until `restart`."""
        for job in _Job:
            self._workers.cancel(job)
        self._running.clear()
        self.live.stop()
        self.is_paused = True
        self.progress = None
        self.changed.emit()

    def close(self) -> None:
        self.stop()
        for timer in self.findChildren(QTimer):
            timer.stop()
        if self._watcher:
            self._watcher.close()

    def _can_start(self, job: _Job) -> bool:
        return not self.is_paused and job not in self._running

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged):
            if self.live.take(event.path):
                return
            self._changed_files.add(event.path)
            if not self._partial_scan_timer.isActive():
                self._partial_scan_timer.start(_DEBOUNCE_MS)
        elif isinstance(event, Progress) and self._running:
            self._on_progress(event)

    def _on_progress(self, progress: Progress) -> None:
        if progress.done < progress.total:
            self.progress = progress
            self.changed.emit()
            if isinstance(progress, IndexProgress):
                self.batch_indexed.emit()
        elif self.progress:
            self.progress = None
            self.changed.emit()

    # The scan

    def _scan_changed_files(self) -> None:
        if self._changed_files and self._can_start(_Job.SCAN):
            are_few = len(self._changed_files) <= _MAX_FILES_IN_PARTIAL_SCAN
            self._scan(self._changed_files if are_few else None)

    def _scan(self, files: set[str] | None) -> None:
        """Scans these files, or all sources if `files` is `None`."""
        if not self._has_sessions:
            return
        sessions = self._sessions
        self._running.add(_Job.SCAN)
        self._changed_files = set()
        self._scan_started_at = time.monotonic()
        self._workers.run(
            lambda cancel: sessions.refresh(cancel, files, leave_live=True),
            self._on_scanned,
            self._on_scan_failed,
            key=_Job.SCAN,
        )

    def _on_scanned(self, scan: "Refresh") -> None:
        # The scan counts as running until the list has loaded, so that it never seems to have found nothing.
        sessions = self._sessions
        self._list_loader.reload_list(then=lambda: self._finish_scan(scan, sessions))

    def _finish_scan(self, scan: "Refresh", sessions: "Sessions") -> None:
        if sessions is not self._sessions:
            return
        self._running.discard(_Job.SCAN)
        self.error = None
        if not self.is_paused:
            self.live.follow(sessions, scan)
        self._schedule_scan_at(scan.backlog.next_due)
        if not scan.is_partial:
            self.last = scan
            self._needs_upkeep = True
            self._watch(scan.found)
            self._poll_active_files()
        if scan.backlog.has_unchecked or not scan.is_partial:
            self._update_search_index()
        elif not self._search_index_timer.isActive():
            self._search_index_timer.start(_SEARCH_DELAY_MS)
        self.changed.emit()
        # Resting for as long as the scan took keeps a busy agent from costing a whole core.
        scan_ms = round((time.monotonic() - self._scan_started_at) * 1000)
        self._partial_scan_timer.start(max(_DEBOUNCE_MS, min(_MAX_REST_MS, scan_ms)))

    def _after_live_grading(self, scan: "Refresh") -> None:
        self._schedule_scan_at(scan.backlog.next_due)

    def _on_scan_failed(self, error: str) -> None:
        self._running.discard(_Job.SCAN)
        self.error = error
        self.progress = None
        self.changed.emit()

    def _schedule_scan_at(self, due_at: int | None) -> None:
        """Sets a timer for a session that goes silent, which changes no file. A far time is left to a later scan."""
        if due_at is None:
            return
        wait_ms = due_at - now_ms()
        if wait_ms < _FULL_SCAN_MS:
            self._grade_due_timer.start(max(wait_ms, _DEBOUNCE_MS))

    def _poll_active_files(self) -> None:
        if self._watcher and self.last:
            self._watcher.poll(self.last.active_files, self.last.started_at)

    def _watch(self, locations: "list[Location]") -> None:
        if locations == self._watched:
            return
        self._watched = locations
        app = self._sessions.app

        def start(_: CancelToken) -> "Watcher":
            from codeagent_eval.library.index.watching import Watcher

            return Watcher(locations, str(app.paths.data), app.bus)

        def replace(watcher: "Watcher") -> None:
            old = self._watcher
            self._watcher = watcher
            self._poll_active_files()
            if old:
                self._workers.run(lambda _: old.close(), lambda _: None)
            self.scan_if_idle()  # for what changed before the watching began

        self._workers.run(start, replace)

    # The jobs that follow a scan. Each imports its service only now, which is after the first paint.

    def _update_search_index(self) -> None:
        from codeagent_eval.service.catching_up import check_syntax_and_update_search

        if self._running & {_Job.SYNTAX_AND_SEARCH, _Job.UPKEEP}:  # Two pools at once would double the memory.
            self._search_index_timer.start(_SEARCH_DELAY_MS)
        else:
            self._start(_Job.SYNTAX_AND_SEARCH, check_syntax_and_update_search, self._start_upkeep)

    def _start_upkeep(self) -> None:
        from codeagent_eval.service.catching_up import update_fates_copies_and_lessons

        if self._needs_upkeep:
            self._needs_upkeep = False
            self._start(_Job.UPKEEP, update_fates_copies_and_lessons, self._after_upkeep)

    def _after_upkeep(self) -> None:
        if not self.has_looked_for_lessons:
            self.has_looked_for_lessons = True
            self.changed.emit()

    def _start(
        self, job: _Job, work: "Callable[[Sessions, CancelToken, set[str]], Changed]", then: Callable[[], None]
    ) -> None:
        """Runs a job, shows what it has changed, and calls `then`. The chain goes on after a failure too."""
        from codeagent_eval.service.catching_up import Changed

        if not self._can_start(job):
            return
        sessions = self._sessions

        def finish(changed: Changed) -> None:
            self._running.discard(job)
            self._show(changed)
            then()

        def fail(error: str) -> None:
            self.progress = None
            self.changed.emit()
            self._workers.failed.emit(error)
            finish(Changed(rows=True, search=True, lessons=True))  # The parts that did not fail have been done.

        self._running.add(job)
        postponed = self.live.postponed(job)
        self._workers.run(lambda cancel: work(sessions, cancel, postponed), finish, fail, key=job)

    def _show(self, changed: "Changed") -> None:
        if changed.rows:
            self._list_loader.reload_list(then=self.search_index_changed.emit)
        elif changed.search:
            self.search_index_changed.emit()
        if changed.lessons:
            self.sightings_changed.emit()
