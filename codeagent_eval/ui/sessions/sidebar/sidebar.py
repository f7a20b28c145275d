"""Assembles the sidebar."""

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.ui.sessions.sidebar.filter_bar import AttentionSwitch, FilterBar
from codeagent_eval.ui.sessions.sidebar.session_list import SessionList
from codeagent_eval.ui.shared.scan_status import activity_of
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.evaluations import Evaluations
from codeagent_eval.ui.state.navigator import Navigator, Tab
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, Callout, ElidedLabel, Frame, column, label, row, set_text
from codeagent_eval.ui.widgets.theme import XS, L, S, Theme


class Sidebar(Frame):
    """Shows the session list with its search field and filters, and the scan's progress and problems."""

    def __init__(
        self,
        session_state: SessionState,
        session_filter: SessionFilter,
        navigator: Navigator,
        evaluations: Evaluations,
        commands: CommandRegistry,
        theme: Theme,
    ) -> None:
        super().__init__("sidebar")
        self._session_state = session_state
        self._session_filter = session_filter
        self._theme = theme
        self._navigator = navigator
        self._is_syncing_selection = False
        self._opens_first_hit = False
        """It is set if the user pressed Enter before the search had ended."""
        self.setMinimumWidth(260)
        self.count = ElidedLabel(role="caption")
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.search = QLineEdit(placeholderText=tr("Search text, files, commits"))
        self.search.setAccessibleName(tr("Search the sessions"))
        self.search.setToolTip(tr("Finds all the words, also in what commands printed. Put a phrase in quotes."))
        self._search_icon = self.search.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.switch = AttentionSwitch(session_filter, commands)
        self.filters = FilterBar(session_state, session_filter, commands, theme)
        self.list = SessionList(session_filter, evaluations.running, theme)
        self.model = self.list.sessions
        self.no_match = label(role="muted", wrap=True)
        self.problems = Callout(theme, "triangle-alert", tr("Show"))
        heading = row(label(tr("Sessions"), "title"))
        heading.addWidget(self.count, 1)
        controls = (heading, self.search, self.switch, self.filters, self.problems, self.no_match)
        top = column(*controls, margins=(L, L, L, XS))
        self.sections = column(top, self.list, self._make_status(), spacing=0)
        self.setLayout(self.sections)
        self.no_match.hide()

        self.search.textChanged.connect(session_filter.set_text)
        self.search.installEventFilter(self)
        self.problems.action.clicked.connect(lambda: commands.run("problems"))
        self.stop.clicked.connect(lambda: commands.run("refresh" if session_state.scanner.is_paused else "stop"))
        self.list.selectionModel().currentChanged.connect(self._on_current)
        self.list.pressed.connect(self._show_match)
        session_filter.changed.connect(self._fill)
        session_filter.snippets_arrived.connect(self.list.repaint_rows)
        session_state.scanner.changed.connect(self._show_scan)
        session_state.selection_changed.connect(self._on_selection)
        evaluations.running_changed.connect(self.list.repaint_rows)
        theme.changed.connect(self._paint_icon)

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open_first_hit()
        else:
            return False
        self.list.setFocus()
        return True

    def _make_status(self) -> QWidget:
        self.activity = ElidedLabel(role="caption")
        self.stop = Button("", "link")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedHeight(3)
        line = row(margins=(L, S, S, S))
        line.addWidget(self.activity, 1)
        line.addWidget(self.stop)
        self._status = Frame("", column(self._progress, line, spacing=0))
        self._status.hide()
        return self._status

    def _paint_icon(self) -> None:
        self._search_icon.setIcon(self._theme.icon("search"))

    def _fill(self, by_user: bool) -> None:
        session_filter = self._session_filter
        listing = self._session_state.listing
        scroll_position = None if by_user else self.list.scroll_position()
        picked = {summary.id for summary in self.list.picked()} if self.list.has_several else None
        before = self.list.current_session()
        self.model.replace(session_filter.rows, listing.judged)
        self._mark_selection()
        if picked:
            self.list.pick(picked)
        self.list.restore_scroll_position(scroll_position)
        if by_user:  # A search is read from its first hit, wherever the open session is.
            self.list.follows_current = not session_filter.matched_text
        elif before and (after := self.list.current_session()) and after.ended_at != before.ended_at:
            self.list.follows_current = False  # A session that goes on moves to the top, and the list must not jump.
        self.list.keep_current_in_view()
        if self._opens_first_hit:
            self._open_first_hit()
        shown = len(session_filter.rows)
        total = len(listing.sessions)
        self.count.setText(f"{total:,}" if shown == total else tr("{n:,} of {total:,}", n=shown, total=total))
        set_text(self.no_match, None if shown else self._why_empty())

    def _why_empty(self) -> str:
        if self._session_filter.is_narrowed:
            return tr("No session matches.")
        if self._session_filter.query.needs_attention:
            return tr("Nothing needs attention. A session that goes wrong will show here.")
        return ""

    def _show_scan(self) -> None:
        scanner = self._session_state.scanner
        progress = scanner.progress
        self._status.setVisible(progress is not None or scanner.is_paused)
        self.stop.setText(tr("Resume") if scanner.is_paused else tr("Stop"))
        if progress:
            self.activity.setText(activity_of(scanner))
            self._progress.setRange(0, progress.total)
            self._progress.setValue(progress.done)
        else:
            self.activity.setText(tr("Reading is stopped"))
        unreadable = len(scanner.last.problems) if scanner.last else 0
        if scanner.error or not unreadable:
            self.problems.show_message(scanner.error or None)
        else:
            self.problems.show_message(trn("{n} source could not be read", "{n} sources could not be read", unreadable))
        self.problems.action.setVisible(not scanner.error)

    def _on_selection(self) -> None:
        self._mark_selection()
        self.list.follows_current = True
        self.list.keep_current_in_view()

    def _mark_selection(self) -> None:
        selected = self._session_state.selected
        self._is_syncing_selection = True
        self.list.make_current(self.model.position_of(selected.id) if selected else -1)
        self._is_syncing_selection = False

    def _on_current(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_syncing_selection:
            self._session_state.select(self.model.rows[index.row()])
            self._show_match()

    def _open_first_hit(self) -> None:
        self._opens_first_hit = self._session_filter.matched_text != self._session_filter.text
        if self._opens_first_hit:
            return
        if self.list.currentIndex().row() == 0:
            self._show_match()
        else:
            self.list.make_current(0)

    def _show_match(self) -> None:
        """Opens the selected session where the search found it: in its transcript, or else in its changes."""
        hits = self._session_filter.hits
        selected = self._session_state.selected
        if hits is None or selected is None or selected.transcript_lost:
            return
        if selected.id in hits.in_text:
            self._navigator.find_in_transcript(self._session_filter.matched_text)
        elif selected.id in hits.by_change:
            self._navigator.show(Tab.CHANGES, keeps_focus=True)
