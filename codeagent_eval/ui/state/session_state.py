"""Holds what the window is showing: the session list, the selected session and one of its results."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from codeagent_eval.core.model.evaluation import CodeCheck, Coverage, Evaluation, Tier
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.session_listing import SessionListing
from codeagent_eval.ui.state.scanner import Scanner
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.service.sessions import Sessions, SessionView
    from codeagent_eval.sources.scan import Location

_SECONDS_BETWEEN_PARTIAL_LISTS = 1.0
_SCREENFUL = 20


class SessionState(QObject):
    """Loads the session list and the selected session on worker threads, and signals each change.

    Widgets read its attributes and follow its signals. `listing` is the list, `selected` is the chosen row, `view` is
    that session once it has been read, and `result` is the evaluation of it that is shown.
    """

    list_changed = Signal()
    selection_changed = Signal()
    row_changed = Signal()
    """It is emitted when `selected` has been replaced by a newer row for the same session."""
    view_changed = Signal()
    """It is emitted when the selected session has been read, or another of its results was chosen."""
    code_checked = Signal()

    def __init__(self, app: App, scope: Scope, workers: Workers) -> None:
        super().__init__()
        self.app = app
        self._workers = workers
        self.scope = scope
        self._sessions: Sessions | None = None
        self.include_all = False
        self.listing = SessionListing()
        self.selected: Summary | None = None
        self.view: SessionView | None = None
        self.result: Evaluation | None = None
        self._live_checks: list[CodeCheck] | None = None
        self._checked_coverage: Coverage | None = None
        self._chosen_result: str | None = None
        """This is a saved result's id, or a rubric's name for its grade of the session as it is now."""
        self._before_classic: str | None = None
        self._awaited_locations: list[Location] = []
        self._listed_at = 0.0
        self._after_listing: list[Callable[[], None]] = []
        self.scanner = Scanner(workers, list_loader=self)
        self.scanner.batch_indexed.connect(self._list_partial_scan)
        self.scanner.live.graded.connect(self._show_live_grade)

    @property
    def sessions(self) -> Sessions:
        """Returns the service for the current scope. It is made on first use, to spare the first paint."""
        if self._sessions is None:
            from codeagent_eval.service.sessions import Sessions

            self._sessions = Sessions(self.app, self.scope)
        return self._sessions

    @property
    def result_is_saved(self) -> bool:
        return bool(self.view and self.result and any(saved.id == self.result.id for saved in self.view.history))

    @property
    def change_since_result(self) -> str | None:
        """Returns why the shown result no longer describes the session, if it does not."""
        return self.view.change_since(self.result) if self.view and self.result else None

    @property
    def can_overrule(self) -> bool:
        """Returns whether the shown findings and verdicts are current, so that they can be dismissed or corrected."""
        return bool(self.view and self.view.analysis) and not self.change_since_result

    @property
    def present_findings(self) -> list[Finding]:
        """Returns the findings for the session as it is now, whichever result is shown."""
        return self.view.analysis.rules.findings if self.view and self.view.analysis else []

    @property
    def findings(self) -> list[Finding]:
        """Returns the shown result's findings, or the present ones if its rubric has no findings."""
        return self.result.findings if self.result and self.result.outcome else self.present_findings

    @property
    def requests(self) -> list[RequestVerdict]:
        """Returns the session's requests as they are now, or as they were if the shown result is out of date."""
        if self.view and self.view.analysis and not self.change_since_result:
            return self.view.analysis.rules.requests
        return self.result.requests if self.result else []

    @property
    def shows_trivial_chat(self) -> bool:
        """Returns whether the rules found nothing to grade, so that a score would mean nothing."""
        result = self.result
        if result is None or result.outcome is None or result.tier is not Tier.RULES:
            return False
        return result.outcome.trivial and not any(finding.severity.rank for finding in result.findings)

    @property
    def shows_classic(self) -> bool:
        return self.result is not None and self.result.rubric == "classic"

    @property
    def can_switch_rubric(self) -> bool:
        return bool(self.view and self.view.analysis and self.view.analysis.rules.grade)

    @property
    def previous_result(self) -> Evaluation | None:
        """Returns the latest earlier result by the same rubric as the shown one."""
        if not (self.view and self.result):
            return None
        shown = self.result
        earlier = (saved for saved in self.view.history if saved.timestamp < shown.timestamp and saved.grade)
        return next((saved for saved in earlier if saved.rubric in (shown.rubric, None)), None)

    @property
    def code_checks(self) -> list[CodeCheck] | None:
        return self.result.code_check if self.result and self.result_is_saved else self._live_checks

    def start(self) -> None:
        """Shows what is already indexed, and starts the scanner for the first time."""
        self.reload_list()
        self.scanner.switch(self.sessions)

    def rescan(self) -> None:
        """Shows what is already indexed, and meanwhile looks for what is new."""
        self.reload_list()
        self.scanner.restart()

    def switch(self, scope: Scope) -> None:
        """Lists another scope's sessions."""
        self.scope = scope
        self._sessions = None
        self.listing = SessionListing()
        self.select(None)
        self.reload_list()
        self.scanner.switch(self.sessions)
        self.list_changed.emit()

    def reload_list(self, then: Callable[[], None] | None = None) -> None:
        """Loads the list from the index again, and calls `then` once it is shown or has failed."""
        sessions = self.sessions
        include_all = self.include_all
        self._listed_at = time.monotonic()
        if then:
            self._after_listing.append(then)
        earlier = self.listing
        self._workers.run(
            lambda _: sessions.listing(include_all, earlier), self._on_listed, self._on_list_failed, key="list"
        )

    def select(self, summary: Summary | None, result_id: str | None = None) -> None:
        """Opens a session, on the result with `result_id` if given. A load for an earlier choice is dropped."""
        is_new = (summary and summary.id) != (self.selected and self.selected.id)
        if not is_new and result_id is None:
            return
        self.selected = summary
        self._chosen_result = result_id
        self.reload_view()
        if is_new:
            self.view = self.result = self._live_checks = self._checked_coverage = self._before_classic = None
            self._workers.cancel("code check")
            self._workers.cancel("preview")
            if summary:
                sessions = self.sessions
                self._workers.run(lambda _: sessions.preview(summary), self._on_previewed, key="preview")
            self.selection_changed.emit()

    def reload_view(self) -> None:
        """Reads the selected session again."""
        sessions = self.sessions
        summary = self.selected
        self._workers.cancel("view")
        if summary:
            from codeagent_eval.service.sessions import SessionView

            self._workers.run(
                lambda cancel: sessions.view(summary, cancel),
                self._on_read,
                lambda error: self._show_view(SessionView(summary, [], problem=error)),
                key="view",
            )

    def show_result(self, result_id: str | None) -> None:
        """Shows a saved result by its id, a rubric's grade by its name, or the default result for `None`."""
        self._chosen_result = result_id
        if self.view:
            self._choose_result(self.view)

    def show_opening_result(self) -> None:
        self.show_result(None)

    def toggle_classic(self) -> None:
        """Shows the classic rubric's grade, or goes back to the result that was shown before it."""
        if not self.shows_classic:
            self._before_classic = self.result.id if self.result and self.result_is_saved else None
            self.show_result("classic")
            if self.view and self.view.analysis and self.view.analysis.classic is None:  # A preview lacks it.
                self.reload_view()
        else:
            self.show_result(self._before_classic or DEFAULT_RUBRIC)

    def show_regraded(self, session_id: str) -> None:
        """Shows the new grade after a dismissal or a correction, which changes no saved result."""
        if self.selected and self.selected.id == session_id:
            self._chosen_result = None
            self.reload_view()
        self.reload_list()

    def add_result(self, result: Evaluation) -> None:
        """Shows a result that has just been saved, without waiting to read it back."""
        view = self.view
        if view and view.summary.id == result.session_id and result.grade:
            self.view = structs.replace(
                view, history=[result, *(saved for saved in view.history if saved.id != result.id)]
            )
            self.show_result(result.id)
        if self.selected and self.selected.id == result.session_id:
            is_judged = result.tier in (Tier.PANEL, Tier.SINGLE)
            # A judge's result can change a verdict, and the session may have grown since it was opened.
            if is_judged or view is None or self.change_since_result:
                self._chosen_result = result.id
                self.reload_view()
        self.reload_list()

    def select_newest_in(self, locations: list[Location]) -> None:
        """Selects the newest session in these locations, once the next scan has listed them."""
        self._awaited_locations = locations

    def _list_partial_scan(self) -> None:
        has_room = len(self.listing.sessions) < _SCREENFUL
        if has_room or time.monotonic() - self._listed_at > _SECONDS_BETWEEN_PARTIAL_LISTS:
            self.reload_list()

    def _on_listed(self, listing: SessionListing) -> None:
        if listing != self.listing:
            self.listing = listing
            self.list_changed.emit()
            self._follow_selection()
        if self._after_listing and self._awaited_locations:
            self._select_awaited()
        self._end_listing()

    def _select_awaited(self) -> None:
        locations = self._awaited_locations
        self._awaited_locations = []
        for summary in self.listing.sessions:
            if any(location.holds(summary.path) for location in locations):
                self.select(summary)
                return

    def _on_list_failed(self, error: str) -> None:
        self._workers.failed.emit(error)
        self._end_listing()

    def _end_listing(self) -> None:
        waiting = self._after_listing
        self._after_listing = []
        for then in waiting:
            then()

    def _follow_selection(self) -> None:
        """Updates the selection after the list has changed, or selects another session if it has left the list."""
        listing = self.listing
        row = self._row_of(self.selected) if self.selected else None
        if row is None:
            self.select(listing.current or next(iter(listing.sessions), None))
            return
        is_newly_judged = self.view is not None and listing.judged.get(row.id) != self._latest_judged()
        if row != self.selected or listing.judged.get(row.id) != self._latest_judged():
            self.selected = row
            self.row_changed.emit()
            if not self.scanner.live.owes_grade(row.path) or is_newly_judged:
                self.reload_view()

    def _show_live_grade(self, _scan: object, paths: set[str]) -> None:
        """Shows the details that grading a followed session has stored, which spares analysing it a second time."""
        sessions = self.sessions
        summary = self.selected
        if summary is None or summary.path not in paths:
            return
        if self.shows_classic:
            self.reload_view()
        else:
            self._workers.run(
                lambda _: sessions.preview(summary),
                lambda view: self._show_view(view) if view else self.reload_view(),
                key="view",
            )

    def _row_of(self, summary: Summary) -> Summary | None:
        siblings = self.listing.subagents.get(summary.parent_id or "", [])
        return next((row for row in chain(siblings, self.listing.sessions) if row.id == summary.id), None)

    def _latest_judged(self) -> tuple[str | None, int | None] | None:
        """Returns the grade and score of the selected session's latest result from a judge."""
        if self.view is None:
            return None
        judged = (result for result in self.view.history if result.tier in (Tier.PANEL, Tier.SINGLE))
        return next(((result.grade, result.overall_score) for result in judged), None)

    def _on_previewed(self, view: SessionView | None) -> None:
        if view and self.view is None:
            self._show_view(view)

    def _on_read(self, view: SessionView) -> None:
        self._show_view(view)
        if view.row_is_behind:  # as when the syntax pass has not reached it yet
            sessions = self.sessions
            self._workers.run(
                lambda cancel: sessions.bring_up_to_date(view.summary.id, cancel),
                lambda has_changed: self.reload_list() if has_changed else None,
            )

    def _show_view(self, view: SessionView) -> None:
        self.view = view
        self._choose_result(view)

    def _choose_result(self, view: SessionView) -> None:
        chosen = (saved for saved in view.history if saved.id == self._chosen_result)
        live = {DEFAULT_RUBRIC: view.analysis.rules, "classic": view.analysis.classic} if view.analysis else {}
        self.result = live.get(self._chosen_result or "") or next(chosen, view.opening_result)
        self.view_changed.emit()
        if self.scanner.live.owes_grade(view.summary.path):  # Its code is checked once the agent pauses.
            return
        if view.analysis and not self.result_is_saved and self._checked_coverage != view.analysis.rules.coverage:
            self._checked_coverage = view.analysis.rules.coverage
            sessions = self.sessions
            self._workers.run(
                lambda cancel: sessions.check_code(view.summary.id, cancel), self._on_code_checked, key="code check"
            )

    def _on_code_checked(self, checks: list[CodeCheck]) -> None:
        self._live_checks = checks
        self.code_checked.emit()
