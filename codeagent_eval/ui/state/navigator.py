"""Tracks which tab is showing, and the cited steps that the user is going through."""

from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.ui.state.session_state import SessionState

if TYPE_CHECKING:
    from codeagent_eval.trace.landmarks import Landmark
    from codeagent_eval.transcript.citations import Citation


class Tab(IntEnum):
    EVALUATION = 0
    TRANSCRIPT = 1
    TRACE = 2
    CHANGES = 3


class TraceTarget(NamedTuple):
    """Names a place in the selected session for the trace to show."""

    step_id: str | None
    step: int = 0
    """This is the step's number, for when its id is unknown or not unique."""
    call_id: str | None = None
    """An empty string stands for the step's message rather than one of its calls."""
    finding_id: str | None = None


class Navigator(QObject):
    """Moves between the selected session's tabs, and from one cited step to the next.

    Pages and commands call its methods, and the tabs follow its signals.
    """

    tab_changed = Signal()
    moved = Signal()
    """It is emitted when `stop` has changed."""
    trace_target_requested = Signal()
    find_requested = Signal()
    """It is emitted when `find_query` has been set."""
    changes_request_chosen = Signal()
    case_requested = Signal(int)
    """It carries the number of the request that the Lab is to make a test case of."""

    def __init__(self, session_state: SessionState) -> None:
        super().__init__()
        self._session_state = session_state
        self.tab = Tab.EVALUATION
        self.keeps_focus = False
        """It is set if the tab must leave the focus where it is, as when the user goes down a list of search hits."""
        self.stops: list[tuple[Citation, int]] = []
        """Each stop is a citation and a position among its steps."""
        self.position = 0
        self.return_tab = Tab.EVALUATION
        """This is the tab from which the user came to the transcript."""
        self.trace_target: TraceTarget | Landmark | None = None
        """This is the place for the trace to show. The Trace tab takes it once the trace has been read."""
        self.find_query: str | None = None
        """This is the query for the transcript to find. The Transcript tab takes it as soon as that tab exists."""
        self.changes_request: int | None = None
        """This is the number of the request that the Changes tab shows, or `None` for the whole session."""
        session_state.selection_changed.connect(self._on_selection)

    @property
    def stop(self) -> "tuple[Citation, int] | None":
        """Returns the current citation and the position among its steps, if one is being followed."""
        return self.stops[self.position] if self.stops else None

    @property
    def can_move(self) -> bool:
        return bool(self.stops) or any(not finding.dismissed for finding in self._session_state.findings)

    @property
    def followed(self) -> Finding | None:
        """Returns the current version of the finding that the transcript is open at."""
        cited = self.stop[0].finding if self.stop else None
        if cited is None:
            return None
        return next((finding for finding in self._session_state.present_findings if finding.id == cited.id), None)

    @property
    def finding_to_dismiss(self) -> Finding | None:
        """Returns the finding that Dismiss acts on: the followed one, or else the most severe."""
        offered = [self.followed] if self.stop else self._session_state.present_findings
        return next(
            (finding for finding in offered if finding and not finding.dismissed and finding.severity.rank), None
        )

    def show(self, tab: Tab, *, keeps_focus: bool = False) -> None:
        if tab is not self.tab:
            self.keeps_focus = keeps_focus
            self.return_tab = Tab.EVALUATION if self.tab is Tab.TRANSCRIPT else self.tab
            self.tab = tab
            if tab in (Tab.EVALUATION, Tab.CHANGES):
                self._clear_stops()
            self.tab_changed.emit()

    def show_in_trace(self, step: "str | TraceTarget | Landmark | None") -> None:
        """Opens the trace at a step of the selected session, or at the step's failed span if it has one."""
        self.trace_target = TraceTarget(step) if isinstance(step, str) else step
        self.show(Tab.TRACE)
        self.trace_target_requested.emit()

    def find_in_transcript(self, query: str) -> None:
        """Opens the selected session's transcript at the query's first match. Select the session before calling it."""
        self.find_query = query
        self._clear_stops()
        self.show(Tab.TRANSCRIPT, keeps_focus=True)
        self.find_requested.emit()

    def choose_changes(self, request: int | None) -> None:
        """Chooses whose changes the Changes tab shows: a request's by its number, or the whole session's."""
        if request != self.changes_request:
            self.changes_request = request
            self.changes_request_chosen.emit()

    def show_changes(self, request: int | None) -> None:
        self.choose_changes(request)
        self.show(Tab.CHANGES)

    def follow(self, citation: "Citation", position: int = 0) -> None:
        """Opens the transcript at one of the citation's steps."""
        self._go([(citation, index) for index in range(len(citation.steps))], position, Tab.TRANSCRIPT)

    def move(self, by: int) -> None:
        """Goes to the next or previous cited step. With at most one cited, it goes from finding to finding."""
        tab = Tab.TRACE if self.tab is Tab.TRACE else Tab.TRANSCRIPT
        if len(self.stops) > 1:
            self._go(self.stops, self.position + by, tab)
            return
        from codeagent_eval.transcript.citations import of_finding  # not at start-up

        findings = sorted(
            (finding for finding in self._session_state.findings if not finding.dismissed),
            key=lambda finding: finding.steps,
        )
        current = next((n for n, finding in enumerate(findings) if finding == self.followed), None)
        position = min(by, 0) if current is None else current + by
        self._go([(of_finding(finding), 0) for finding in findings], position, tab)

    def _on_selection(self) -> None:
        self.trace_target = None
        self.find_query = None
        self.changes_request = None
        self._clear_stops()

    def _clear_stops(self) -> None:
        if self.stops:
            self.stops = []
            self.position = 0
            self.moved.emit()

    def _go(self, stops: "list[tuple[Citation, int]]", position: int, tab: Tab) -> None:
        if stops:
            self.stops = stops
            self.position = position % len(stops)
            citation, index = stops[self.position]
            step_id = citation.step_ids[index] if len(citation.step_ids) == len(citation.steps) else None
            self.trace_target = (
                TraceTarget(step_id, citation.steps[index], finding_id=citation.finding.id)
                if citation.finding
                else None
            )
            self.show(tab)
            self.moved.emit()
            self.trace_target_requested.emit()
