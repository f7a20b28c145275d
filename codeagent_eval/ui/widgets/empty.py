"""Defines what a view shows in place of content that is missing, loading or failed."""

from PySide6.QtCore import Qt

from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.ui.widgets.basics import Button, Frame, Icon, column, label, row, set_text
from codeagent_eval.ui.widgets.theme import XL, M, Theme


class EmptyState(Frame):
    """Fills a whole view with an icon, a title, a text and an optional button."""

    def __init__(self, theme: Theme, style: str = "") -> None:
        super().__init__(style)
        self._icon = Icon(theme, "info", size=32)
        self.action = Button("")
        self.title = label(role="heading", wrap=True)
        self.text = label(role="muted", wrap=True)
        for line in (self.title, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        parts = (row(None, self._icon, None), self.title, self.text, row(None, self.action, None))
        self.setLayout(column(None, *parts, None, spacing=M, margins=XL))
        self.action.hide()

    def show_message(self, icon: str, title: str, text: str, action: str = "", tone: str = "faint") -> None:
        self._icon.set_icon(icon, tone)
        self._icon.setVisible(bool(title))
        self.title.setText(title)
        set_text(self.text, text)
        self.action.setText(action)
        self.action.setAccessibleDescription(join_sentences(title, text))
        self.action.setVisible(bool(action))


class Placeholder(EmptyState):
    """Shows an empty state among other content, in a dashed outline. It appears when it is given a message."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "placeholder")
        self.setMinimumHeight(220)

    def show_message(self, icon: str, title: str, text: str, action: str = "", tone: str = "faint") -> None:
        super().show_message(icon, title, text, action, tone)
        if self.parent():  # or it would flash up as a window of its own
            self.show()
