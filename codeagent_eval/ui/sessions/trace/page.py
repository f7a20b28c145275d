"""Defines the Trace tab's page, and links its spans to the transcript."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget, QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.trace.landmarks import Feature
from codeagent_eval.trace.layout import Layout
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.transcript.citations import Citation, number_of
from codeagent_eval.ui.sessions.trace import wording
from codeagent_eval.ui.sessions.trace.details import Details
from codeagent_eval.ui.sessions.trace.finder import SpanFinder
from codeagent_eval.ui.sessions.trace.model import SpanModel
from codeagent_eval.ui.sessions.trace.overview import TraceOverview
from codeagent_eval.ui.sessions.trace.ruler import PanBar, Ruler
from codeagent_eval.ui.sessions.trace.scale import Scale
from codeagent_eval.ui.sessions.trace.view import WaterfallView
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.navigator import Navigator, Tab, TraceTarget
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Callout, Frame, column, row
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.theme import XL, XS, M, Theme
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.transcript.outline import Transcript

_BUTTONS = (("fold", "unfold"), ("zoom-out", "zoom-in", "fit"), ("by-step", "overview"))
_SPAN_MENU_COMMANDS = ("open", "zoom-to", "fit", "fold", "unfold")


class SpanCitation(Citation, frozen=True):
    """Cites one span, so that the transcript opens at that tool call and not at the start of its step."""

    call_id: str | None = None

    def row_in(self, transcript: "Transcript", step: int) -> int:
        rows = transcript.rows_of(step)
        for position in rows:
            call = transcript.item(position).call
            if (call and call.id) == self.call_id:
                return position
        return rows[0]


class TracePage(Frame):
    """Reads the selected session while the tab is visible, and shows its trace.

    The caller builds it with `make_parts`, and then calls `start`.
    """

    def __init__(
        self,
        session_state: SessionState,
        navigator: Navigator,
        commands: CommandRegistry,
        workers: Workers,
        theme: Theme,
    ) -> None:
        super().__init__("page")
        self._session_state = session_state
        self._navigator = navigator
        self._commands = commands
        self._workers = workers
        self._last_read_state: object = None
        self._is_reading = self._prefers_steps = False
        self.model = SpanModel()
        self.scale = Scale()
        self._theme = theme
        self.empty = EmptyState(theme)
        self.empty.show_message("loader-circle", tr("Reading the session…"), "")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self.setLayout(column(self._pages))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # holds the focus until there are rows to take it
        self.is_built = False

    def make_parts(self) -> Iterator[QWidget]:
        """Builds one part per turn of the event loop.

        Each goes straight into place, since moving a widget restyles it.
        """
        commands = self._commands
        theme = self._theme
        bar = row(spacing=M, margins=(XL, XS + 2, XL - XS, XS + 2))
        self.notice = Callout(theme)
        self.notice.setProperty("edge", True)
        columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        rows = QSplitter(Qt.Orientation.Vertical, columns, handleWidth=1, childrenCollapsible=False)
        layout = column(Frame("header", bar), self.notice, columns, spacing=0)
        layout.setStretchFactor(columns, 1)
        self._content = Frame("page", layout)
        self._pages.addWidget(self._content)
        yield self._content
        self.view = WaterfallView(self.model, self.scale, theme)
        self.ruler = Ruler(self.scale, theme)
        self.pan_bar = PanBar(self.scale)
        rows.addWidget(Frame("waterfall", column(self.ruler, self.view, self.pan_bar.holder, spacing=0)))
        yield rows
        self.finder = SpanFinder(self.model, self.view, commands, self._workers, theme)
        bar.addWidget(self.finder, 1)
        yield self.finder
        self.buttons = {name: commands.icon_button(f"trace-{name}") for group in _BUTTONS for name in group}
        for group in _BUTTONS:
            bar.addLayout(row(*(self.buttons[name] for name in group), spacing=2))
        yield self._content
        self.details = Details(commands, theme)
        rows.addWidget(self.details)
        rows.setSizes([7000, 3000])
        yield self.details
        self.overview = TraceOverview(self.scale, self._workers, theme)
        columns.addWidget(self.overview)
        columns.setSizes([7200, 2800])
        yield self.overview
        order = [self.finder.field, self.finder.previous, self.finder.next, *self.buttons.values(), self.view]
        for first, second in pairwise([*order, self.details.open, self.details.zoom, self.details.text]):
            QWidget.setTabOrder(first, second)
        self._content.resize(self.size())
        self._content.grab()  # lays it out and loads its fonts, so that showing the first trace need not
        yield self._content

    def start(self) -> None:
        session_state = self._session_state
        navigator = self._navigator
        self.is_built = True
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._show_menu)
        self.view.chosen_changed.connect(self._show_chosen)
        self.view.opened.connect(self.open_chosen)
        self.finder.field.textChanged.connect(self.details.highlight)
        self.overview.chosen.connect(self.view.reveal)
        session_state.selection_changed.connect(self._on_selection)
        for changed in (session_state.view_changed, session_state.list_changed, navigator.trace_target_requested):
            changed.connect(self._read_if_changed)
        self._on_selection()
        self._read_if_changed()

    def take_focus(self) -> None:
        (self.view if self.model.trace else self).setFocus()

    def open_chosen(self) -> None:
        """Opens the selected span in the transcript, switching to a sub-agent's own session if it has one."""
        trace = self.model.shown
        chosen = self.view.chosen
        span_row = trace.rows[chosen]
        detail = trace.details[chosen]
        step = span_row.step
        step_ids = []
        if detail.span.session_id != trace.session_id:
            self._session_state.select(self._descendants().get(detail.span.session_id, self._session_state.selected))
        elif step:
            step_ids = [trace.step_ids[step - 1]]
        if step:
            title = wording.name_of(span_row)
            subject = one_line(span_row.subject)
            self._navigator.follow(SpanCitation(title, subject, [step], step_ids=step_ids, call_id=detail.call_id))
        else:
            self._navigator.show(Tab.TRANSCRIPT)

    def toggle_layout(self) -> None:
        self._prefers_steps = not self._prefers_steps
        self.scale.lay_out(self._layout_of(self.model.shown))
        self._show_notice_and_overview(self.model.shown)

    def toggle_overview(self) -> None:
        self.overview.setVisible(self.overview.isHidden())
        self._show_toggles()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._read_if_changed()

    def event(self, event: QEvent) -> bool:
        """Takes over the Find shortcut, which searches the session list everywhere else."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.matches(QKeySequence.StandardKey.Find)
            and self.model.trace
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.model.trace and self.finder.field.text():
            self.finder.field.clear()
        elif event.key() == Qt.Key.Key_Escape:
            self._navigator.show(Tab.EVALUATION)
        elif event.key() == Qt.Key.Key_Slash or event.matches(QKeySequence.StandardKey.Find):
            self._commands.run("trace-find")
        elif event.matches(QKeySequence.StandardKey.Copy) and self.model.trace:
            self._copy()
        else:
            super().keyPressEvent(event)

    def _on_selection(self) -> None:
        self._workers.cancel("trace")
        self._last_read_state = None
        self._is_reading = False
        self._show_placeholder("loader-circle", tr("Reading the session…") if self._session_state.selected else "", "")

    def _descendants(self) -> dict[str, Summary]:
        """Returns the sessions of the selected session's sub-agents, at any depth, by id."""
        selected = self._session_state.selected
        children = self._session_state.listing.subagents
        found: dict[str, Summary] = {}
        waiting = [selected.id] if selected else []
        while waiting:
            new = {child.id: child for child in children.get(waiting.pop(), ()) if child.id not in found}
            found |= new
            waiting += new
        return found

    def _read_if_changed(self) -> None:
        """Reads the trace if the session has changed since the last read. Only one read runs at a time."""
        view = self._session_state.view
        sessions = self._session_state.sessions
        if view is None or self._is_reading or not (self.is_built and self.isVisible()):
            return
        summary = view.summary
        members = list(self._descendants().values())
        findings = [finding for finding in self._session_state.present_findings if not finding.dismissed]
        state = (
            [(s.id, s.updated_at, s.tool_calls, s.tokens, s.cost_usd) for s in (summary, *members)],
            view.analysis.rules.coverage if view.analysis else None,
            [(finding.id, finding.steps, finding.severity) for finding in findings],
        )
        if state == self._last_read_state:
            self._show_target()
            return
        family: dict[str, list[str]] = {}
        for member in members:
            family.setdefault(member.parent_id or "", []).append(member.id)
        self._last_read_state = state
        self._is_reading = True
        self._workers.run(
            lambda cancel: sessions.read_waterfall(summary.id, family, findings, cancel),
            self._on_read,
            self._on_failed,
            key="trace",
        )

    def _on_read(self, trace: Waterfall) -> None:
        self._is_reading = False
        if len(trace) > 1:
            had_focus = self.hasFocus()
            self.scale.lay_out(self._layout_of(trace), keep_place=self.model.trace is not None)
            self._pages.setCurrentWidget(self._content)
            self.view.show_trace(trace)
            self._show_notice_and_overview(trace)
            self.finder.search()
            if had_focus:
                self.view.setFocus()
        else:
            self._show_placeholder("chart-no-axes-gantt", tr("Nothing to trace"), tr("This session has no messages."))
        self._read_if_changed()

    def _on_failed(self, error: str) -> None:
        self._is_reading = False
        self._show_placeholder("triangle-alert", tr("The trace cannot be shown"), error)

    def _show_placeholder(self, icon: str, title: str, text: str) -> None:
        if self._content.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()
        self.empty.show_message(icon, title, text)
        self._pages.setCurrentWidget(self.empty)
        self.view.show_trace(None)
        self.finder.search()

    def _layout_of(self, trace: Waterfall) -> Layout:
        return trace.by_step if self._prefers_steps or not trace.by_time else trace.by_time

    def _show_notice_and_overview(self, trace: Waterfall) -> None:
        notes = trace.warnings[:2]
        if not trace.by_time:
            some = tr("Only some of this session's steps have times, so it is laid out by step.")
            notes = [some if trace.has_some_times else tr("This log has no times, so it is laid out by step."), *notes]
        self.notice.show_message("\n".join(notes))
        self.overview.show_trace(trace)
        self.overview.mark(self.view.chosen)
        self._show_toggles()

    def _show_toggles(self) -> None:
        for name, is_on in (("by-step", self.scale.layout.clock is None), ("overview", not self.overview.isHidden())):
            self.buttons[name].set_current("accent_text" if is_on else None)

    def _show_chosen(self) -> None:
        self.details.show_span(self.model.shown, self.view.chosen)
        self.overview.mark(self.view.chosen)

    def _show_target(self) -> None:
        """Selects the span that the navigator has asked for, if there is one."""
        target = self._navigator.trace_target
        trace = self.model.trace
        if not (target and trace):
            return
        self._navigator.trace_target = None
        if not isinstance(target, TraceTarget):
            self.view.reveal(trace.landmarks.get(target, 0))
            if target.feature is Feature.MOST_EXPENSIVE and not trace.landmarks.get(target):
                self._workers.failed.emit(tr("This log has no cost for each step, so the whole session is shown."))
            return
        step = number_of(trace.step_ids, target.step_id, target.step) if target.step_id else target.step
        if step:
            self.view.reveal(trace.span_at(step, target.call_id, target.finding_id))
        else:
            self._workers.failed.emit(tr("That step is no longer in the session."))

    def _show_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self._commands.actions[f"trace-{name}"] for name in _SPAN_MENU_COMMANDS])
        menu.addSeparator()
        menu.addAction(tr("Copy the details"), self._copy)
        menu.popup(self.view.viewport().mapToGlobal(point))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(f"{self.details.title.text()}\n{self.details.text.toPlainText()}")
