"""Fits a line of text into a width in pixels."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from codeagent_eval.core.text.cleaning import shorten


def elided(metrics: QFontMetrics, text: str, width: int) -> str:
    """Returns the text if it fits, and otherwise its start up to the last whole word, with an ellipsis."""
    fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    if fitted in (text, ""):
        return fitted
    return shorten(text, min(len(fitted), len(text) - 1))


class WholeWordDelegate(QStyledItemDelegate):
    """Cuts a cell's text after a whole word, where Qt would cut within one."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        if option.rect.isEmpty():  # The view is measuring the cell, and needs all of its text.
            return
        if " " not in option.text or option.textElideMode != Qt.TextElideMode.ElideRight:
            return  # Every letter that fits helps to tell one name or path from the next.
        style = option.widget.style()
        area = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, option, option.widget)
        margin = style.pixelMetric(QStyle.PixelMetric.PM_FocusFrameHMargin, None, option.widget) + 1
        option.text = elided(option.fontMetrics, option.text, area.width() - 2 * margin)
