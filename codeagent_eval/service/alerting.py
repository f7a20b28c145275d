"""Looks for alerts after a scan of the everyday sessions, and lists those that have fired. Any call may block."""

import threading
import zlib
from contextlib import suppress

from codeagent_eval.analysis.rewording import reworded_alert
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.alerts import Alert, AlertRaised
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.index.planning import index_version
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views.live_findings import LiveFindings, live_findings
from codeagent_eval.monitor.alerts import (
    HEARTBEAT_MS,
    AlertCheck,
    alert_of_finding,
    alert_of_request,
    alert_of_wait,
    check_alerts,
    switch_off,
)
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources.sqlite import file_stamp
from codeagent_eval.store import alerts, database

_MAX_LISTED = 100
_SLOW_INSPECTION_MS = 1000
_REST_FACTOR = 4


def recent(sessions: Sessions) -> list[Alert]:
    """Returns the latest alerts, newest first. Only the everyday sessions have any."""
    if not sessions.scope.is_everyday:
        return []
    with database.reading(sessions.library_ref.path) as store:
        return alerts.latest(store, _MAX_LISTED, reworded_alert)


class Alerter:
    """Checks for new alerts. The window keeps one, and calls `check` after each scan."""

    def __init__(self, app: App, launched_at: int = 0) -> None:
        """A wait that began before `launched_at` raises no notification."""
        self.look_again_at: int | None = None
        """This is when `check` should be called even if nothing has been scanned."""
        self._app = app
        self._launched_at = launched_at
        self._lock = threading.Lock()
        self._checked_state: object = None
        self._checked_at = 0
        self._inspected: dict[str, Summary] = {}
        self._resting_until: dict[str, int] = {}

    def check(self, cancel: CancelToken, is_partial: bool = False) -> None:
        """Publishes an `AlertRaised` for each new alert. While nothing changes, this only looks at two files' times."""
        with self._lock:
            settings = self._app.settings
            now = now_ms()
            library_ref = Scope().library_ref(self._app.paths, settings)
            state = (settings, file_stamp(library_ref.path))
            is_due = self.look_again_at is not None and self.look_again_at <= now
            if state == self._checked_state and not is_due and 0 <= now - self._checked_at < HEARTBEAT_MS:
                return
            self.look_again_at = None
            if not settings.alerts:
                switch_off(library_ref.path)
            elif check := self._review(library_ref, now, is_partial, cancel):
                self._publish(check.fired)
                self._inspect(library_ref, check, cancel)
            else:
                return
            self._checked_state = state
            self._checked_at = now

    def _review(self, library_ref: LibraryRef, now: int, is_partial: bool, cancel: CancelToken) -> AlertCheck | None:
        basis = f"{index_version(library_ref)}{zlib.crc32(repr(library_ref.locations).encode()):08x}"
        budgets = self._app.settings.budgets
        return self._app.background.call(cancel, check_alerts, library_ref.path, basis, budgets, now, is_partial)

    def _inspect(self, library_ref: LibraryRef, check: AlertCheck, cancel: CancelToken) -> None:
        """Reads changed sessions again to find new findings, because the list knows only the kinds of findings."""
        inspected = {}
        for summary in check.to_inspect:
            found = LiveFindings()
            if summary != self._inspected.get(summary.id):
                found = self._findings_of(library_ref, summary, check.live_since, cancel)
            if due := self._alerts_of(summary, found):
                with database.writing(library_ref.path) as store:
                    fired = alerts.claim(store, due)
                self._publish(fired)
            if found.look_again_at is None:
                inspected[summary.id] = summary
            else:
                self.look_again_at = min(found.look_again_at, self.look_again_at or found.look_again_at)
        self._inspected = inspected

    def _findings_of(self, library_ref: LibraryRef, summary: Summary, since: int, cancel: CancelToken) -> LiveFindings:
        """Reads a session. One that was slow to read is put off for a while, unless its agent has stopped working."""
        started_at = now_ms()
        resting_until = self._resting_until.get(summary.id, 0)
        if started_at < resting_until and summary.is_running:
            return LiveFindings(look_again_at=resting_until)
        found = LiveFindings()
        with suppress(InputError):  # The scan reports a log that cannot be read.
            found = self._app.background.call(cancel, live_findings, library_ref, summary.id, since, started_at)
        if (taken := now_ms() - started_at) >= _SLOW_INSPECTION_MS:
            self._resting_until[summary.id] = now_ms() + _REST_FACTOR * taken
        return found

    def _alerts_of(self, summary: Summary, found: LiveFindings) -> list[Alert]:
        now = now_ms()
        due = [alert_of_finding(summary, finding, now) for finding in found.alarming]
        if found.failed_request and summary.listing is not Listing.SUBAGENT:  # Its parent may yet put that right.
            due.append(alert_of_request(summary, *found.failed_request, now))
        if found.wait and self._app.settings.notify_when_waiting and (summary.updated_at or 0) > self._launched_at:
            due.append(alert_of_wait(summary, *found.wait, now))
        return due

    def _publish(self, fired: list[Alert]) -> None:
        for alert in fired:
            self._app.bus.publish(AlertRaised(alert))
