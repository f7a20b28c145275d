"""The list of sessions: its model, and how a row is painted."""

import re
from collections.abc import Collection
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QPoint,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from codeagent_eval.core import wording
from codeagent_eval.core.formatting import short_time
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.session import Listing
from codeagent_eval.core.summary import Summary
from codeagent_eval.core.text import one_line
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.finder import Finder
from codeagent_eval.ui.theme import XS, M, S, Theme, font, grade_tone
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.gauges import paint_grade
from codeagent_eval.ui.widgets.table import Index

ROW_HEIGHT = 56
_BADGE, _SNIPPET_HEIGHT, _INDENT, _DEEPEST = 32, 18, 16, 3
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
        sign = _sign(summary)
        lines = [summary.display_title, details(summary)]
        if sign:
            lines.append(f"{sign[2]} · {wording.standing(summary)}")
        if judged := self.judged.get(summary.id):
            lines.append(tr("Latest judged: {grade} {score}", grade=judged[0], score=judged[1]))
        return "\n".join([*lines, *summary.warnings])


class SessionList(QListView):
    picked_changed = Signal()

    def __init__(self, finder: Finder, running: Collection[str], theme: Theme) -> None:
        super().__init__(uniformItemSizes=True)
        self.sessions = SessionModel(running)
        self.setModel(self.sessions)
        self.setItemDelegate(SessionDelegate(self.sessions, finder, theme))
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(self.picked_changed)
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Sessions"))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(ROW_HEIGHT // 3)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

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
    parts = [
        {Listing.ARCHIVED: tr("archived"), Listing.SUBAGENT: tr("sub-agent")}.get(summary.listing, ""),
        tr("running") if summary.is_running and summary.outcome is None else "",
        one_line(summary.project_name, 18),
        summary.cost_text if summary.tokens else "",
        agent_name(summary.agent),
    ]
    return " · ".join(filter(None, parts))


def _sign(summary: Summary) -> tuple[str, str, str] | None:
    from codeagent_eval.ui.signs import row_sign  # the first paint has no rows

    return row_sign(summary)


def paint_row_background(painter: QPainter, option: QStyleOptionViewItem, theme: Theme) -> QRect:
    """Returns the area for the row's content."""
    area = option.rect.adjusted(S, 1, -S, -1)
    selected = bool(option.state & QStyle.StateFlag.State_Selected)
    if selected or option.state & QStyle.StateFlag.State_MouseOver:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        focused = selected and option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen(theme.color("accent_text", 1 if focused else 0))
        painter.setBrush(theme.color("selected" if selected else "hover"))
        painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
    return area.adjusted(S, 0, -S, 0)


def paint_text(painter: QPainter, area: QRect, text: str, *, right: bool = False) -> int:
    """Draws one elided line, and returns its width."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, text)
    return metrics.horizontalAdvance(text)


class SessionDelegate(QStyledItemDelegate):
    def __init__(self, model: SessionModel, finder: Finder, theme: Theme) -> None:
        super().__init__(model)
        self._model, self._finder, self._theme = model, finder, theme
        self._title_font, self._small_font, self._judged_font = (font(13, bold=True), font(12), font(12, bold=True))

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, ROW_HEIGHT + (_SNIPPET_HEIGHT if self._finder.matched_text else 0))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        summary, theme = self._model.rows[index.row()], self._theme
        painter.save()
        area = paint_row_background(painter, option, theme)
        if depth := min(self._finder.depths.get(summary.id, 0), _DEEPEST):
            area.setLeft(area.left() + depth * _INDENT)
            painter.drawPixmap(
                area.left() - _INDENT - 1, area.top() + 19, theme.pixmap("corner-down-right", "faint", 14)
            )
        paint_grade(painter, QRectF(area.left(), area.top() + 11, _BADGE, _BADGE), summary.grade, theme)
        top = QRect(area.left() + _BADGE + M, area.top() + S, area.width() - _BADGE - M, 20)
        bottom = top.translated(0, 19)
        top.setRight(top.right() - self._paint_marks(painter, top, summary))
        painter.setFont(self._title_font)
        painter.setPen(theme.color("text"))
        paint_text(painter, top, summary.display_title)
        painter.setFont(self._small_font)
        painter.setPen(theme.color("muted"))
        bottom.setRight(bottom.right() - paint_text(painter, bottom, short_time(summary.ended_at), right=True) - S)
        self._paint_details(painter, QRect(bottom), summary)
        if self._finder.matched_text:
            self._paint_snippet(
                painter, QRect(bottom.left(), bottom.bottom(), area.right() - bottom.left(), _SNIPPET_HEIGHT), summary
            )
        painter.restore()

    def _paint_details(self, painter: QPainter, line: QRect, summary: Summary) -> None:
        text = details(summary)
        if sign := _sign(summary):
            icon, tone, word = sign
            icon, tone = ("check-check", "muted") if summary.reviewed else (icon, tone)
            painter.drawPixmap(line.left(), line.top() + 4, self._theme.pixmap(icon, tone, 12))
            line.setLeft(line.left() + 12 + XS)
            painter.setPen(self._theme.color(tone))
            line.setLeft(line.left() + paint_text(painter, line, word))
            text = f" · {text}"
        # Whole parts are left out, since half of a cost would be another number.
        while text.count(" · ") > bool(sign) and painter.fontMetrics().horizontalAdvance(text) > line.width():
            text = text.rpartition(" · ")[0]
        painter.setPen(self._theme.color("muted"))
        paint_text(painter, line, text if line.width() > _BADGE else "")

    def _paint_snippet(self, painter: QPainter, line: QRect, summary: Summary) -> None:
        snippet = self._finder.snippet(summary.id)
        if found := re.search(re.escape(one_line(self._finder.matched_text)), snippet, re.IGNORECASE):
            width = painter.fontMetrics().horizontalAdvance
            marked = QRect(
                line.left() + width(snippet[: found.start()]), line.top() + 1, width(found[0]), line.height() - 2
            )
            painter.fillRect(marked.intersected(line), self._theme.color("accent", 0.4))
        painter.setPen(self._theme.color("text"))
        paint_text(painter, line, snippet)

    def _paint_marks(self, painter: QPainter, line: QRect, summary: Summary) -> int:
        """The latest judged grade, or a sign of work or damage, at the right. Returns the width taken."""
        width, judged = 0, self._model.judged.get(summary.id)
        if summary.id in self._model.running:
            icon, tone = "loader-circle", "accent_text"
        elif judged:
            icon, tone = "cheese", grade_tone(judged[0])
            painter.setFont(self._judged_font)
            painter.setPen(self._theme.color(tone))
            width = paint_text(painter, line, judged[0], right=True) + XS
        elif summary.warnings:
            icon, tone = "triangle-alert", "accent_text"
        else:
            return 0
        painter.drawPixmap(line.right() - width - 13, line.top() + 3, self._theme.pixmap(icon, tone, 14))
        return width + 14 + S
