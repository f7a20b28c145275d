"""Defines the drop-down list of a filter."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

_WIDTH = 150
_POPUP_WIDTH = 280


class Choice(QComboBox):
    """Offers the values of one filter. Its first entry turns the filter off."""

    def __init__(self, name: str, everything: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription(name)  # on Linux, Qt gives the choice in place of the name
        self.setFixedWidth(_WIDTH)
        self.setMaxVisibleItems(16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.addItem(everything)
        self._names: Mapping[str, str] = {}

    def offer(self, names: Mapping[str, str]) -> None:
        """Replaces the entries, keeping the current choice among them. It does nothing while the list is open."""
        chosen = self.currentData()
        names = dict(names)
        if chosen is not None and chosen not in names:
            names[chosen] = self.currentText()
        if names == self._names or self.view().isVisible():
            return
        self._names = names
        self.blockSignals(True)
        self.model().removeRows(1, self.count() - 1)
        for key, name in names.items():
            self.addItem(name, key)
        self.choose(chosen)
        self.blockSignals(False)

    def choose(self, key: str | None) -> None:
        self.setCurrentIndex(0 if key is None else self.findData(key))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 32, _POPUP_WIDTH))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
