"""Answers the Monitor's questions from a snapshot of the library."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import TypeVar

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.summary import StoredSummaries
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import catalogue
from codeagent_eval.library.index.activity import scrubbed_notes
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.monitor.budgets import BudgetUse, budget_uses
from codeagent_eval.monitor.errors import RecentError
from codeagent_eval.monitor.selection import Choices, SelectedData, Selection, choices
from codeagent_eval.monitor.snapshot import Snapshot
from codeagent_eval.service.sessions import Sessions

T = TypeVar("T")


class Monitor:
    """Holds a snapshot of the library, and computes the Monitor's reports from it. Its methods may block."""

    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self._latest: tuple[Snapshot, Choices] | None = None
        self._lock = threading.Lock()
        self._budget_uses: tuple[object, list[BudgetUse]] = (None, [])
        """It holds the budgets and the day that were last asked about, and the answer."""

    def ask(self, selection: Selection, report: Callable[[SelectedData], T]) -> tuple[T, Choices]:
        """Returns the `report` of the selected data and the filters' choices, as of the last `reload`."""
        with self._lock:
            if self._latest is None:
                self._latest = self._load()
            snapshot, filter_choices = self._latest
            return report(SelectedData(snapshot, selection)), filter_choices

    def catch_up(self, stored: StoredSummaries) -> None:
        """Makes the snapshot one of these summaries, which the session list has already read."""
        with self._lock:
            earlier = self._latest[0] if self._latest else None
            if earlier is None or earlier.stored is not stored:
                self._latest = self._load(stored, earlier)

    def reload(self, stored: StoredSummaries | None = None) -> None:
        """Loads a new snapshot. The old one answers until the new one holds all that any view needs."""
        with self._lock:
            earlier = self._latest[0] if self._latest else None
        snapshot, filter_choices = self._load(stored, earlier)
        for name in ("calls", "replies", "errors"):
            snapshot.table(name)
        self.budget_uses(reload=True)
        with self._lock:
            self._latest = (snapshot, filter_choices)

    def budget_uses(self, *, reload: bool = False) -> list[BudgetUse]:
        """Returns the spend against each budget, as of the last `reload`. Only the everyday sessions count."""
        budgets = self.sessions.app.settings.budgets
        library_ref = self.sessions.library_ref
        key = (budgets, date.today())
        if self.sessions.scope.is_everyday and (reload or key != self._budget_uses[0]):
            self._budget_uses = (key, budget_uses(library_ref.path, library_ref.collection, budgets, now_ms()))
        return self._budget_uses[1]

    def _load(self, stored: StoredSummaries | None = None, earlier: Snapshot | None = None) -> tuple[Snapshot, Choices]:
        library_ref = self.sessions.library_ref
        snapshot = Snapshot(library_ref.path, stored or catalogue.stored(library_ref), earlier)
        return snapshot, choices(snapshot)


def scrubbed(sessions: Sessions, errors: list[RecentError], cancel: CancelToken) -> list[RecentError]:
    """Returns the errors with their secrets masked, for export. A text is left out if its session cannot be read."""
    sessions.app.read_keys()
    ids = list({error.summary.id for error in errors})
    texts = sessions.app.background.call(cancel, _scrubbed_texts, sessions.library_ref, ids)
    scrubbed_errors = []
    for error in errors:
        text = texts.get(error.summary.id, {}).get(error.note.text, "")
        scrubbed_errors.append(error._replace(note=error.note._replace(text=text)))
    return scrubbed_errors


def _scrubbed_texts(library_ref: LibraryRef, session_ids: list[str]) -> dict[str, dict[str, str]]:
    texts = {}
    for session_id in session_ids:
        with suppress(InputError):
            session, _ = inspection.load(library_ref, session_id)
            texts[session_id] = scrubbed_notes(session, Scrubber(session))
    return texts
