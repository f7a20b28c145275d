"""Defines the Two sessions tab of the Compare page."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.views.diffing import ACTIVITY, SessionDiff
from codeagent_eval.ui.compare.differences import DifferenceTable, FindingsSideBySide, SessionSlot
from codeagent_eval.ui.compare.radar import OverlaidRadar, Swatch
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Frame, IconButton, card, column, label, row
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.pane import page_pane, side_by_side
from codeagent_eval.ui.widgets.theme import L, M, S, Theme
from codeagent_eval.ui.widgets.workers import Workers

AskForSession = Callable[[str, set[str], Callable[[Summary], object]], None]
"""Such a function takes the question, the session ids to leave out, and a callback for the chosen session."""


class SessionsView(QWidget):
    """Compares two sessions by their scores, findings, time and cost. No model is called."""

    opened = Signal(object, object)
    """This carries a session to open, and the finding to show in it, if any."""
    changed = Signal()

    def __init__(self, session_state: SessionState, workers: Workers, theme: Theme, ask: AskForSession) -> None:
        super().__init__()
        self._session_state = session_state
        self._workers = workers
        self._ask = ask
        self.pair: list[Summary | None] = [None, None]
        self.diff: SessionDiff | None = None
        self.slots = [SessionSlot(theme, 0, tr("First")), SessionSlot(theme, 1, tr("Second"))]
        self.swap_button = IconButton(theme, "arrow-left-right", tr("Swap the sessions"))
        self.notice = Placeholder(theme)
        self.radar = OverlaidRadar(theme)
        self.scores = DifferenceTable(tr("Scores by the rules"))
        self.spend = DifferenceTable(tr("Time and cost"))
        self.activity = DifferenceTable(tr("Turns and tools"))
        self.findings = FindingsSideBySide(theme)
        self._lay_out(theme)
        for side, slot in enumerate(self.slots):
            slot.choose.clicked.connect(lambda _=False, side=side: self.choose(side))
            slot.open.clicked.connect(lambda _=False, side=side: self.opened.emit(self.pair[side], None))
        self.swap_button.clicked.connect(self.swap)
        self.notice.action.clicked.connect(self._take_next_step)
        self.findings.chosen.connect(lambda side, finding: self.opened.emit(self.pair[side], finding))
        session_state.list_changed.connect(self._follow_list)
        self.entry: QWidget = self.slots[1].choose

    @property
    def can_swap(self) -> bool:
        return self.isVisible() and any(self.pair)

    def start_from(self, summary: Summary) -> None:
        """Makes a session the first of the pair, and asks for the second."""
        self._put(0, summary)
        self.choose(1)

    def choose(self, side: int) -> None:
        question = tr("Search for the second session") if side else tr("Search for the first session")
        other = self.pair[1 - side]
        self._ask(question, {other.id} if other else set(), lambda summary: self._put(side, summary))

    def swap(self) -> None:
        self._set(self.pair[::-1])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._set(self._as_listed(), quietly=True)  # a finding may have been dismissed meanwhile

    def _lay_out(self, theme: Theme) -> None:
        slots = row(spacing=S)
        for widget, stretch in ((self.slots[0], 1), (self.swap_button, 0), (self.slots[1], 1)):
            slots.addWidget(widget, stretch)
        legend = [Swatch(theme, 0), label(tr("First"), "caption"), Swatch(theme, 1), label(tr("Second"), "caption")]
        chart = column(row(None, *legend, None))
        chart.insertWidget(0, self.radar, 1)
        scores = side_by_side(card(chart, margins=M), self.scores)
        metrics = side_by_side(self.spend, self.activity)
        self._content = Frame("", column(scores, self.findings, metrics, spacing=M))
        self.scroller = page_pane(column(slots, self.notice, self._content, spacing=L), tr("Two sessions"))
        self.setLayout(column(self.scroller))

    def _take_next_step(self) -> None:
        if None in self.pair:
            self.choose(self.pair.index(None))
        else:
            self._set(self.pair)

    def _put(self, side: int, summary: Summary) -> None:
        pair = [None if session and session.id == summary.id else session for session in self.pair]
        pair[side] = summary
        self._set(pair)

    def _as_listed(self) -> list[Summary | None]:
        """Returns the pair as the list has it now. If neither is left, it starts from the selected session."""
        listing = self._session_state.listing
        known = {session.id: session for group in (*listing.subagents.values(), listing.sessions) for session in group}
        pair = [known.get(session.id) if session else None for session in self.pair]
        return pair if any(pair) else [self._session_state.selected, None]

    def _follow_list(self) -> None:
        if self.isVisible() and ((pair := self._as_listed()) != self.pair or None in pair):
            self._set(pair, quietly=True)

    def _set(self, pair: list[Summary | None], *, quietly: bool = False) -> None:
        """Compares a pair. With `quietly`, the result stays on screen while the same two sessions are read again."""
        is_same = [session and session.id for session in pair] == [session and session.id for session in self.pair]
        self.pair = pair
        first, second = pair
        self._workers.cancel("diff")
        if not (quietly and is_same and self.diff):
            self._show_waiting()
        if first and second:
            sessions = self._session_state.sessions
            self._workers.run(
                lambda cancel: sessions.diff(first, second, cancel), self._show, self._show_error, key="diff"
            )
        self.swap_button.setEnabled(any(pair))
        self.changed.emit()

    def _show_waiting(self) -> None:
        for slot, summary in zip(self.slots, self.pair, strict=True):
            slot.show_session(summary)
        if all(self.pair):
            self._show_placeholder("loader-circle", tr("Reading both sessions…"), "")
        elif len(self._session_state.listing.sessions) < 2:
            text = tr("Add your agents' logs with File › Open, or try the demo from the same menu.")
            self._show_placeholder("columns-2", tr("Comparing needs two sessions"), text)
        else:
            text = tr("See how their grades, findings, time and cost differ. No model is asked.")
            self._show_placeholder("columns-2", tr("Compare two sessions side by side"), text, tr("Choose a session…"))

    def _show_error(self, error: str) -> None:
        self._show_placeholder("circle-alert", tr("These sessions cannot be compared"), error, tr("Try again"), "red")

    def _show_placeholder(self, icon: str, title: str, text: str, action: str = "", tone: str = "faint") -> None:
        self.diff = None
        if self.notice.action.hasFocus() and not action:
            self.entry.setFocus()
        self._content.hide()
        self.notice.show_message(icon, title, text, action, tone)

    def _show(self, found: SessionDiff) -> None:
        if found == self.diff:
            return
        self.diff = found
        for slot, summary in zip(self.slots, (found.first, found.second), strict=True):
            slot.show_session(summary)
        self.radar.show_differences(found.dimensions)
        self.scores.show_differences([found.overall, *found.dimensions])
        self.spend.show_differences([metric for metric in found.metrics if metric.id not in ACTIVITY])
        self.activity.show_differences([metric for metric in found.metrics if metric.id in ACTIVITY])
        self.findings.show_diff(found)
        self.notice.hide()
        self._content.show()
