"""What a view shows in place of its content."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.theme import XL, Theme
from codeagent_eval.ui.widgets.basics import Icon, column, label, row


class EmptyState(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._icon = Icon(theme, "info", size=32)
        self.title, self.text = label(role="heading", wrap=True), label(role="muted", wrap=True)
        for each in (self.title, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(column(None, row(None, self._icon, None), self.title, self.text, None, None, margins=XL))

    def say(self, icon: str, title: str, text: str, tone: str = "faint") -> None:
        self._icon.set_icon(icon, tone)
        self._icon.setVisible(bool(title))
        self.title.setText(title)
        self.text.setText(text)
