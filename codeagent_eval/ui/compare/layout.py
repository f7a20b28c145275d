"""What both views of the page are built from."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, QTimer
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from codeagent_eval.core.summary import Summary
from codeagent_eval.ui.theme import XL, L, M, Theme
from codeagent_eval.ui.widgets.basics import Button, Frame, Icon, column, label, row, set_text

MAX_WIDTH = 1400
_LAYOUT_DEPTH = 4  # a change of size climbs one widget with each round of events
AskForSession = Callable[[str, set[str], Callable[[Summary], object]], None]
"""Takes the question, the ids to leave out, and what to do with the answer."""


def scrolling(layout: QLayout) -> QScrollArea:
    content = Frame("", column(layout, None, spacing=0, margins=(XL, L, XL, XL)))
    content.setMaximumWidth(MAX_WIDTH)
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(Frame("page", row(content)))
    return area


def reveal(area: QScrollArea, widget: QWidget) -> None:
    """Scrolls to as much of it as fits, from its top, once it has been laid out."""

    def scroll() -> None:
        for _ in range(_LAYOUT_DEPTH):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        top, bar = widget.mapTo(area.viewport(), QPoint()).y(), area.verticalScrollBar()
        overhang = top + widget.height() + L - area.viewport().height()
        bar.setValue(bar.value() + min(top - L, max(0, overhang)))

    QTimer.singleShot(0, widget, scroll)


def chain_tabs(widgets: Sequence[QWidget]) -> None:
    """Tab would otherwise reach those that were made late last in the window."""
    for before, after in pairwise(widgets):
        QWidget.setTabOrder(before, after)


class Notice(Frame):
    """What stands in for content that is missing, on its way or failed, with the way forward."""

    def __init__(self, theme: Theme) -> None:
        super().__init__("placeholder")
        self._icon, self.action = Icon(theme, "info", size=32), Button("")
        self.title, self.text = label(role="heading", wrap=True), label(role="muted", wrap=True)
        for each in (self.title, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        parts = (row(None, self._icon, None), self.title, self.text, row(None, self.action, None))
        self.setLayout(column(None, *parts, None, spacing=M, margins=XL))
        self.setMinimumHeight(220)

    def say(self, icon: str, title: str, text: str, action: str = "", tone: str = "faint") -> None:
        self._icon.set_icon(icon, tone)
        self.title.setText(title)
        set_text(self.text, text)
        self.action.setText(action)
        self.action.setVisible(bool(action))
        if self.parent():  # or it would flash up as a window of its own
            self.show()
