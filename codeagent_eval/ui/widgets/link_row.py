"""Defines a row of labels that acts as one button."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLabel, QSizePolicy

from codeagent_eval.ui.widgets.basics import label
from codeagent_eval.ui.widgets.theme import Theme


class LinkRow(QAbstractButton):
    """Acts as a button that, unlike a push button, is as tall as its layout."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    @staticmethod
    def text_label(role: str = "") -> QLabel:
        """Returns a wrapping label that leaves clicks to the row."""
        widget = label(role=role, wrap=True)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        return widget

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.underMouse() or self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(self._theme.color("accent_text", float(self.hasFocus())))
                painter.setBrush(self._theme.color("hover", float(self.underMouse())))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
