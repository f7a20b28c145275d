"""Which tab is showing, and the cited steps that the user is going through."""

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


class TraceTarget(NamedTuple):
    """A place in the selected session for the trace to show."""

    step_id: str | None
    step: int = 0
    """Its number, where the id is unknown or not unique."""
    call_id: str | None = None
    """Empty for the step's message rather than one of its calls."""
    finding_id: str | None = None


class Navigator(QObject):
    tab_changed = Signal()
    moved = Signal()
    """`stop` has changed."""
    spot_wanted = Signal()

    def __init__(self, session_state: SessionState) -> None:
        super().__init__()
        self._session_state = session_state
        self.tab = Tab.EVALUATION
        self.stops: list[tuple[Citation, int]] = []
        """Each is a citation, and a position among its steps."""
        self.position = 0
        self.way_back = Tab.EVALUATION
        """Where the user came to the transcript from."""
        self.spot: TraceTarget | Landmark | None = None
        """Waits here until the trace has been read, and takes it."""
        session_state.selection_changed.connect(self._on_selection)

    @property
    def stop(self) -> "tuple[Citation, int] | None":
        return self.stops[self.position] if self.stops else None

    @property
    def can_move(self) -> bool:
        return bool(self.stops) or any(not each.dismissed for each in self._session_state.findings)

    @property
    def followed(self) -> Finding | None:
        """The finding that the transcript is open at, as it stands now."""
        cited = self.stop[0].finding if self.stop else None
        return next((each for each in self._session_state.present_findings if cited and each.id == cited.id), None)

    @property
    def finding_in_hand(self) -> Finding | None:
        """The one to dismiss: that which is followed, or else the gravest."""
        offered = [self.followed] if self.stop else self._session_state.present_findings
        return next((each for each in offered if each and not each.dismissed and each.severity.rank), None)

    def show(self, tab: Tab) -> None:
        if tab is not self.tab:
            self.way_back = Tab.TRACE if self.tab is Tab.TRACE else Tab.EVALUATION
            self.tab = tab
            if tab is Tab.EVALUATION:
                self._leave_trail()
            self.tab_changed.emit()

    def show_in_trace(self, step: "str | TraceTarget | Landmark | None") -> None:
        """Opens the trace at a step of the selected session, by its id. Where the step has a failed span, at that."""
        self.spot = TraceTarget(step) if isinstance(step, str) else step
        self.show(Tab.TRACE)
        self.spot_wanted.emit()

    def follow(self, citation: "Citation", position: int = 0) -> None:
        self._go([(citation, each) for each in range(len(citation.steps))], position, Tab.TRANSCRIPT)

    def move(self, by: int) -> None:
        """To the next or previous cited step. With no more in hand, through the findings in the session's order."""
        tab = Tab.TRACE if self.tab is Tab.TRACE else Tab.TRANSCRIPT
        if len(self.stops) > 1:
            self._go(self.stops, self.position + by, tab)
            return
        from codeagent_eval.transcript.citations import of_finding  # not at start-up

        findings = sorted(
            (each for each in self._session_state.findings if not each.dismissed), key=lambda each: each.steps
        )
        here = next((n for n, each in enumerate(findings) if each == self.followed), None)
        self._go([(of_finding(each), 0) for each in findings], min(by, 0) if here is None else here + by, tab)

    def _on_selection(self) -> None:
        self.spot = None
        self._leave_trail()

    def _leave_trail(self) -> None:
        if self.stops:
            self.stops, self.position = [], 0
            self.moved.emit()

    def _go(self, stops: "list[tuple[Citation, int]]", position: int, tab: Tab) -> None:
        if stops:
            self.stops, self.position = stops, position % len(stops)
            citation, at = stops[self.position]
            step_id = citation.step_ids[at] if len(citation.step_ids) == len(citation.steps) else None
            self.spot = (
                TraceTarget(step_id, citation.steps[at], finding_id=citation.finding.id) if citation.finding else None
            )
            self.show(tab)
            self.moved.emit()
            self.spot_wanted.emit()
