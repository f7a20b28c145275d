"""Assembles the evaluation panel and its tabs."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QStackedWidget, QWidget
from shiboken6 import isValid

from codeagent_eval.core.model.evaluation import Evaluation, SubMetric, Tier
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript import citations
from codeagent_eval.ui.sessions.panel.details import CodeCheckRow, DetailsCard, EventsRow, SuggestionsCard
from codeagent_eval.ui.sessions.panel.grade_card import GradeCard
from codeagent_eval.ui.sessions.panel.header import PanelHeader
from codeagent_eval.ui.sessions.panel.history import HistoryCard
from codeagent_eval.ui.sessions.panel.request_list import PAGE_SIZE, repeats_a_verdict
from codeagent_eval.ui.sessions.panel.reviewers import Reviewers
from codeagent_eval.ui.sessions.panel.scores import Scores
from codeagent_eval.ui.sessions.panel.subagents import SubagentsRow
from codeagent_eval.ui.sessions.triage import Triage
from codeagent_eval.ui.shared.finding_rows import FindingsCard
from codeagent_eval.ui.shared.stat_cards import StatCards
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.evaluations import Evaluations, RunningEvaluation
from codeagent_eval.ui.state.navigator import Navigator, Tab
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Callout, Frame, column, label, row
from codeagent_eval.ui.widgets.building import STEP_DELAY_MS, build_in_steps
from codeagent_eval.ui.widgets.tab_order import order_tabs
from codeagent_eval.ui.widgets.theme import XL, L, M, Theme
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.changes.page import ChangesPage
    from codeagent_eval.ui.sessions.trace.page import TracePage
    from codeagent_eval.ui.sessions.transcript.page import TranscriptPage

MAX_WIDTH = 1200
_ROOM_FOR_ANSWERS = 140
_SLOW_LOAD_MS = 200
_FRAME_MS = 16
_LAYOUT_DEPTH = 5


class EvaluationPanel(Frame):
    """Shows the selected session, and keeps each section up to date with the session state.

    The Transcript, Trace and Changes tabs are loaded when they are first opened.
    """

    shown = Signal()
    """This is emitted once the selected session's grade is visible."""

    def __init__(
        self,
        session_state: SessionState,
        evaluations: Evaluations,
        navigator: Navigator,
        triage: Triage,
        commands: CommandRegistry,
        workers: Workers,
        theme: Theme,
    ) -> None:
        super().__init__("page")
        self._session_state = session_state
        self._evaluations = evaluations
        self._commands = commands
        self._navigator = navigator
        self._triage = triage
        self._workers = workers
        self._theme = theme
        self.transcript: TranscriptPage | None = None
        self.trace: TracePage | None = None
        self.changes: ChangesPage | None = None
        self._focus_before: QWidget | None = None
        self.is_built = self._is_new_selection = False

        self._placeholder = label(tr("Looking for your sessions…"), "muted")
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._placeholder)
        self._tabs = QStackedWidget()
        self._tabs.addWidget(self._pages)
        self._layout = column(self._tabs, spacing=0)
        self.setLayout(self._layout)
        # The last session stays for a moment, so that a quick load does not flicker.
        self._slow_load = QTimer(self, singleShot=True, interval=_SLOW_LOAD_MS)
        self._slow_load.timeout.connect(self._show_loading)
        self._reveal_soon = QTimer(self, singleShot=True, interval=STEP_DELAY_MS)
        self._reveal_soon.timeout.connect(self._reveal)
        self._details_soon = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._details_soon.timeout.connect(self._show_details)

    @property
    def is_settled(self) -> bool:
        """Returns whether the panel is built and has no update pending."""
        is_building = not self.is_built or (self.trace is not None and not self.trace.is_built)
        return not (is_building or self._reveal_soon.isActive() or self._details_soon.isActive())

    def build(self, then: Callable[[], None]) -> None:
        """Builds the sections over several turns of the event loop, and then calls `then`."""

        def finish() -> None:
            self._connect()
            then()

        build_in_steps(self, self._make_sections(), finish)

    def _make_sections(self) -> Iterator[QWidget]:
        session_state = self._session_state
        commands = self._commands
        theme = self._theme
        self.header = PanelHeader(self._navigator, commands, theme, MAX_WIDTH)
        self._layout.insertWidget(0, self.header)
        self.header.hide()
        yield self.header
        sections = column(spacing=M, margins=(XL, L, XL, XL))
        content = Frame("page", sections)
        content.setMaximumWidth(MAX_WIDTH)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setWidget(Frame("page", row(content)))
        self._pages.addWidget(self.scroller)

        def add(section: QWidget) -> QWidget:
            sections.addWidget(section)
            return section

        self.notice = Callout(theme, "triangle-alert")
        yield add(self.notice)
        self.verdict = GradeCard(session_state, commands, theme)
        yield add(self.verdict)
        for _ in range(PAGE_SIZE):
            yield self.verdict.requests.add_row()
        self.stats = StatCards(theme)
        yield add(self.stats)
        self.reviewers = Reviewers(theme)
        yield add(self.reviewers)
        self.findings = FindingsCard(theme)
        yield add(self.findings)
        self.scores = Scores(theme)
        self.dimensions = self.scores.dimensions
        yield add(self.scores)
        self.suggestions = SuggestionsCard()
        yield add(self.suggestions)
        self.events = EventsRow(theme)
        self.subagents = SubagentsRow(session_state, theme)
        self.code_check = CodeCheckRow(theme)
        self.details = DetailsCard(self.events, self.subagents, self.code_check)
        yield add(self.details)
        self.history = HistoryCard(session_state, commands, self._workers, theme)
        yield add(self.history)
        sections.addStretch(1)
        order_tabs(self.verdict)

    def _connect(self) -> None:
        self.is_built = True
        self._session_state.selection_changed.connect(self._on_selection)
        self._session_state.view_changed.connect(self._show_view)
        self._session_state.code_checked.connect(self._show_code_check)
        self._evaluations.changed.connect(self._show_run)
        self._evaluations.finished.connect(self._show_why_unjudged)
        self.scores.radar.axis_clicked.connect(self._open_dimension)
        self.verdict.all_findings.clicked.connect(self._scroll_to_findings)
        self.verdict.requests.corrected.connect(self._triage.correct_request)
        self.verdict.requests.case_chosen.connect(self._navigator.case_requested)
        self.verdict.requests.changes_chosen.connect(self._navigator.show_changes)
        self.verdict.requests.row_focused.connect(self._scroll_to)
        for section in (self.verdict.requests, self.findings.list, self.dimensions):
            section.chosen.connect(self._follow)
        self.reviewers.cited.connect(lambda name, remark: self._navigator.follow(citations.of_remark(name, remark)))
        for card in (self.code_check, self.events):
            card.cited.connect(self._follow_steps)
        self.findings.list.toggled.connect(self._triage.toggle_dismissal)
        self._session_state.row_changed.connect(self._show_header)
        self._navigator.tab_changed.connect(self._show_tab)
        self._navigator.trace_target_requested.connect(self._focus_trace)
        self._on_selection()
        self._show_view()
        self._show_tab()

    def _show_tab(self) -> None:
        """Switches to the navigator's tab, and loads it first if it has not been opened yet."""
        tab = self._navigator.tab
        pages: dict[Tab, TranscriptPage | TracePage | ChangesPage | None] = {
            Tab.TRANSCRIPT: self.transcript,
            Tab.TRACE: self.trace,
            Tab.CHANGES: self.changes,
        }
        if tab is Tab.EVALUATION:
            self._show_evaluation_tab()
        elif page := pages[tab]:
            self._show_tab_page(page)
        elif tab is Tab.TRACE:
            self._workers.load(["ui.sessions.trace.page"], self._add_trace, key="tab")
        elif tab is Tab.CHANGES:
            self._workers.load(["ui.sessions.changes.page"], self._add_changes, key="tab")
        else:
            self._workers.load(["ui.sessions.transcript.page"], self._add_transcript, key="tab")

    def _show_evaluation_tab(self) -> None:
        """Shows the evaluation. If the tab that is left had the focus, it returns to where it was before."""
        had_focus = self._tabs.isAncestorOf(self.window().focusWidget() or self)
        self._tabs.setCurrentWidget(self._pages)
        if not had_focus:
            return
        before = self._focus_before
        if before and isValid(before) and before.isVisible():
            before.setFocus()
        else:
            self.header.toolbar.tabs.setFocus()

    def _show_tab_page(self, page: "TranscriptPage | TracePage | ChangesPage") -> None:
        """Shows one of the other tabs, which takes the focus unless the user is moving along tabs or search hits."""
        focused = self.window().focusWidget()
        if self._tabs.currentWidget() is self._pages:
            self._focus_before = focused
        self._tabs.setCurrentWidget(page)
        follows_citation = self._navigator.stop and page is self.transcript
        if follows_citation or not (focused is self.header.toolbar.tabs or self._navigator.keeps_focus):
            page.take_focus()

    def _focus_trace(self) -> None:
        if self.trace and self._navigator.tab is Tab.TRACE:
            self.trace.take_focus()

    def _add_trace(self) -> None:
        from codeagent_eval.ui.sessions.trace.page import TracePage

        self.trace = TracePage(self._session_state, self._navigator, self._commands, self._workers, self._theme)
        self._tabs.addWidget(self.trace)
        build_in_steps(self.trace, self.trace.make_parts(), self.trace.start)
        self._show_tab()

    def _add_transcript(self) -> None:
        from codeagent_eval.ui.sessions.transcript.page import TranscriptPage

        self.transcript = TranscriptPage(
            self._session_state, self._navigator, self._commands, self._workers, self._theme, MAX_WIDTH
        )
        self.transcript.citation_bar.toggled.connect(self._triage.toggle_dismissal)
        self._tabs.addWidget(self.transcript)
        self._show_tab()

    def _add_changes(self) -> None:
        from codeagent_eval.ui.sessions.changes.page import ChangesPage

        self.changes = ChangesPage(
            self._session_state, self._navigator, self._commands, self._workers, self._theme, MAX_WIDTH
        )
        self._tabs.addWidget(self.changes)
        self._show_tab()

    def _follow(self, chosen: Finding | SubMetric | RequestVerdict) -> None:
        if isinstance(chosen, Finding):
            self._navigator.follow(citations.of_finding(chosen))
        elif result := self._session_state.result:
            if isinstance(chosen, RequestVerdict):
                self._navigator.follow(citations.of_request(chosen, result))
            else:
                self._navigator.follow(citations.of_sub_metric(chosen, result))

    def _follow_steps(self, title: str, detail: str, steps: list[int]) -> None:
        if result := self._session_state.result:
            self._navigator.follow(citations.of_steps(title, detail, steps, result))

    def _scroll_to(self, widget: QWidget) -> None:
        """Scrolls the widget into view, once it has been laid out."""
        QTimer.singleShot(0, self, lambda: self.scroller.ensureWidgetVisible(widget, 0, XL))

    def _scroll_to_findings(self) -> None:
        if not self.findings.shown_count:
            self.findings.show_more()
        self.scroller.verticalScrollBar().setValue(self.findings.y() - L)
        if self.verdict.all_findings.hasFocus():
            self.findings.list.rows[0].setFocus()

    def _show_header(self) -> None:
        if selected := self._session_state.selected:
            self.header.show_session(selected)

    def _on_selection(self) -> None:
        selected = self._session_state.selected
        self.header.setVisible(selected is not None)
        self._is_new_selection = True
        self._reveal_soon.stop()
        if selected is None:
            self._show_loading()
            return
        self.findings.start_over()
        self.verdict.requests.start_over()
        self.header.show_session(selected)
        self.header.show_run(self._evaluations.selected_run)
        self._slow_load.start()

    def _show_loading(self) -> None:
        is_selected = self._session_state.selected is not None
        self._placeholder.setText(tr("Reading the session…") if is_selected else tr("Looking for your sessions…"))
        self._pages.setCurrentWidget(self._placeholder)

    def _show_view(self) -> None:
        view = self._session_state.view
        result = self._session_state.result
        if view is None:
            return
        self._slow_load.stop()
        if self.history.is_in_use and not self._is_new_selection:
            self._keep_in_place(self.history)
        analysis = view.analysis
        scored = result if result and result.grade else None
        self._show_header()
        self.notice.show_message("\n".join(analysis.warnings) if analysis else view.problem)
        self.stats.show_session(view.summary, analysis.metrics if analysis else None)
        self.verdict.refresh()
        findings = _cap_first(scored) if scored else []
        self.findings.show_findings(findings, self._session_state.can_overrule, self._adds_little)
        if self._is_new_selection and self.scroller.isVisible():
            self._details_soon.start()
        else:
            self._show_details()
        self._show_run()
        if self._pages.currentWidget() is self.scroller:
            self._reveal()
        else:  # showing the sections lays them all out, which is a turn's work by itself
            self._reveal_soon.start()

    def _adds_little(self, finding: Finding) -> bool:
        """Tells whether the finding is only a note, or says what the rows of requests above it already say."""
        return finding.severity is Severity.INFO or (bool(self._session_state.requests) and repeats_a_verdict(finding))

    def _show_details(self) -> None:
        """Shows the sections below the findings.

        After a change of session they wait a frame, so that the top shows sooner.
        """
        view = self._session_state.view
        result = self._session_state.result
        if view is None:
            return
        analysis = view.analysis
        scored = result if result and result.grade else None
        is_trivial = self._session_state.shows_trivial_chat
        self.scores.show_result(None if is_trivial else scored, self._session_state.previous_result)
        # The rules' suggestions are those of their findings.
        self.suggestions.show_result(None if scored and scored.findings and scored.tier is Tier.RULES else scored)
        self.events.show_events(analysis.events if analysis else None)
        self.subagents.refresh()
        self.history.refresh()
        self._show_code_check()

    def _reveal(self) -> None:
        self._pages.setCurrentWidget(self.scroller)
        if self._is_new_selection:
            self._is_new_selection = False
            self.scroller.verticalScrollBar().setValue(0)
        self.shown.emit()

    def _keep_in_place(self, section: QWidget) -> None:
        """Scrolls as the sections above it change height, so that the section stays under the pointer."""
        bar = self.scroller.verticalScrollBar()
        offset = section.y() - bar.value()

        def restore() -> None:
            for _ in range(_LAYOUT_DEPTH):  # each pass settles one more level of nested layouts
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            bar.setValue(section.y() - offset)

        QTimer.singleShot(0, self, restore)

    def _show_code_check(self) -> None:
        result = self._session_state.result
        checks = self._session_state.code_checks if result and result.grade else None
        self.code_check.show_checks(checks or [])
        self.details.hide_if_empty()

    def _show_run(self) -> None:
        run = self._evaluations.selected_run
        was_waiting = self.reviewers.is_live
        self.header.show_run(run)
        self.reviewers.show_state(run, self._session_state.result)
        if self.reviewers.is_live and not was_waiting:
            QTimer.singleShot(0, self, lambda: self.scroller.ensureWidgetVisible(self.reviewers, 0, _ROOM_FOR_ANSWERS))

    def _show_why_unjudged(self, run: RunningEvaluation, result: Evaluation) -> None:
        """Scrolls from the reviewers back to the top, where the card says why the panel gave no result."""
        selected = self._session_state.selected
        if result.tier is not Tier.PANEL and selected and selected.id == run.summary.id:
            self.scroller.verticalScrollBar().setValue(0)

    def _open_dimension(self, dimension: str) -> None:
        opened = self.dimensions.cards[dimension]
        opened.button.setChecked(True)
        self._scroll_to(opened)


def _cap_first(result: Evaluation) -> list[Finding]:
    """Returns the result's findings, led by the one that caps its grade."""
    findings = result.counted_findings
    capping = [finding for finding in findings if finding.kind == result.capped_by and not finding.dismissed]
    first = max(capping, key=lambda finding: bool(finding.params.get("final")), default=None)
    return sorted(findings, key=lambda finding: finding is not first)
