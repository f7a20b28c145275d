"""Answers the Monitor's questions from a snapshot of the library. All may block."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import TypeVar

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.jobs.cancel import CancelToken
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
    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self._latest: tuple[Snapshot, Choices] | None = None
        self._asking = threading.Lock()
        self._standings: tuple[object, list[BudgetUse]] = (None, [])

    def ask(self, selection: Selection, report: Callable[[SelectedData], T]) -> tuple[T, Choices]:
        """As of the last `reload`."""
        with self._asking:
            self._latest = snapshot, offered = self._latest or self._load()
            return report(SelectedData(snapshot, selection)), offered

    def reload(self) -> None:
        """The old snapshot answers until the new one has loaded all that any view needs."""
        with self._asking:
            earlier = self._latest[0] if self._latest else None
        fresh = self._load(earlier)
        for name in ("calls", "replies", "errors"):
            fresh[0].table(name)
        self.budget_uses(anew=True)
        with self._asking:
            self._latest = fresh

    def budget_uses(self, *, anew: bool = False) -> list[BudgetUse]:
        """As of the last `reload`. Only the everyday sessions count against budgets."""
        budgets, library_ref = self.sessions.app.settings.budgets, self.sessions.library_ref
        basis = (budgets, date.today())
        if self.sessions.scope.is_everyday and (anew or basis != self._standings[0]):
            self._standings = basis, budget_uses(library_ref.path, library_ref.collection, budgets, now_ms())
        return self._standings[1]

    def _load(self, earlier: Snapshot | None = None) -> tuple[Snapshot, Choices]:
        library_ref = self.sessions.library_ref
        snapshot = Snapshot(library_ref.path, library_ref.collection, earlier)
        return snapshot, choices(snapshot)


def scrubbed(sessions: Sessions, errors: list[RecentError], cancel: CancelToken) -> list[RecentError]:
    """Fit to export. That takes the whole session, so the text is left out where it can no longer be read."""
    sessions.app.read_keys()
    ids = list({each.summary.id for each in errors})
    texts = sessions.app.background.call(cancel, _scrubbed_texts, sessions.library_ref, ids)
    return [
        each._replace(note=each.note._replace(text=texts.get(each.summary.id, {}).get(each.note.text, "")))
        for each in errors
    ]


def _scrubbed_texts(library_ref: LibraryRef, session_ids: list[str]) -> dict[str, dict[str, str]]:
    texts = {}
    for each in session_ids:
        with suppress(InputError):
            session, _ = inspection.load(library_ref, each)
            texts[each] = scrubbed_notes(session, Scrubber(session))
    return texts
