"""Defines the view that lists the sessions."""

from collections.abc import Collection
from itertools import groupby

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListView

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.sessions.sidebar.session_model import ROW_HEIGHT, SessionModel
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.widgets.theme import Theme

ScrollPosition = list[tuple[Summary, int]]


class SessionList(QListView):
    """Lists the sessions, and keeps its selection and scroll position as they change."""

    picked_changed = Signal()

    def __init__(self, session_filter: SessionFilter, running: Collection[str], theme: Theme) -> None:
        super().__init__(uniformItemSizes=True)
        self.sessions = SessionModel(running)
        self.setModel(self.sessions)
        self._session_filter = session_filter
        self._theme = theme
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(self.picked_changed)
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Sessions"))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.follows_current = True
        """While it is set, the open session is kept on screen. It ends when the user scrolls."""
        self.verticalScrollBar().actionTriggered.connect(self._stop_following)

    def current_session(self) -> Summary | None:
        current = self.currentIndex()
        return self.sessions.rows[current.row()] if current.isValid() else None

    def keep_current_in_view(self) -> None:
        if self.follows_current and self.isVisible():
            self.scrollTo(self.currentIndex())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.keep_current_in_view()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.keep_current_in_view()

    def _stop_following(self) -> None:
        self.follows_current = False

    def prepare_rows(self) -> None:
        """Installs the delegate that paints the rows. It is imported late, since the first paint has no rows."""
        from codeagent_eval.ui.sessions.sidebar.session_rows import SessionDelegate

        self.setItemDelegate(SessionDelegate(self.sessions, self._session_filter, self._theme))
        self.verticalScrollBar().setSingleStep(ROW_HEIGHT // 3)

    def repaint_rows(self) -> None:
        self.viewport().update()

    @property
    def has_several(self) -> bool:
        return sum(selected.height() for selected in self._ranges()) > 1

    def picked(self) -> list[Summary]:
        """Returns the selected sessions. The one that is open is the current row."""
        return [
            row for selected in self._ranges() for row in self.sessions.rows[selected.top() : selected.bottom() + 1]
        ]

    def pick(self, ids: Collection[str]) -> None:
        selection = QItemSelection()
        start = 0
        index = self.sessions.index
        for is_picked, rows in groupby(summary.id in ids for summary in self.sessions.rows):
            end = start + len(list(rows))
            if is_picked:
                selection.select(index(start), index(end - 1))
            start = end
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def make_current(self, position: int) -> None:
        """Selects only the row at `position`.

        Qt's own method would extend the selection while Ctrl is held for a shortcut.
        """
        if position != self.currentIndex().row():
            only = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.selectionModel().setCurrentIndex(self.sessions.index(position), only)

    def _ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(n) for n in range(selection.count())]

    def scroll_position(self) -> ScrollPosition | None:
        """Returns the sessions on screen with their y positions, or `None` at the top, where new sessions should
        appear.
        """
        first = self.indexAt(QPoint(0, 0))
        if not (first.isValid() and self.verticalScrollBar().value()):
            return None
        top = self.visualRect(first).top()
        height = self.visualRect(first).height()
        visible = self.sessions.rows[first.row() : first.row() + self.height() // height + 1]
        return [(summary, top + n * height) for n, summary in enumerate(visible)]

    def restore_scroll_position(self, scroll_position: ScrollPosition | None) -> None:
        """Scrolls so that the rows that did not change are where they were."""
        self.doItemsLayout()
        offset = 0
        for summary, top in scroll_position or ():
            position = self.sessions.position_of(summary.id)
            if position >= 0 and self.sessions.rows[position] == summary:
                offset = position * self.sizeHintForRow(0) - top
                break
        self.verticalScrollBar().setValue(offset)
