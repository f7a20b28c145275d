"""Keeps the index in step with the sources: on request, when a file changes or a grade is due, and once a minute."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.events import (
    CopyProgress,
    Event,
    IndexProgress,
    RedactionProgress,
    SearchProgress,
    SourceChanged,
    SyntaxProgress,
)
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.library.index.refresh import Refresh
    from codeagent_eval.library.index.watching import Watcher
    from codeagent_eval.service.sessions import Sessions
    from codeagent_eval.sources.scan import Location

_RESCAN_MS = 60_000  # for new locations, and for network drives, which send no notifications
_GATHER_MS, _SEARCH_LAG_MS = 250, 3000
_MOST_FILES_NAMED = 50
Progress = IndexProgress | SyntaxProgress | SearchProgress | CopyProgress | RedactionProgress


class Scanner(QObject):
    changed = Signal()
    """Its state has: `last`, `error`, `progress` or `is_paused`."""
    advanced = Signal()
    """A batch is in the index, and more are to come."""
    searchable = Signal()
    """More sessions can be searched."""

    def __init__(self, workers: Workers, then: Callable[[Callable[[], None]], None]) -> None:
        """`then` loads the list after a scan and calls back, so that a scan never seems done with its list empty."""
        super().__init__()
        self._workers, self._then = workers, then
        self._sessions: Sessions
        self._has_begun = False
        self.last: Refresh | None = None
        self.error: str | None = None
        self.progress: Progress | None = None
        self.is_paused = self._is_scanning = self.is_checking = self._is_indexing_text = False
        self.is_keeping_up = self._wants_upkeep = False
        self._touched: set[str] = set()
        self._watcher: Watcher | None = None
        self._watched: list[Location] = []
        self._started = 0.0
        self._rescan = QTimer(self)
        self._gather, self._search_lag, self._due = (QTimer(self, singleShot=True) for _ in range(3))
        self._due.timeout.connect(self.look_again)
        self._rescan.timeout.connect(self.look_again)
        self._gather.timeout.connect(self._read_touched)
        self._search_lag.timeout.connect(self._index_text)
        workers.published.connect(self._on_event)

    def switch(self, sessions: "Sessions") -> None:
        """Nothing is scanned before the first call."""
        if self._has_begun:
            self.stop()
        self._has_begun = True
        self._sessions, self.last, self.error = sessions, None, None
        self.restart()

    def restart(self) -> None:
        """Scan all sources now, even if the user had stopped it."""
        self.is_paused = False
        self._rescan.start(_RESCAN_MS)
        self._scan(None)
        self.changed.emit()

    def look_again(self) -> None:
        if self._rescan.isActive() and not (self._is_scanning or self.is_paused):
            self._scan(None)

    def stop(self) -> None:
        """What has been read stays. Nothing more is until `restart`."""
        for key in ("scan", "syntax", "search index", "upkeep"):
            self._workers.cancel(key)
        self.is_paused, self.progress = True, None
        self._is_scanning = self.is_checking = self._is_indexing_text = self.is_keeping_up = False
        self.changed.emit()

    def close(self) -> None:
        self.stop()
        for timer in self.findChildren(QTimer):
            timer.stop()
        if self._watcher:
            self._watcher.close()

    @property
    def _is_working(self) -> bool:
        return self._is_scanning or self.is_checking or self._is_indexing_text or self.is_keeping_up

    def _scan(self, touched: set[str] | None) -> None:
        if not self._has_begun:
            return
        sessions = self._sessions
        self._is_scanning, self._touched, self._started = True, set(), time.monotonic()
        self._workers.run(
            lambda cancel: sessions.refresh(cancel, touched), self._on_scanned, self._on_failed, key="scan"
        )

    def _read_touched(self) -> None:
        if self._touched and not (self._is_scanning or self.is_paused):
            self._scan(self._touched if len(self._touched) <= _MOST_FILES_NAMED else None)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged):
            self._touched.add(event.path)
            if not self._gather.isActive():
                self._gather.start(_GATHER_MS)
        elif isinstance(event, Progress) and self._is_working:
            is_unfinished = event.done < event.total
            if is_unfinished or self.progress:
                self.progress = event if is_unfinished else None
                self.changed.emit()
            if is_unfinished and isinstance(event, IndexProgress):
                self.advanced.emit()

    def _on_scanned(self, scan: "Refresh") -> None:
        sessions = self._sessions

        def finish() -> None:
            if sessions is not self._sessions:
                return
            self._is_scanning, self.error = False, None
            self._await_due(scan.backlog.next_due)
            if scan.backlog.has_unchecked:
                self._check_syntax()
            if not scan.is_partial:
                self.last, self._wants_upkeep = scan, True
                self._watch(scan.found)
                self._index_text()
            elif not self._search_lag.isActive():
                self._search_lag.start(_SEARCH_LAG_MS)
            self.changed.emit()
            # Resting as long as it worked, up to a second, keeps a busy agent from costing a whole core.
            self._gather.start(max(_GATHER_MS, min(1000, round((time.monotonic() - self._started) * 1000))))

        self._then(finish)

    def _on_failed(self, error: str) -> None:
        self._is_scanning, self.error, self.progress = False, error, None
        self.changed.emit()

    def _await_due(self, moment: int | None) -> None:
        """A session that has gone silent changes no file. Anything further off is left to the next scan."""
        wait = _RESCAN_MS if moment is None else moment - now_ms()
        if wait < _RESCAN_MS:
            self._due.start(max(wait, _GATHER_MS))

    def _check_syntax(self) -> None:
        if not (self.is_checking or self.is_paused):
            self.is_checking = True
            self._workers.run(self._sessions.check_syntax, self._on_checked, self._on_check_failed, key="syntax")

    def _on_checked(self, _: None) -> None:
        self.is_checking = False
        self._then(self._index_text)

    def _on_check_failed(self, error: str) -> None:
        self._on_pass_failed(error)
        self._on_checked(None)

    def _index_text(self) -> None:
        if self.is_checking:  # grades come first, and two pools at once would double the memory
            return
        if self._is_indexing_text or self.is_keeping_up:
            self._search_lag.start(_SEARCH_LAG_MS)
        elif not self.is_paused:
            from codeagent_eval.service import search

            self._is_indexing_text, sessions = True, self._sessions
            self._workers.run(
                lambda cancel: search.update_index(sessions, cancel),
                self._on_text_indexed,
                self._on_text_failed,
                key="search index",
            )

    def _on_text_indexed(self, has_changed: bool) -> None:
        self._is_indexing_text = False
        if has_changed:
            self.searchable.emit()
        self._keep_up()

    def _on_text_failed(self, error: str) -> None:
        self._is_indexing_text = False
        self._on_pass_failed(error)
        self._keep_up()

    def _keep_up(self) -> None:
        """It follows only a full scan, so a running session is copied once a minute and not after every line."""
        if self._wants_upkeep and not self.is_paused:
            from codeagent_eval.service import copies

            self._wants_upkeep, self.is_keeping_up, sessions = False, True, self._sessions
            self._workers.run(
                lambda cancel: copies.keep_up(sessions, cancel), self._on_kept_up, self._on_upkeep_failed, key="upkeep"
            )

    def _on_kept_up(self, has_redacted: bool) -> None:
        self.is_keeping_up = False
        if has_redacted:  # which may have changed titles
            self._then(self.searchable.emit)

    def _on_upkeep_failed(self, error: str) -> None:
        self.is_keeping_up = False
        self._on_pass_failed(error)

    def _on_pass_failed(self, error: str) -> None:
        self.progress = None
        self.changed.emit()
        self._workers.failed.emit(error)

    def _watch(self, locations: "list[Location]") -> None:
        if locations == self._watched:
            return
        self._watched, app = locations, self._sessions.app

        def start(_: CancelToken) -> "Watcher":
            from codeagent_eval.library.index.watching import Watcher

            return Watcher(locations, str(app.paths.data), app.bus)

        def replace(watcher: "Watcher") -> None:
            old, self._watcher = self._watcher, watcher
            if old:
                self._workers.run(lambda _: old.close(), lambda _: None)
            self.look_again()  # for what changed before the watching began

        self._workers.run(start, replace)
