"""The list of sessions."""

from collections.abc import Collection
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QPoint,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtWidgets import QListView

from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import Index
from codeagent_eval.ui.widgets.theme import Theme

ROW_HEIGHT = 56
Place = list[tuple[Summary, int]]
_Role = Qt.ItemDataRole


class SessionModel(QStringListModel):
    """The base holds an empty string for each row: a layout asks for the row count once a row, too often for Python."""

    def __init__(self, running: Collection[str]) -> None:
        super().__init__()
        self.rows: list[Summary] = []
        self.judged: dict[str, tuple[str, int]] = {}
        self.running = running

    def replace(self, rows: list[Summary], judged: dict[str, tuple[str, int]]) -> None:
        self.rows, self.judged = rows, judged
        self.setStringList([""] * len(rows))

    def position_of(self, session_id: str) -> int:
        return next((position for position, each in enumerate(self.rows) if each.id == session_id), -1)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.rows[index.row()].display_title
        if role in (_Role.ToolTipRole, _Role.AccessibleTextRole):
            text = self._description(self.rows[index.row()])
            return plain_tip(text) if role == _Role.ToolTipRole else text
        return None

    def _description(self, summary: Summary) -> str:
        from codeagent_eval.ui.widgets.signs import row_sign  # the first paint has no rows

        sign = row_sign(summary)
        lines = [summary.display_title, details(summary)]
        if sign:
            lines.append(f"{sign[2]} · {result_words.standing(summary)}")
        if judged := self.judged.get(summary.id):
            lines.append(tr("Latest judged: {grade} {score}", grade=judged[0], score=judged[1]))
        return "\n".join([*lines, *summary.warnings])


class SessionList(QListView):
    picked_changed = Signal()

    def __init__(self, session_filter: SessionFilter, running: Collection[str], theme: Theme) -> None:
        super().__init__(uniformItemSizes=True)
        self.sessions = SessionModel(running)
        self.setModel(self.sessions)
        self._session_filter, self._theme = session_filter, theme
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(self.picked_changed)
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Sessions"))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def prepare_rows(self) -> None:
        from codeagent_eval.ui.sessions.sidebar.session_rows import SessionDelegate

        self.setItemDelegate(SessionDelegate(self.sessions, self._session_filter, self._theme))
        self.verticalScrollBar().setSingleStep(ROW_HEIGHT // 3)

    def repaint_rows(self) -> None:
        self.viewport().update()

    @property
    def has_several(self) -> bool:
        return sum(each.height() for each in self._ranges()) > 1

    def picked(self) -> list[Summary]:
        """The selected rows. The open session is the current one."""
        return [row for each in self._ranges() for row in self.sessions.rows[each.top() : each.bottom() + 1]]

    def pick(self, ids: Collection[str]) -> None:
        selection, start, index = QItemSelection(), 0, self.sessions.index
        for is_picked, rows in groupby(each.id in ids for each in self.sessions.rows):
            end = start + len(list(rows))
            if is_picked:
                selection.select(index(start), index(end - 1))
            start = end
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def make_current(self, position: int) -> None:
        """Qt's own way would extend the selection while Ctrl is down for a shortcut."""
        if position != self.currentIndex().row():
            only = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.selectionModel().setCurrentIndex(self.sessions.index(position), only)

    def _ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(n) for n in range(selection.count())]

    def place(self) -> Place | None:
        """The rows on screen, with where each is. `None` at the top, where new sessions should show."""
        first = self.indexAt(QPoint(0, 0))
        if not (first.isValid() and self.verticalScrollBar().value()):
            return None
        top, height = self.visualRect(first).top(), self.visualRect(first).height()
        visible = self.sessions.rows[first.row() : first.row() + self.height() // height + 1]
        return [(each, top + n * height) for n, each in enumerate(visible)]

    def return_to(self, place: Place | None) -> None:
        """Scroll so that the rows that did not change are where they were."""
        self.doItemsLayout()
        offset = 0
        for summary, top in place or ():
            position = self.sessions.position_of(summary.id)
            if position >= 0 and self.sessions.rows[position] == summary:
                offset = position * self.sizeHintForRow(0) - top
                break
        self.verticalScrollBar().setValue(offset)


def details(summary: Summary) -> str:
    from codeagent_eval.sources.registry import agent_name  # the first paint has no rows

    parts = [
        {Listing.ARCHIVED: tr("archived"), Listing.SUBAGENT: tr("sub-agent")}.get(summary.listing, ""),
        tr("running") if summary.is_running and summary.outcome is None else "",
        tr("no transcript") if summary.transcript_lost else "",
        one_line(summary.project_name, 18),
        summary.cost_text if summary.tokens else "",
        agent_name(summary.agent),
    ]
    return " · ".join(filter(None, parts))
