"""Defines a row that opens to show more."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.widgets.basics import Button, Icon, column, row
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme


class Expander(QWidget):
    """Shows `heading`, and `body` when opened. Fill the body on `opened`, so that closed rows cost nothing."""

    opened = Signal()

    def __init__(self, theme: Theme, accessible_name: str) -> None:
        super().__init__()
        self._chevron = Icon(theme, "chevron-right")
        self.button = Button("")
        self.button.setObjectName("row")
        self.button.setCheckable(True)
        self.button.setAccessibleName(accessible_name)

        self.heading = row(self._chevron, margins=(S, 0, M, 0))
        self.button.setLayout(self.heading)
        self._content = QWidget()
        self.body = column(margins=(32, XS, M, M))
        self._content.setLayout(self.body)
        self.setLayout(column(self.button, self._content, spacing=0))
        self._content.hide()
        self.button.toggled.connect(self._toggle)

    @property
    def is_open(self) -> bool:
        return self.button.isChecked()

    def refresh(self) -> None:
        """Emits `opened` again if the row is open, so that its body is filled anew."""
        if self.is_open:
            self.opened.emit()

    def _toggle(self, is_open: bool) -> None:
        self._chevron.set_icon("chevron-down" if is_open else "chevron-right")
        self.refresh()
        self._content.setVisible(is_open)
