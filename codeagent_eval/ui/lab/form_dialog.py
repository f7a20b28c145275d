"""Defines the frame of the Lab's dialogs: a title, a body, an error line and the buttons."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QDialog, QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import Button, Item, column, label, set_text, set_tone
from codeagent_eval.ui.widgets.tab_order import order_tabs
from codeagent_eval.ui.widgets.theme import XL, XS, L, M


class FormDialog(QDialog):
    def __init__(self, window: QWidget, title: str, size: QSize) -> None:
        """Gives the dialog this `size`, or less if the window is smaller."""
        super().__init__(window)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(size.boundedTo(window.size() - QSize(XL, XL)))
        self.error = label(wrap=True)
        self.cancel = Button(tr("Cancel"))
        set_tone(self.error, "red")
        self.error.hide()
        self.cancel.clicked.connect(self.reject)

    def lay_out(self, introduction: str, body: Item, buttons: Item) -> None:
        heading = column(label(self.windowTitle(), "title"), label(introduction, "muted", wrap=True), spacing=XS)
        layout = column(heading, body, self.error, buttons, spacing=M, margins=(XL, L, XL, L))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setAccessibleDescription(introduction)

    def show_error(self, error: str) -> None:
        """Shows an error, and announces it to screen readers. An empty one hides the line."""
        set_text(self.error, error)
        if error:
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, error))

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)
