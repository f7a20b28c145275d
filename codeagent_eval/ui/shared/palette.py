"""Defines the Cmd/Ctrl+K palette: one search over every command and session.

It also finds the sessions that changed a file, or whose work is in a commit.
"""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QObject, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import clip_middle, file_name, one_line
from codeagent_eval.core.text.formatting import short_time
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import change_search
from codeagent_eval.ui.shared import command_matching
from codeagent_eval.ui.state.commands import Command, CommandRegistry
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Frame, Icon, column, label, row, rule
from codeagent_eval.ui.widgets.gauges import paint_grade
from codeagent_eval.ui.widgets.rows import paint_row_background, paint_text
from codeagent_eval.ui.widgets.table import ROOT, Index
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S, Theme, font
from codeagent_eval.ui.widgets.workers import Workers

_WIDTH = 600
_ROW_HEIGHT = 36
_ROWS_SHOWN = 10
_MATCHES_KEPT = 100
_SEARCHED_AT_ONCE = 2000
_SHORTEST_PATH = 3
_SEARCH_KEY = "palette"
_MOVES = {Qt.Key.Key_Down: 1, Qt.Key.Key_Tab: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Backtab: -1}
Choice = Command | Summary


def _words_of(summary: Summary) -> str:
    """A session is found by its project's name, and also by that of its own worktree or subfolder."""
    folder = file_name(summary.project or "")
    return f"{summary.display_title} {summary.project_name} {'' if folder == summary.project_name else folder}".rstrip()


def _words_with_agent(summary: Summary) -> str:
    return f"{_words_of(summary)} {summary.agent}"


def _matching(query: str, sessions: list[Summary], words_of: Callable[[Summary], str]) -> list[Summary]:
    terms = SearchTerms(query)
    found = (summary for summary in sessions if not terms or terms.matches(words_of(summary)))
    return list(islice(found, _MATCHES_KEPT))


class _Found(NamedTuple):
    """Holds the sessions that match a query."""

    by_title: list[Summary]
    by_change: list[Summary]
    reasons: dict[str, str]
    """It names the file or the commit that led to each of `by_change`, by the session's id."""


