"""Fits a line of text into a width in pixels."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from codeagent_eval.core.text.cleaning import shorten


def elided(metrics: QFontMetrics, text: str, width: int) -> str:
    """Returns the text if it fits, and otherwise its start up to the last whole word, with an ellipsis."""
    fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    if fitted in (text, ""):
        return fitted
    return shorten(text, min(len(fitted), len(text) - 1))
