"""Declares the Edit menu: undo, the clipboard and search."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command
from codeagent_eval.ui.state.page_id import PageId


def declare_edit_menu(window: MainWindow) -> None:
    def for_focus(command_id: str, title: str, icon: str, letter: str) -> Command:
        """Returns a command that sends Ctrl and the letter to the widget that has the focus."""

        def press() -> None:
            if focused := window.focusWidget():
                key = QKeyEvent(QEvent.Type.KeyPress, ord(letter), Qt.KeyboardModifier.ControlModifier)
                QApplication.sendEvent(focused, key)

        return Command(command_id, title, press, icon, shortcut=f"Ctrl+{letter}", is_for_focus=True)

    def find() -> None:
        """Finds in the transcript if it is showing, unless the user is in the session list."""
        sidebar = window.sessions.sidebar
        transcript = window.sessions.transcript
        is_in_list = sidebar.isAncestorOf(window.focusWidget() or window)
        if transcript and transcript.isVisible() and transcript.has_rows and not is_in_list:
            transcript.finder.take_focus()
        else:
            window.commands.run("search-sessions")

    window.commands.add_menu(
        tr("&Edit"),
        [
            Command(
                "undo",
                tr("Undo deleting a result"),
                window.deletions.undo,
                "undo-2",
                shortcut="Ctrl+Z",
                keywords="restore evaluation",
                enabled=lambda: bool(window.deletions.done),
            )
        ],
        [
            for_focus("cut", tr("Cut"), "scissors", "X"),
            for_focus("copy", tr("Copy"), "copy", "C"),
            for_focus("paste", tr("Paste"), "clipboard-paste", "V"),
            for_focus("select-all", tr("Select all"), "square-dashed", "A"),
        ],
        [
            Command("search", tr("Find"), find, "search", shortcut="Ctrl+F"),
            Command(
                "search-sessions",
                tr("Search the sessions"),
                window.sessions.sidebar.focus_search,
                "search",
                shortcut="Ctrl+P",
                keywords="find filter",
                page=PageId.SESSIONS,
            ),
        ],
    )
