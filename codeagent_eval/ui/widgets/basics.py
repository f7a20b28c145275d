"""Defines labels, buttons and layouts. Labels are plain text, or Qt would take a session's text for HTML."""

import html
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from codeagent_eval.ui.widgets.eliding import elided
from codeagent_eval.ui.widgets.theme import L, M, S, Theme

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | None
"""In `row` and `column`, `None` is a stretch."""
Margins = int | tuple[int, int, int, int]


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Returns a plain-text label. `role` picks its style, and a wrapping label's text can be selected."""
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    if wrap:
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.setAlignment(Qt.AlignmentFlag.AlignTop)
        widget.setMinimumWidth(1)  # or one long path would widen the whole page
    return widget


def set_text(target: QLabel, text: str | None) -> None:
    """Sets the label's text, and hides the label while that is empty."""
    target.setText(text or "")
    target.setVisible(bool(text))


def set_tone(widget: QWidget, tone: str) -> None:
    """Colours the widget with one of the theme's tones, such as `muted` or `red`."""
    _restyle(widget, "tone", tone)


def _restyle(widget: QWidget, name: str, value: object) -> None:
    if (widget.property(name) or None) != (value or None):
        widget.setProperty(name, value)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """Returns a tooltip that shows the text as it is, and never as HTML."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def row(*items: Item, spacing: int = S, margins: Margins = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = S, margins: Margins = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


class Frame(QFrame):
    """Holds a layout on a styled background. `name` picks the style, such as `card`, `callout` or `rule`."""

    def __init__(self, name: str, layout: QLayout | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName(name)
        if layout is not None:
            self.setLayout(layout)


def card(*items: Item, spacing: int = S, margins: Margins = (L, M, L, M)) -> QFrame:
    return Frame("card", column(*items, spacing=spacing, margins=margins))


def rule() -> QFrame:
    """Returns a thin horizontal line."""
    line = Frame("rule")
    line.setFixedHeight(1)
    return line


def clear(layout: QLayout) -> None:
    """Removes and deletes everything in the layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def _filled(layout: Box, items: tuple[Item, ...], spacing: int, margins: Margins) -> Box:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


class ElidedLabel(QLabel):
    """Shows one line in whatever width it is given, and the whole text in a tooltip if it is cut short."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = elided(self.fontMetrics(), self.text(), self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.fontMetrics().horizontalAdvance(self.text()) > self.width():
            QToolTip.showText(event.globalPos(), plain_tip(self.text()), self)
            return True
        return super().event(event)


class Icon(QLabel):
    """Shows one of the app's icons, in a tone that follows the theme."""

    def __init__(self, theme: Theme, name: str, tone: str = "muted", size: int = 16) -> None:
        super().__init__()
        self._theme = theme
        self._size = size
        self.setFixedSize(size, size)
        self.set_icon(name, tone)
        theme.changed.connect(self._paint)

    def set_icon(self, name: str, tone: str = "muted") -> None:
        self._name = name
        self._tone = tone
        self._paint()

    def _paint(self) -> None:
        self.setPixmap(self._theme.pixmap(self._name, self._tone, self._size))


class Button(QPushButton):
    """Shows a push button, whose `role` is `primary`, `danger`, `quiet`, `link`, `segment`, `verdict` or empty."""

    def __init__(self, text: str, role: str = "", theme: Theme | None = None, icon: str = "") -> None:
        # Qt leaves no gap between a styled button's icon and its text.
        super().__init__(f" {text}" if icon else text)
        self.setProperty("role", role)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self._theme = theme
        self._icon = icon
        self._tone = "on_accent" if role == "primary" else "muted"
        if theme:
            theme.changed.connect(self._paint)
            self._paint()

    def set_icon(self, icon: str, tone: str) -> None:
        self._icon = icon
        self.set_icon_tone(tone)

    def set_icon_tone(self, tone: str) -> None:
        self._tone = tone
        self._paint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Qt itself takes only Space
            self.click()
        else:
            super().keyPressEvent(event)

    def _paint(self) -> None:
        if self._theme:
            self.setIcon(self._theme.icon(self._icon, self._tone))


class IconButton(QToolButton):
    def __init__(self, theme: Theme, icon: str, name: str, size: int = 16, tone: str = "muted") -> None:
        super().__init__()
        self.setToolTip(name)
        self.setAccessibleName(name)
        self.setIconSize(QSize(size, size))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._theme = theme
        self._icon = icon
        self._tone = tone
        theme.changed.connect(self._paint)
        self._paint()

    def set_icon(self, icon: str, name: str) -> None:
        """Gives the button another icon and another name."""
        self._icon = icon
        self.setToolTip(name)
        self.setAccessibleName(name)
        self._paint()

    def set_current(self, tone: str | None) -> None:
        """Highlights the button in this tone as the current choice. `None` removes the highlight."""
        self._tone = tone or "muted"
        _restyle(self, "current", tone is not None)
        self._paint()

    def _paint(self) -> None:
        self.setIcon(self._theme.icon(self._icon, self._tone, self.iconSize().width()))


class Callout(Frame):
    """Shows a tinted note with an optional action, and is hidden while it has no text."""

    def __init__(self, theme: Theme, icon: str = "info", action: str = "") -> None:
        super().__init__("callout")
        self.icon = Icon(theme, icon, "accent_text")
        self.message = label(wrap=True)
        self.action = Button(action, "link")
        layout = row(margins=(M, S, M, S))
        level = Qt.AlignmentFlag.AlignVCenter if action else Qt.AlignmentFlag.AlignTop
        layout.addWidget(self.icon, alignment=level)
        layout.addWidget(self.message, 1, Qt.AlignmentFlag.AlignVCenter)
        layout.addWidget(self.action)
        self.setLayout(layout)
        self.action.setVisible(bool(action))
        self.hide()

    def show_message(self, text: str | None) -> None:
        self.message.setText(text or "")
        self.setVisible(bool(text))
