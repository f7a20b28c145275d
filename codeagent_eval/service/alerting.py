"""Looks for alerts after a scan of the everyday sessions, and lists those that have fired. Any call may block."""

import threading
import zlib
from contextlib import suppress

from codeagent_eval.analysis.rewording import reworded_alert
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.alerts import Alert, AlertRaised
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.index.planning import index_version
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views.live_findings import alarming
from codeagent_eval.monitor.alerts import HEARTBEAT_MS, AlertCheck, alert_of_finding, check_alerts, switch_off
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources.sqlite import file_stamp
from codeagent_eval.store import alerts, database

_MAX_LISTED = 100


def recent(sessions: Sessions) -> list[Alert]:
    """Returns the latest alerts, newest first. Only the everyday sessions have any."""
    if not sessions.scope.is_everyday:
        return []
    with database.reading(sessions.library_ref.path) as store:
        return alerts.latest(store, _MAX_LISTED, reworded_alert)


class Alerter:
    """Checks for new alerts. The window keeps one, and calls `check` after each scan."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._lock = threading.Lock()
        self._checked_state: object = None
        self._checked_at = 0
        self._inspected: dict[str, Summary] = {}

    def check(self, cancel: CancelToken, is_partial: bool = False) -> None:
        """Publishes an `AlertRaised` for each new alert. While nothing changes, this only looks at two files' times."""
        with self._lock:
            settings = self._app.settings
            now = now_ms()
            library_ref = Scope().library_ref(self._app.paths, settings)
            state = (settings, file_stamp(library_ref.path))
            if state == self._checked_state and 0 <= now - self._checked_at < HEARTBEAT_MS:
                return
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
        for summary in check.to_inspect:
            if summary == self._inspected.get(summary.id):
                continue
            findings = []
            with suppress(InputError):  # The scan reports a log that cannot be read.
                findings = self._app.background.call(
                    cancel, alarming, library_ref, summary.id, check.live_since, now_ms()
                )
            if findings:
                with database.writing(library_ref.path) as store:
                    fired = alerts.claim(store, [alert_of_finding(summary, finding, now_ms()) for finding in findings])
                self._publish(fired)
        self._inspected = {summary.id: summary for summary in check.to_inspect}

    def _publish(self, fired: list[Alert]) -> None:
        for alert in fired:
            self._app.bus.publish(AlertRaised(alert))
