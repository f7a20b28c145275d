"""Paints the waterfall's rows. Each shows a span's place in the tree, and its bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.trace.rows import SpanRow
from codeagent_eval.trace.spans import GROUPS, TURNS, SpanKind
from codeagent_eval.ui.sessions.trace import ruler, wording
from codeagent_eval.ui.sessions.trace.model import SpanModel
from codeagent_eval.ui.sessions.trace.scale import Scale
from codeagent_eval.ui.sessions.trace.text_painter import TextPainter
from codeagent_eval.ui.shared.status_icons import finding_icon
from codeagent_eval.ui.widgets.theme import XS, S, Theme

ROW = 24
ICON = 14
MARGIN = 12
_INDENT = 12
_MAX_DEPTH = 7
_BAR = 12
_THIN_BAR = 6
_MIN_BAR_WIDTH = 3
_MIN_SUBJECT_WIDTH = 28


def chevron_x(depth: int) -> int:
    """Returns where the fold arrow goes at a depth. Turns are not indented, because the session row never folds."""
    return XS + _INDENT * min(max(depth - 1, 0), _MAX_DEPTH)


class WaterfallPainter:
    """Paints the backdrop and the rows of the waterfall, inside a `with painter.on(widget)` block."""

    def __init__(self, model: SpanModel, scale: Scale, theme: Theme) -> None:
        self._model = model
        self._scale = scale
        self._theme = theme
        self._plain = TextPainter(12)
        self._strong = TextPainter(12, bold=True)
        self._small = TextPainter(11)
        self._small_strong = TextPainter(11, bold=True)

    @contextmanager
    def on(self, surface: QWidget) -> Iterator[None]:
        self._area = surface.rect()
        self._divider_x = self._scale.origin - MARGIN
        self._color = cache(self._theme.color)
        with QPainter(surface) as self._painter:
            yield

    def backdrop(self) -> None:
        painter = self._painter
        height = self._area.height()
        painter.fillRect(self._area, self._color("surface"))
        painter.setClipRect(self._area.adjusted(self._divider_x, 0, 0, 0))
        for x, width, _ in ruler.folds(self._scale):
            painter.fillRect(QRectF(x, 0, width, height).intersected(QRectF(self._area)), self._color("hover"))
        for x, _ in ruler.ticks(self._scale):
            painter.fillRect(round(x), 0, 1, height, self._color("border", 0.6))
        painter.setClipping(False)
        painter.fillRect(self._divider_x, 0, 1, height, self._color("border"))

    def row(self, span: int, top: int, *, is_chosen: bool, has_focus: bool, is_hovered: bool) -> None:
        painter = self._painter
        row = self._model.shown.rows[span]
        line = QRect(0, top, self._area.width(), ROW)
        if row.kind in TURNS:
            painter.fillRect(0, top, line.width(), 1, self._color("border"))
        if is_chosen:
            painter.fillRect(line, self._color("selected", 0.85))
            painter.fillRect(0, top, 3, ROW, self._color("accent" if has_focus else "border_strong"))
        elif is_hovered:
            painter.fillRect(line, self._color("border", 0.45))
        self._heading(span, row, QRect(0, top, self._divider_x - S, ROW))
        self._bar(span, row, QRect(self._divider_x + 1, top, line.width() - self._divider_x - 1, ROW))

    def _heading(self, span: int, row: SpanRow, line: QRect) -> None:
        painter = self._painter
        trace = self._model.shown
        is_folded = span in self._model.folded
        line.setLeft(chevron_x(trace.depths[span]))
        if span and trace.has_children(span):
            self._icon(line.left(), line, "chevron-right" if is_folded else "chevron-down", "muted")
        self._icon(line.left() + ICON + 2, line, *wording.sign_of(row))
        line.setLeft(line.left() + 2 * ICON + S)
        findings = trace.findings_within(span) if is_folded else trace.findings.get(span)
        if findings:
            icon, tone, _ = finding_icon(max(findings, key=lambda finding: finding.severity.rank))
            self._icon(line.right() - ICON + XS, line, icon, tone)
            line.setRight(line.right() - ICON - 2)
        if self._model.has_match(span):
            self._box(QRectF(line.adjusted(-3, 3, 0, -3)), self._color("accent", 0.3))
            self._icon(line.right() - ICON - 2, line, "search", "accent_text")
            line.setRight(line.right() - ICON - XS)
        painter.setPen(self._color("muted" if row.is_copied or row.kind is SpanKind.REWOUND else "text"))
        x = line.left()
        middle = line.top() + ROW / 2
        room = line.width()
        text_painter = self._strong if row.kind in GROUPS else self._plain
        taken = round(text_painter.draw(painter, x, middle, wording.name_of(row), room)) + S
        if row.subject and room - taken > _MIN_SUBJECT_WIDTH:
            painter.setPen(self._color("muted"))
            self._plain.draw(painter, x + taken, middle, row.subject, room - taken)

    def _bar(self, span: int, row: SpanRow, line: QRect) -> None:
        layout = self._scale.layout
        scale = self._scale
        if not layout.has_place(span):
            self._label(span, row, line, scale.origin - S, scale.origin - S, tr("No time") if layout.clock else "")
            return
        left, own, right = (scale.x(edges[span]) for edges in (layout.lefts, layout.own_rights, layout.rights))
        if right < line.left() or left > line.right():
            is_before = right < line.left()
            x = line.left() if is_before else line.right() - ICON
            self._icon(x, line, "chevron-left" if is_before else "chevron-right", "faint")
            self._label(span, row, line, x + XS, x + ICON - XS)
            return
        left, own, right = (min(max(edge, line.left()), line.right() + XS) for edge in (left, own, right))
        tone = wording.sign_of(row)[1]
        middle = line.top() + ROW / 2
        color = self._theme.fill("faint" if tone in ("muted", "accent_text") else tone, 0.45 if row.is_copied else 1)
        if right > own + 1:  # its children outlast it, or its end was not logged
            self._painter.fillRect(QRectF(own, middle - 1, right - own, 2), color)
        if layout.clock and row.latency_ms is None:
            self._diamond(left, middle, color)
            left, right = left - XS, max(right, left + XS)
        else:
            height = _THIN_BAR if row.kind in GROUPS else _BAR
            area = QRectF(left, middle - height / 2, max(own - left, _MIN_BAR_WIDTH), height)
            self._box(area, color, is_estimate=row.is_estimate and layout.clock is not None)
            right = max(right, area.right())
        self._label(span, row, line, left, right)

    def _label(self, span: int, row: SpanRow, line: QRect, left: float, right: float, note: str = "") -> None:
        """Paints the status and figures after the bar if there is room, or else before it, or else over its end."""
        painter = self._painter
        status, tone = wording.status_of(row)
        if span in self._model.folded:
            trace = self._model.shown
            if errors := trace.errors.count(1, span + 1, trace.ends[span]):
                status, tone = trn("{n} error", "{n} errors", errors), "red"
        figures = " · ".join(filter(None, [note, wording.latency_of(row), wording.spend_of(row)]))
        parts = [part for part in ((status, tone, self._small_strong), (figures, "muted", self._small)) if part[0]]
        width = sum(text_painter.width(text) + 6 for text, _, text_painter in parts)
        x = right + 6
        if x + width > line.right():
            x = left - width
        if x < line.left() + XS and parts:
            x = max(line.left() + XS, min(right + S, line.right()) - width)
            self._box(QRectF(x - 5, line.top() + XS, width + 7, ROW - S), self._color("surface"))
        for text, part_tone, text_painter in parts:
            painter.setPen(self._color(part_tone))
            x += text_painter.draw(painter, round(x), line.top() + ROW / 2, text) + 6

    def _box(self, area: QRectF, color: QColor, *, is_estimate: bool = False) -> None:
        """Paints a rounded box, which is hollow for an estimate."""
        painter = self._painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_estimate:
            painter.setPen(color)
            color.setAlphaF(0.25)
            area = area.adjusted(0.5, 0.5, -0.5, -0.5)
        else:
            painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawRoundedRect(area, 3, 3)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _diamond(self, x: float, y: float, color: QColor) -> None:
        """Paints the diamond that marks a span with no duration."""
        painter = self._painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawConvexPolygon([QPointF(x - 5, y), QPointF(x, y - 5), QPointF(x + 5, y), QPointF(x, y + 5)])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _icon(self, x: int, line: QRect, name: str, tone: str) -> None:
        self._painter.drawPixmap(x, line.top() + (ROW - ICON) // 2, self._theme.pixmap(name, tone, ICON))
