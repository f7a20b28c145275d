"""Paints the rows of the session list. It is imported after the first paint, which has no rows."""

from PySide6.QtCore import (
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from codeagent_eval.core.model.requests import VerdictKind
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import short_time
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.core.wording.change_words import listed_fate
from codeagent_eval.ui.sessions.sidebar.session_model import ROW_HEIGHT, SessionModel, cost, origin, state
from codeagent_eval.ui.shared.status_icons import FATE_ICONS, VERDICT_ICONS, further_fixes, row_icon
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.widgets.eliding import elided
from codeagent_eval.ui.widgets.gauges import paint_grade
from codeagent_eval.ui.widgets.rows import paint_row_background, paint_text
from codeagent_eval.ui.widgets.table import Index
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font, grade_tone

_BADGE = 32
_LINE_HEIGHT = 18
_INDENT = 16
_MAX_DEPTH = 3


class SessionDelegate(QStyledItemDelegate):
    def __init__(self, model: SessionModel, session_filter: SessionFilter, theme: Theme) -> None:
        super().__init__(model)
        self._model = model
        self._session_filter = session_filter
        self._theme = theme
        self._title_font = font(13, bold=True)
        self._small_font = font(12)
        self._mark_font = font(12, bold=True)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, ROW_HEIGHT + (_LINE_HEIGHT if self._session_filter.matched_text else 0))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        summary = self._model.rows[index.row()]
        theme = self._theme
        painter.save()
        area = paint_row_background(painter, option, theme)
        if depth := min(self._session_filter.depths.get(summary.id, 0), _MAX_DEPTH):
            area.setLeft(area.left() + depth * _INDENT)
            painter.drawPixmap(
                area.left() - _INDENT - 1, area.top() + 19, theme.pixmap("corner-down-right", "faint", 14)
            )
        grade = None if summary.is_trivial and summary.severity is None else summary.grade
        paint_grade(painter, QRectF(area.left(), area.top() + 11, _BADGE, _BADGE), grade, theme)
        top = QRect(area.left() + _BADGE + M, area.top() + 6, area.width() - _BADGE - M, 20)
        second, third, fourth = (top.translated(0, 1 + n * _LINE_HEIGHT) for n in (1, 2, 3))
        top.setRight(top.right() - self._paint_marks(painter, top, summary))
        if summary.fate and listed_fate(summary.fate):
            top.setRight(top.right() - self._paint_mark(painter, top, *FATE_ICONS[summary.fate]))
        if further_fixes(summary):
            icon, tone = VERDICT_ICONS[VerdictKind.NEEDED_FIX]
            top.setRight(top.right() - self._paint_mark(painter, top, icon, tone, str(summary.needed_fix)))
        painter.setFont(self._title_font)
        painter.setPen(theme.color("text"))
        paint_text(painter, top, summary.display_title)
        painter.setFont(self._small_font)
        painter.setPen(theme.color("muted"))
        second.setRight(second.right() - paint_text(painter, second, short_time(summary.ended_at), right=True) - S)
        self._paint_origin_and_cost(painter, third, summary)
        self._paint_outcome(painter, second, summary)
        if self._session_filter.matched_text:
            self._paint_snippet(painter, fourth, summary)
        painter.restore()

    def _paint_origin_and_cost(self, painter: QPainter, line: QRect, summary: Summary) -> None:
        """Paints the project, the agent and the cost. The names give way when the line is too short."""
        painter.setPen(self._theme.color("text" if self._session_filter.query.order == "cost" else "muted"))
        line.setRight(line.right() - paint_text(painter, line, cost(summary), right=True) - S)
        project, agent = origin(summary)
        metrics = painter.fontMetrics()
        if metrics.horizontalAdvance(f"{project} · {agent}") >= line.width() - 2:
            agent = agent.removesuffix(" Code").removesuffix(" CLI")
        project = elided(metrics, project, line.width() - metrics.horizontalAdvance(f" · {agent}") - 1)
        painter.setPen(self._theme.color("muted"))
        paint_text(painter, line, " · ".join(filter(None, [project, agent])))

    def _paint_outcome(self, painter: QPainter, line: QRect, summary: Summary) -> None:
        text = state(summary)
        if sign := row_icon(summary):
            icon, tone, word = sign
            if summary.reviewed and not summary.is_waiting:
                icon, tone = "check-check", "muted"
            painter.drawPixmap(line.left(), line.top() + 4, self._theme.pixmap(icon, tone, 12))
            line.setLeft(line.left() + 12 + XS)
            painter.setPen(self._theme.color(tone))
            line.setLeft(line.left() + paint_text(painter, line, word))
            text = text and f" · {text}"
        painter.setPen(self._theme.color("muted"))
        paint_text(painter, line, text if line.width() > _BADGE else "")

    def _paint_snippet(self, painter: QPainter, line: QRect, summary: Summary) -> None:
        metrics = painter.fontMetrics()
        width = metrics.horizontalAdvance
        snippet = self._session_filter.snippet(summary.id)
        terms = SearchTerms(self._session_filter.matched_text)
        # The words before the match give way to it, and it is cut within a word sooner than left out.
        while (spans := terms.spans(snippet)) and width(f"{snippet[: spans[0][1]]}…") > line.width():
            if spans[0][0] <= 1:
                break
            snippet = "…" + snippet[snippet.find(" ", 0, spans[0][0]) + 1 or spans[0][0] :]
        shown = elided(metrics, snippet, line.width())
        if spans and len(shown) <= spans[0][1]:
            shown = metrics.elidedText(snippet, Qt.TextElideMode.ElideRight, line.width())
        for start, end in spans:
            marked = QRect(
                line.left() + width(shown[:start]), line.top() + 2, width(shown[start:end]), line.height() - 4
            )
            if start < len(shown) - 1 or shown == snippet:
                painter.fillRect(marked, self._theme.color("accent", 0.4))
        painter.setPen(self._theme.color("text"))
        paint_text(painter, line, shown)

    def _paint_marks(self, painter: QPainter, line: QRect, summary: Summary) -> int:
        """Paints the latest judged grade, or a busy or warning icon, at the right. Returns the width that it takes."""
        if summary.id in self._model.running:
            return self._paint_mark(painter, line, "loader-circle", "accent_text")
        if judged := self._model.judged.get(summary.id):
            return self._paint_mark(painter, line, "cheese", grade_tone(judged[0]), judged[0])
        if summary.warnings:
            return self._paint_mark(painter, line, "triangle-alert", "accent_text")
        return 0

    def _paint_mark(self, painter: QPainter, line: QRect, icon: str, tone: str, text: str = "") -> int:
        """Paints an icon and a short text at the right of the line, and returns the width that they take."""
        painter.setFont(self._mark_font)
        painter.setPen(self._theme.color(tone))
        width = paint_text(painter, line, text, right=True) + XS if text else 0
        painter.drawPixmap(line.right() - width - 13, line.top() + 3, self._theme.pixmap(icon, tone, 14))
        return width + 14 + S
