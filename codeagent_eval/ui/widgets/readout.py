"""Says which part of a chart is pointed at."""

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QLabel, QWidget

from codeagent_eval.core.text.i18n import tr


def tell(chart: QWidget, readout: QLabel, text: str) -> None:
    """With the keys to use, and to a screen reader too, if the chart has the focus."""
    keys = tr("Arrows move, Enter opens")
    readout.setText(f"{text} · {keys}" if chart.hasFocus() else text)
    if chart.hasFocus():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(chart, text))
