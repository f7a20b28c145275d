"""Keeps large live sessions up to date: their state at once, and their grades as often as that is affordable."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.library.index.following import Change
    from codeagent_eval.library.index.refresh import Refresh
    from codeagent_eval.service.following import Following
    from codeagent_eval.service.sessions import Sessions
    from codeagent_eval.sources.reader import SourceEntry

_MOST_FOLLOWED = 4
_DEBOUNCE_MS = 20
_REST_MS = 150
# After a grading, the next waits this many times as long as it took. The end of a turn deserves one sooner.
_REST_FACTOR_MID_TURN = 4
_REST_FACTOR = 1
_BUSY_SECONDS = 60
_LONGEST_POSTPONEMENT_SECONDS = 600
_UPDATE = "live update"
_GRADING = "live grading"


class LiveUpdater(QObject):
    """Takes over the sessions that a scan finds too large to read and grade at every line.

    One process keeps them in memory and reads only their new lines. Another grades them, with a rest in between.
    """

    updated = Signal()
    """It is emitted when a followed session has been read on, so that its `revision` has changed."""
    graded = Signal(object, object)
    """It carries the scan that graded some sessions, and their paths, once the list shows the grades."""

    def __init__(self, workers: Workers, reload_list: Callable[[Callable[[], None]], None]) -> None:
        super().__init__()
        self._workers = workers
        self._reload_list = reload_list
        self._sessions: Sessions | None = None
        self.following: Following | None = None
        """It is set while any session is followed."""
        self._entries: dict[str, SourceEntry] = {}
        self._revisions: dict[str, int] = {}
        self._changed_at: dict[str, float] = {}
        self._postponed_since: dict[str, dict[str, float]] = {}
        self._touched: set[str] = set()
        self._updating: set[str] = set()
        self._ungraded: dict[str, Change] = {}
        self._grading: set[str] = set()
        self._graded_at = self._grading_seconds = 0.0
        self._update_timer = QTimer(self, singleShot=True)
        self._update_timer.timeout.connect(self._update)
        self._grading_timer = QTimer(self, singleShot=True)
        self._grading_timer.timeout.connect(self._grade)

    def revision(self, path: str) -> int | None:
        """Returns a number that changes whenever the session does, or `None` if it is not followed."""
        return self._revisions.get(path, 0) if path in self._entries else None

    def owes_grade(self, path: str) -> bool:
        """Tells whether the session's row is, or is about to be, ahead of its grade."""
        return path in self._updating or path in self._ungraded or path in self._grading

    def postponed(self, job: str) -> set[str]:
        """Returns the busy sessions, which a job that reads logs whole should leave out now, but not for ever."""
        now = time.monotonic()
        before = self._postponed_since.get(job, {})
        busy = {path: before.get(path, now) for path, at in self._changed_at.items() if now - at < _BUSY_SECONDS}
        waiting = {path: since for path, since in busy.items() if now - since < _LONGEST_POSTPONEMENT_SECONDS}
        self._postponed_since[job] = waiting
        return set(waiting)

    def follow(self, sessions: "Sessions", scan: "Refresh") -> None:
        """Follows the sessions that a scan has left. A full scan also lets go of those that have gone quiet."""
        self._sessions = sessions
        entries = (self._entries if scan.is_partial else {}) | {entry.path: entry for entry in scan.live}
        newest = sorted(entries.values(), key=lambda entry: entry.modified, reverse=True)[:_MOST_FOLLOWED]
        self._entries = {entry.path: entry for entry in newest}
        self._touched |= {entry.path for entry in scan.live}
        self._update()

    def take(self, file: str) -> bool:
        """Takes on a changed file and returns `True`, if it belongs to a followed session."""
        path = next((path for path, entry in self._entries.items() if file == path or file in entry.companions), None)
        if path is None:
            return False
        self._touched.add(path)
        if not self._update_timer.isActive():
            self._update_timer.start(_DEBOUNCE_MS)
        return True

    def stop(self) -> None:
        """Lets go of every session. The next full scan finds those whose grades are still owed."""
        self._workers.cancel(_UPDATE)
        self._workers.cancel(_GRADING)
        self._entries = {}
        self._ungraded = {}
        self._changed_at = {}
        self._touched, self._updating, self._grading = set(), set(), set()
        if self.following:
            self.following.close()
            self.following = None

    def _update(self) -> None:
        sessions = self._sessions
        if sessions is None or self._updating:
            return
        if not self._touched:
            if not self._entries and (unused := self.following):
                self.following = None
                self._workers.run(lambda _: unused.close(), lambda _: None)
            return
        from codeagent_eval.service.following import Following

        following = self.following = self.following or Following(sessions)
        following.choose_process(sum(entry.size for entry in self._entries.values()))
        touched = self._updating = self._touched
        self._touched = set()
        kept = list(self._entries)
        self._workers.run(
            lambda cancel: following.update(touched, kept, cancel), self._on_updated, self._on_failed, key=_UPDATE
        )

    def _on_failed(self, _error: str) -> None:
        """Leaves the sessions to the grading, which reads them whole and reports what is wrong."""
        from codeagent_eval.library.index.following import Change

        self._on_updated(list(map(Change, self._updating)))

    def _on_updated(self, changes: "list[Change]") -> None:
        self._updating = set()
        self._update_timer.start(_REST_MS)
        if not changes:
            return
        for change in changes:
            self._ungraded[change.path] = change
            self._changed_at[change.path] = time.monotonic()
            self._revisions[change.path] = self._revisions.get(change.path, 0) + 1
        self._reload_list(self._schedule_grading)
        self.updated.emit()

    def _schedule_grading(self) -> None:
        if self._grading or not self._ungraded:
            return
        is_mid_turn = all(change.is_mid_turn for change in self._ungraded.values())
        rest = self._grading_seconds * (_REST_FACTOR_MID_TURN if is_mid_turn else _REST_FACTOR)
        self._grading_timer.start(max(0, round((self._graded_at + rest - time.monotonic()) * 1000)))

    def _grade(self) -> None:
        sessions = self._sessions
        if sessions is None or self._grading or not self._ungraded:
            return
        paths = self._grading = set(self._ungraded)
        self._ungraded = {}
        started_at = time.monotonic()

        def finish(scan: "Refresh | None") -> None:
            if self._grading is not paths:  # It has been stopped.
                return
            self._grading = set()
            self._graded_at = time.monotonic()
            self._grading_seconds = self._graded_at - started_at
            self._schedule_grading()
            if scan:
                self.graded.emit(scan, paths)

        def fail(error: str) -> None:
            self._workers.failed.emit(error)
            finish(None)

        self._workers.run(
            lambda cancel: sessions.refresh(cancel, paths),
            lambda scan: self._reload_list(lambda: finish(scan)),
            fail,
            key=_GRADING,
        )
