"""Paints the rows of a list."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem

from codeagent_eval.ui.widgets.eliding import elided
from codeagent_eval.ui.widgets.theme import S, Theme


def paint_row_background(painter: QPainter, option: QStyleOptionViewItem, theme: Theme) -> QRect:
    """Paints the row's highlight, and returns the area for its content."""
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
    text = elided(metrics, text, area.width())
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, text)
    return metrics.horizontalAdvance(text)
