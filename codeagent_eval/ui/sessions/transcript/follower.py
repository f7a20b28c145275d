"""Keeps a live transcript at its end."""

from PySide6.QtCore import QEvent, QObject

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.sessions.transcript.view import TranscriptView
from codeagent_eval.ui.widgets.basics import Button
from codeagent_eval.ui.widgets.theme import L, Theme


class LiveFollower(QObject):
    """Follows the end of a live transcript until the user scrolls away, and then offers a button to follow again."""

    def __init__(self, view: TranscriptView, theme: Theme) -> None:
        super().__init__(view)
        self._view = view
        self._is_live = False
        self.button = Button(tr("Follow live"), "primary", theme, "chevron-down")
        self.button.setToolTip(tr("Go to the end, and stay there as the agent works  (End)"))
        self.button.setParent(view)
        self.button.hide()
        self.button.clicked.connect(self._follow)
        view.moved.connect(self._show_button)
        view.installEventFilter(self)

    def set_live(self, is_live: bool) -> None:
        self._is_live = self._view.keeps_to_end = is_live
        self._show_button()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._show_button()
        return False

    def _follow(self) -> None:
        self._view.setFocus()
        self._view.go_to_end()

    def _show_button(self) -> None:
        button = self.button
        is_offered = self._is_live and not self._view.is_at_end
        button.setVisible(is_offered)
        if is_offered:
            button.adjustSize()
            button.move(self._view.viewport().width() - button.width() - L, self._view.height() - button.height() - L)
