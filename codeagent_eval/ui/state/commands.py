"""The command registry. A command is declared once, and feeds the menus, palette, shortcuts and tray."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QMainWindow

from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.ui.state.page_id import PageId
from codeagent_eval.ui.widgets.basics import Button, IconButton
from codeagent_eval.ui.widgets.theme import Theme

# macOS moves these to the app's own menu. Left to guess from the titles, Qt would move others too.
_ROLES = {
    "settings": QAction.MenuRole.PreferencesRole,
    "about": QAction.MenuRole.AboutRole,
    "quit": QAction.MenuRole.QuitRole,
}


@dataclass(frozen=True)
class Command:
    id: str
    title: str
    run: Callable[[], object]
    icon: str
    shortcut: str = ""
    """`Ctrl` is Cmd on macOS."""
    keywords: str = ""
    """Other words that find it in the palette."""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    subject: Callable[[], str] = str
    """What it would act on, where that is not the selection."""
    is_for_focus: bool = False
    """The focused widget takes its keys itself, so the menu only shows them and the palette leaves it out."""
    page: PageId | None = None
    """This page is opened before the command runs, so that the user can see what it acts on."""

    @property
    def full_title(self) -> str:
        return labelled(self.title, subject) if (subject := self.subject()) else self.title

    @property
    def shortcut_text(self) -> str:
        return QKeySequence(self.shortcut).toString(QKeySequence.SequenceFormat.NativeText)


class CommandRegistry(QObject):
    def __init__(self, window: QMainWindow, theme: Theme, open_page: Callable[[PageId], None]) -> None:
        super().__init__(window)
        self._open_page = open_page
        self._window, self._theme = window, theme
        self.commands: dict[str, Command] = {}
        self.actions: dict[str, QAction] = {}
        self.menus: dict[str, list[Command]] = {}
        """By title, without its mnemonic."""
        self._states: dict[str, tuple[str, bool]] = {}
        theme.changed.connect(self._paint_icons)

    def add_menu(self, title: str, *groups: list[Command]) -> None:
        menu = self._window.menuBar().addMenu(title)
        menu.aboutToShow.connect(self._paint_icons)
        menu.aboutToShow.connect(self.update)
        self.menus[re.sub(r"\(&.\)|&", "", title)] = [command for group in groups for command in group]
        for group in groups:
            menu.addSeparator()
            for command in group:
                menu.addAction(self._register(command))

    def run(self, command_id: str) -> None:
        if (command := self.commands[command_id]).enabled():
            if command.page:
                self._open_page(command.page)
            command.run()
        self.update()

    def button(self, command_id: str, role: str = "", text: str = "") -> Button:
        """A button that runs the command, and is enabled when it is."""
        command = self.commands[command_id]
        icon = "" if role == "link" else command.icon
        made = Button(text or command.title, role, self._theme if icon else None, icon)
        made.setToolTip(self.tip(command_id) if command.shortcut else "")
        self._bind(made, command_id)
        return made

    def icon_button(self, command_id: str) -> IconButton:
        command = self.commands[command_id]
        made = IconButton(self._theme, command.icon, command.title.rstrip("…"))
        made.setToolTip(self.tip(command_id))
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._bind(made, command_id)
        return made

    def tip(self, command_id: str) -> str:
        command = self.commands[command_id]
        return f"{command.title}  ({command.shortcut_text})" if command.shortcut else command.title

    def update(self) -> None:
        for key, command in self.commands.items():
            title, is_enabled = state = command.full_title, command.enabled()
            if state != self._states.get(key):  # this runs several times for each session that is opened
                self._states[key] = state
                self.actions[key].setText(title.replace("&", "&&"))
                self.actions[key].setEnabled(is_enabled)
            if command.checked:
                self.actions[key].setChecked(command.checked())

    def _bind(self, button: QAbstractButton, command_id: str) -> None:
        button.setEnabled(self.actions[command_id].isEnabled())
        button.clicked.connect(lambda: self.run(command_id))
        self.actions[command_id].enabledChanged.connect(button.setEnabled)

    def _register(self, command: Command) -> QAction:
        action = QAction(command.title, self._window)
        action.setShortcut(QKeySequence(command.shortcut))
        action.setMenuRole(_ROLES.get(command.id, QAction.MenuRole.NoRole))
        if command.is_for_focus:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setCheckable(command.checked is not None)
        action.triggered.connect(lambda: self.run(command.id))
        self.commands[command.id], self.actions[command.id] = command, action
        return action

    def _paint_icons(self) -> None:
        for key, command in self.commands.items():
            if command.checked is None:
                self.actions[key].setIcon(self._theme.icon(command.icon))
