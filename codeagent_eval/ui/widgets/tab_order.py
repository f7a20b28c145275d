"""Makes Tab follow the layout. Qt follows the order of creation, which leaves later widgets to the end."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QWidget


def order_tabs(root: QWidget) -> None:
    """Sets the tab order inside `root`. Call it from `focusNextPrevChild`, which every Tab goes through."""
    for before, after in pairwise(_stops(root)):
        QWidget.setTabOrder(before, after)


def _stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _stops(item.widget() or item.layout())
    elif isinstance(part, QSplitter) and not part.isHidden():
        for position in range(part.count()):
            yield from _stops(part.widget(position))
    elif part and not part.isHidden():
        if part.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield part
        yield from _stops(part.widget() if isinstance(part, QScrollArea) else part.layout())
