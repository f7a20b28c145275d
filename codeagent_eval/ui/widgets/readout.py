"""Describes the part of a chart that the user is pointing at."""

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QLabel, QWidget

from codeagent_eval.core.text.i18n import tr


def show_readout(chart: QWidget, readout: QLabel, text: str) -> None:
    """Shows the text in the readout. If the chart has the focus, it adds the keys and tells screen readers."""
    keys = tr("Arrows move, Enter opens")
    readout.setText(f"{text} · {keys}" if chart.hasFocus() else text)
    if chart.hasFocus():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(chart, text))
