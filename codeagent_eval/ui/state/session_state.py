"""What the window is showing: the list, the selected session and one of its results."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from codeagent_eval.core.model.evaluation import CodeCheck, Coverage, Evaluation, Tier
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.service.app import App
from codeagent_eval.service.overview import SessionListing
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.scanner import Scanner
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.service.sessions import Sessions, SessionView
    from codeagent_eval.sources.scan import Location

_SECONDS_BETWEEN_PARTIAL_LISTS = 1.0


class SessionState(QObject):
    list_changed = Signal()
    selection_changed = Signal()
    row_changed = Signal()
    """`selected` is the same session, as the list now has it."""
    view_changed = Signal()
    """The selected session has been read, or another of its results was chosen."""
    code_checked = Signal()

    def __init__(self, app: App, scope: Scope, workers: Workers) -> None:
        super().__init__()
        self.app, self._workers = app, workers
        self.scope = scope
        self._sessions: Sessions | None = None
        self.include_all = False
        self.overview = SessionListing()
        self.selected: Summary | None = None
        self.view: SessionView | None = None
        self.result: Evaluation | None = None
        self._live_checks: list[CodeCheck] | None = None
        self._checked: Coverage | None = None
        self._chosen_result: str | None = None
        """A saved result's id, or a rubric's name for its grade of the session as it is now."""
        self._before_classic: str | None = None
        self._awaited: list[Location] = []
        self._listed_at = 0.0
        self._after_listing: list[Callable[[], None]] = []
        self.scanner = Scanner(workers, self.reload_list)
        self.scanner.advanced.connect(self._list_what_is_read)

    @property
    def sessions(self) -> Sessions:
        if self._sessions is None:
            from codeagent_eval.service.sessions import Sessions

            self._sessions = Sessions(self.app, self.scope)
        return self._sessions

    @property
    def result_is_saved(self) -> bool:
        return bool(self.view and self.result and any(each.id == self.result.id for each in self.view.history))

    @property
    def change_since_result(self) -> str | None:
        """Why the shown result no longer describes the session."""
        return self.view.change_since(self.result) if self.view and self.result else None

    @property
    def present_findings(self) -> list[Finding]:
        return self.view.analysis.rules.findings if self.view and self.view.analysis else []

    @property
    def findings(self) -> list[Finding]:
        """The shown result's, if its rubric has such."""
        return self.result.findings if self.result and self.result.outcome else self.present_findings

    @property
    def shows_classic(self) -> bool:
        return self.result is not None and self.result.rubric == "classic"

    @property
    def can_switch_rubric(self) -> bool:
        return bool(self.view and self.view.analysis and self.view.analysis.rules.grade)

    @property
    def previous_result(self) -> Evaluation | None:
        if not (self.view and self.result):
            return None
        shown = self.result
        earlier = (each for each in self.view.history if each.timestamp < shown.timestamp and each.grade)
        return next((each for each in earlier if each.rubric in (shown.rubric, None)), None)

    @property
    def code_checks(self) -> list[CodeCheck] | None:
        return self.result.code_check if self.result and self.result_is_saved else self._live_checks

    def begin(self) -> None:
        self.reload_list()
        self.scanner.switch(self.sessions)

    def start(self) -> None:
        """Show what is already indexed, and meanwhile look for what is new."""
        self.reload_list()
        self.scanner.restart()

    def switch(self, scope: Scope) -> None:
        self.scope, self._sessions, self.overview = scope, None, SessionListing()
        self.select(None)
        self.reload_list()
        self.scanner.switch(self.sessions)
        self.list_changed.emit()

    def reload_list(self, then: Callable[[], None] | None = None) -> None:
        sessions, include_all = self.sessions, self.include_all
        self._listed_at = time.monotonic()
        self._after_listing += [then] if then else []
        self._workers.run(lambda _: sessions.overview(include_all), self._on_listed, self._on_list_failed, key="list")

    def select(self, summary: Summary | None, result_id: str | None = None) -> None:
        """Open a session, on the result with `result_id` if given. An answer for an earlier choice is dropped."""
        is_new = (summary and summary.id) != (self.selected and self.selected.id)
        if not is_new and result_id is None:
            return
        self.selected, self._chosen_result = summary, result_id
        self.reload_view()
        if is_new:
            self.view = self.result = self._live_checks = self._checked = self._before_classic = None
            self._workers.cancel("code check")
            self._workers.cancel("preview")
            if summary:
                sessions = self.sessions
                self._workers.run(lambda _: sessions.preview(summary), self._on_previewed, key="preview")
            self.selection_changed.emit()

    def reload_view(self) -> None:
        sessions, summary = self.sessions, self.selected
        self._workers.cancel("view")
        if summary:
            from codeagent_eval.service.sessions import SessionView

            self._workers.run(
                lambda cancel: sessions.view(summary, cancel),
                self._on_read,
                lambda error: self._on_viewed(SessionView(summary, [], problem=error)),
                key="view",
            )

    def show_result(self, result_id: str | None) -> None:
        self._chosen_result = result_id
        if self.view:
            self._choose_result(self.view)

    def show_opening_result(self) -> None:
        self.show_result(None)

    def toggle_classic(self) -> None:
        """To the classic rubric's grade, or back to where the user came from."""
        if not self.shows_classic:
            self._before_classic = self.result.id if self.result and self.result_is_saved else None
            self.show_result("classic")
        else:
            self.show_result(self._before_classic or DEFAULT_RUBRIC)

    def show_regraded(self, session_id: str) -> None:
        """After a dismissal, which a saved result does not follow."""
        if self.selected and self.selected.id == session_id:
            self._chosen_result = None
            self.reload_view()
        self.reload_list()

    def add_result(self, result: Evaluation) -> None:
        """Show a result that has just been saved, without waiting to read it back."""
        view = self.view
        if view and view.summary.id == result.session_id and result.grade:
            self.view = structs.replace(
                view, history=[result, *(each for each in view.history if each.id != result.id)]
            )
            self.show_result(result.id)
        if self.selected and self.selected.id == result.session_id and (view is None or self.change_since_result):
            self._chosen_result = result.id
            self.reload_view()  # the session grew after it was opened
        self.reload_list()

    def select_newest_in(self, locations: list[Location]) -> None:
        """Once the next scan has listed them."""
        self._awaited = locations

    def _list_what_is_read(self) -> None:
        if not self.overview.sessions or time.monotonic() - self._listed_at > _SECONDS_BETWEEN_PARTIAL_LISTS:
            self.reload_list()

    def _on_listed(self, overview: SessionListing) -> None:
        if overview != self.overview:
            self.overview = overview
            self.list_changed.emit()
            self._follow_selection()
        if self._after_listing and (awaited := self._awaited):
            self._awaited = []
            self.select(
                next((s for s in overview.sessions if any(each.holds(s.path) for each in awaited)), self.selected)
            )
        self._end_listing()

    def _on_list_failed(self, error: str) -> None:
        self._workers.failed.emit(error)
        self._end_listing()

    def _end_listing(self) -> None:
        waiting, self._after_listing = self._after_listing, []
        for then in waiting:
            then()

    def _follow_selection(self) -> None:
        overview, selected = self.overview, self.selected
        siblings = overview.subagents.get(selected.parent_id or "", []) if selected else []
        fresh = next((each for each in chain(siblings, overview.sessions) if selected and each.id == selected.id), None)
        if fresh is None:
            self.select(overview.current or next(iter(overview.sessions), None))
        elif fresh != selected or overview.judged.get(fresh.id) != self._latest_judged():
            self.selected = fresh
            self.row_changed.emit()
            self.reload_view()

    def _latest_judged(self) -> tuple[str | None, int | None] | None:
        judged = (each for each in self.view.history if each.tier in (Tier.PANEL, Tier.SINGLE)) if self.view else ()
        return next(((each.grade, each.overall_score) for each in judged), None)

    def _on_previewed(self, view: SessionView | None) -> None:
        if view and self.view is None:
            self._on_viewed(view)

    def _on_read(self, view: SessionView) -> None:
        self._on_viewed(view)
        if view.row_is_behind:  # as when the syntax pass has not reached it yet
            sessions = self.sessions
            self._workers.run(
                lambda cancel: sessions.bring_up_to_date(view.summary.id, cancel),
                lambda has_changed: self.reload_list() if has_changed else None,
            )

    def _on_viewed(self, view: SessionView) -> None:
        self.view = view
        self._choose_result(view)

    def _choose_result(self, view: SessionView) -> None:
        chosen = (each for each in view.history if each.id == self._chosen_result)
        live = {DEFAULT_RUBRIC: view.analysis.rules, "classic": view.analysis.classic} if view.analysis else {}
        self.result = live.get(self._chosen_result or "") or next(chosen, view.opening_result)
        self.view_changed.emit()
        if view.analysis and not self.result_is_saved and self._checked != view.analysis.rules.coverage:
            self._checked, sessions = view.analysis.rules.coverage, self.sessions
            self._workers.run(
                lambda cancel: sessions.check_code(view.summary.id, cancel), self._on_code_checked, key="code check"
            )

    def _on_code_checked(self, checks: list[CodeCheck]) -> None:
        self._live_checks = checks
        self.code_checked.emit()
