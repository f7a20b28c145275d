"""Defines a message that floats over the bottom of the window, without taking the focus."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import Button, Frame, Icon, IconButton, label, row
from codeagent_eval.ui.widgets.theme import XL, M, S, Theme

_NOTE_MS = 6000
_WARNING_MS = 30_000
_MAX_WIDTH = 620
_CHROME_WIDTH = 100


class Toast(Frame):
    """Shows one message at a time, and hides itself after a while."""

    def __init__(self, window: QWidget, theme: Theme) -> None:
        super().__init__("floating", parent=window)
        self._icon = Icon(theme, "info")
        self.message = label(wrap=True)
        close = IconButton(theme, "x", tr("Dismiss"))
        close.clicked.connect(self.hide)
        self._layout = layout = row(self._icon, spacing=M, margins=(M, S, S, S))
        layout.addLayout(row(self.message, margins=(0, 5, 0, 5)), 1)
        self.details = Button(tr("Show"), "link")
        self._show_details: Callable[[], object] | None = None
        self.details.clicked.connect(lambda: self._show_details and self._show_details())
        layout.addWidget(self.details)
        layout.addWidget(close)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def inform(self, text: str) -> None:
        self._show(text, "info", "accent_text")
        self._timer.start(_NOTE_MS)

    def offer(self, text: str, action: str, run: Callable[[], object]) -> None:
        """Shows a note with a button, titled `action`, that calls `run`."""
        self.details.setText(action)
        self._show(text, "info", "accent_text", run)
        self._timer.start(2 * _NOTE_MS)

    def show_busy(self, text: str) -> None:
        """Shows what is being done, until `end_busy` is called or another message takes its place."""
        self._timer.stop()
        self._show(text, "loader-circle", "accent_text")

    def end_busy(self) -> None:
        if not self._timer.isActive():
            self.hide()

    def warn(self, text: str, details: Callable[[], object] | None = None, action: str = "") -> None:
        """Shows a warning for longer than a note. With `details`, it has a button that calls that."""
        self._timer.start(_WARNING_MS)
        self.details.setText(action or tr("Show"))
        self._show(text, "circle-alert", "red", details)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _show(self, text: str, icon: str, tone: str, details: Callable[[], object] | None = None) -> None:
        from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent  # slow to load, so not at start-up

        self._show_details = details
        self.details.setVisible(details is not None)
        self._icon.set_icon(icon, tone)
        self.message.setText(text)
        self.window().installEventFilter(self)
        self.show()  # before it is measured, since a hidden widget's layout is stale
        self._place()
        self.raise_()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _place(self) -> None:
        self._layout.invalidate()
        chrome = _CHROME_WIDTH + (self.details.sizeHint().width() + M if self._show_details else 0)
        width = min(_MAX_WIDTH, self.message.fontMetrics().horizontalAdvance(self.message.text()) + chrome)
        height = self.heightForWidth(width)
        window = self.window()
        self.setGeometry((window.width() - width) // 2, window.height() - height - XL, width, height)
