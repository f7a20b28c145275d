"""Fits a line of text into a width in pixels."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from codeagent_eval.core.text.cleaning import shorten

_CELL_PADDING = 16


def elided(metrics: QFontMetrics, text: str, width: int) -> str:
    """Returns the text if it fits, and otherwise its start up to the last whole word, with an ellipsis."""
    fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    if fitted in (text, ""):
        return fitted
    return shorten(text, min(len(fitted), len(text) - 1))


class WholeWordDelegate(QStyledItemDelegate):
    """Cuts the text of a stretched column after a whole word, where Qt would cut within one."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        option.text = elided(option.fontMetrics, option.text, option.rect.width() - _CELL_PADDING)