class Palette(Frame):
    """Covers the window with a search box. It runs a chosen command, and emits a chosen session."""

    session_chosen = Signal(object)
    change_chosen = Signal()
    """It follows `session_chosen` if a file or a commit led to that session."""

    def __init__(
        self, window: QWidget, session_state: SessionState, commands: CommandRegistry, workers: Workers, theme: Theme
    ) -> None:
        super().__init__("scrim", parent=window)
        self._session_state = session_state
        self._commands = commands
        self._workers = workers
        self._offered: list[Command] = []
        self._sessions: list[Summary] = []
        self._words_of = _words_of
        self._focus_before: QWidget | None = None
        self.model = _Matches()
        self.query = QLineEdit(placeholderText=tr("Type a command, a session, a file or a commit"))
        self.query.setObjectName("query")
        self.query.setAccessibleName(tr("Command palette"))
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName(tr_in("the results of a search", "Matches"))
        self.list.setMouseTracking(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self.model)
        self.list.setItemDelegate(_Delegate(self.model, theme))
        self._no_matches = label(tr("Nothing matches."), "muted")
        self._no_matches.setContentsMargins(L, S, L, S)
        search = row(Icon(theme, "search"), self.query, spacing=XS, margins=(L, 0, L, 0))
        self._box = Frame("floating", column(search, rule(), self.list, self._no_matches, margins=(0, S, 0, S)))
        self._box.setFixedWidth(_WIDTH)
        self.setLayout(column(row(None, self._box, None), None, margins=(0, 4 * XL, 0, 0)))
        self.query.textChanged.connect(self._search)
        self.query.installEventFilter(self)
        self.list.clicked.connect(self._choose)
        window.installEventFilter(self)
        self.hide()

    def toggle(self) -> None:
        if self.isVisible():
            self.dismiss()
            return
        offered = (
            command
            for command in self._commands.commands.values()
            if command.id != "palette" and not command.is_for_focus
        )
        commands = [command for command in offered if command.enabled()]
        commands.sort(key=lambda command: command.id != "evaluate")
        self._offered = commands
        self._sessions = self._session_state.listing.sessions
        self._words_of = _words_of
        self._focus_before = self.window().focusWidget()
        self.query.clear()
        self._search("")
        self.setGeometry(self.window().rect())
        self.show()
        self.raise_()
        self.query.setFocus()

    def offer(self, question: str, sessions: list[Summary]) -> None:
        """Opens the palette to choose among these sessions, with no commands."""
        if not self.isVisible():
            self.toggle()
        self.query.setPlaceholderText(question)
        self.query.setAccessibleName(question)
        self._offered = []
        self._sessions = sessions
        self._words_of = _words_with_agent
        self._search("")

    def dismiss(self) -> None:
        self._workers.cancel(_SEARCH_KEY)
        if self._focus_before:
            self._focus_before.setFocus()
        self.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._box.geometry().contains(event.position().toPoint()):
            self.dismiss()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget) and watched.isWindow():
            self.setGeometry(watched.rect())
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress or watched is not self.query:
            return False
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            self.dismiss()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.list.currentIndex())
        elif key in _MOVES:
            position = (self.list.currentIndex().row() + _MOVES[key]) % max(1, len(self.model.rows))
            self.list.setCurrentIndex(self.model.index(position))
        else:
            return False
        return True

    def _search(self, query: str) -> None:
        """Shows the matching commands and recent sessions at once. Older sessions, files and commits take a worker."""
        service = self._session_state.sessions
        sessions = self._sessions
        words_of = self._words_of
        recent = _matching(query, sessions[:_SEARCHED_AT_ONCE], words_of)
        self._show(self._choices(query, _Found(recent, [], {})), {})
        self._workers.cancel(_SEARCH_KEY)
        needs_older = len(sessions) > _SEARCHED_AT_ONCE and len(recent) < _MATCHES_KEPT
        may_be_path = len(query.strip()) >= _SHORTEST_PATH

        def search(cancel: CancelToken) -> _Found:
            by_title = _matching(query, sessions, words_of) if needs_older else recent
            reasons = change_search.reasons(service, query, cancel) if may_be_path else {}
            by_change = [summary for summary in sessions if summary.id in reasons]
            return _Found(by_title, by_change[:_MATCHES_KEPT], reasons)

        if needs_older or may_be_path:
            self._workers.run(search, lambda found: self._show_more(query, found), key=_SEARCH_KEY)

    def _choices(self, query: str, found: _Found) -> list[Choice]:
        """Returns the commands, then the sessions that a file or a commit led to, and then the other sessions."""
        commands = command_matching.matching(query, self._offered)
        if not (commands or found.by_title):
            commands = command_matching.matching_despite_typos(query, self._offered)
        others = [summary for summary in found.by_title if summary.id not in found.reasons]
        return [*commands, *found.by_change, *others]

    def _show_more(self, query: str, found: _Found) -> None:
        rows = self.model.rows
        position = self.list.currentIndex().row()
        merged = self._choices(query, found)
        if merged == rows and not found.by_change:
            return
        self._show(merged, found.reasons)
        if position > 0 and rows[position] in merged:  # The user has already moved to a row.
            self.list.setCurrentIndex(self.model.index(merged.index(rows[position])))

    def _show(self, rows: list[Choice], reasons: dict[str, str]) -> None:
        self.model.replace(rows, reasons)
        self.list.setCurrentIndex(self.model.index(0))
        self.list.setFixedHeight(min(len(self.model.rows), _ROWS_SHOWN) * _ROW_HEIGHT)
        self.list.setVisible(bool(self.model.rows))
        self._no_matches.setVisible(not self.model.rows)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            choice = self.model.rows[index.row()]
            self.dismiss()
            if isinstance(choice, Command):
                self._commands.run(choice.id)
            else:
                self.session_chosen.emit(choice)
                if choice.id in self.model.reasons and not choice.transcript_lost:
                    self.change_chosen.emit()


class _Matches(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Choice] = []
        self.reasons: dict[str, str] = {}
        """It says why a session matched, by its id, where that was not for its title."""

    def replace(self, rows: list[Choice], reasons: dict[str, str]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.reasons = reasons
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        choice = self.rows[index.row()]
        title = choice.full_title if isinstance(choice, Command) else choice.display_title
        if role == Qt.ItemDataRole.AccessibleDescriptionRole and isinstance(choice, Summary):
            return self.reasons.get(choice.id)
        return title if role == Qt.ItemDataRole.DisplayRole else None


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Matches, theme: Theme) -> None:
        super().__init__(model)
        self._model = model
        self._theme = theme

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        choice = self._model.rows[index.row()]
        theme = self._theme
        painter.save()
        area = paint_row_background(painter, option, theme)
        if isinstance(choice, Command):
            painter.drawPixmap(area.left() + 3, area.center().y() - 7, theme.pixmap(choice.icon))
            hint = choice.shortcut_text
        else:
            paint_grade(painter, QRectF(area.left(), area.center().y() - 10, 22, 22), choice.grade, theme)
            about = clip_middle(self._model.reasons.get(choice.id, ""), 40) or one_line(choice.project_name, 24)
            hint = " · ".join(filter(None, [about, short_time(choice.ended_at)]))
        painter.setFont(font(12))
        painter.setPen(theme.color("muted"))
        hint_width = paint_text(painter, area, hint, right=True)
        painter.setFont(font(13))
        painter.setPen(theme.color("text"))
        paint_text(painter, area.adjusted(22 + M, 0, -hint_width - M, 0), index.data())
        painter.restore()
