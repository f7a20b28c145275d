"""Lays out the body of a page: what scrolls, and what stands side by side."""

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, QTimer
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from codeagent_eval.ui.widgets.basics import Frame, Item, column, row
from codeagent_eval.ui.widgets.theme import XL, L, M, S

MAX_WIDTH = 1400
_LAYOUT_DEPTH = 4  # a change of size climbs one widget with each round of events


class Pane(QScrollArea):
    """Scrolls a layout.

    Give it a `name` if it holds text that Tab would skip. It then takes the focus whenever it has more to show.
    """

    def __init__(self, layout: QLayout, name: str = "") -> None:
        super().__init__(widgetResizable=True)
        self.setWidget(Frame("page", layout))
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if name:
            self.verticalScrollBar().rangeChanged.connect(self._on_range)

    def reveal(self, widget: QWidget) -> None:
        """Scrolls to as much of the widget as fits, from its top, once it has been laid out."""

        def scroll() -> None:
            for _ in range(_LAYOUT_DEPTH):
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            top = widget.mapTo(self.viewport(), QPoint()).y()
            bar = self.verticalScrollBar()
            overhang = top + widget.height() + L - self.viewport().height()
            bar.setValue(bar.value() + min(top - L, max(0, overhang)))

        QTimer.singleShot(0, widget, scroll)

    def _on_range(self, minimum: int, maximum: int) -> None:
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if maximum > minimum else Qt.FocusPolicy.NoFocus)


def page_pane(layout: QLayout, name: str = "", max_width: int = MAX_WIDTH) -> Pane:
    content = Frame("", column(layout, None, spacing=0, margins=(XL, L, XL, XL)))
    content.setMaximumWidth(max_width)
    pane = Pane(row(content), name)
    pane.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return pane


def side_pane(*content: Item, name: str = "") -> Pane:
    return Pane(column(*content, None, spacing=M, margins=(L, 0, S, 0)), name)


def side_by_side(*widgets: QWidget, spacing: int = M) -> QLayout:
    """Returns a row in which the widgets have equal widths."""
    layout = row(spacing=spacing)
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout
