"""Defines commands. A command is declared once, and feeds the menus, palette, shortcuts and tray."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QMainWindow, QMenu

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
    """Describes something that the user can do. Commands are declared in `ui/app/menus`."""

    id: str
    title: str
    run: Callable[[], object]
    icon: str
    shortcut: str = ""
    """`Ctrl` is Cmd on macOS."""
    keywords: str = ""
    """These other words find it in the palette."""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    subject: Callable[[], str] = str
    """It returns the name of what the command would act on, where that is not the selection."""
    is_for_focus: bool = False
    """The focused widget takes its keys itself, so the menu only shows them and the palette leaves it out."""
    page: PageId | None = None
    """This page is opened before the command runs, so that the user can see what it acts on."""
    menu_title: str = ""
    """The menu shows this shorter title, where the name of the submenu says the rest."""

    @property
    def full_title(self) -> str:
        subject = self.subject()
        return labelled(self.title, subject) if subject else self.title

    @property
    def shortcut_text(self) -> str:
        return QKeySequence(self.shortcut).toString(QKeySequence.SequenceFormat.NativeText)


class Submenu:
    """Describes a menu inside a menu of the menu bar. A separator stands between its groups."""

    def __init__(self, title: str, icon: str, *groups: list[Command]) -> None:
        self.title = title
        self.icon = icon
        self.groups = groups


class CommandRegistry(QObject):
    """Holds every command with its menu action, runs commands by id, and makes buttons for them."""

    def __init__(self, window: QMainWindow, theme: Theme, open_page: Callable[[PageId], None]) -> None:
        super().__init__(window)
        self._open_page = open_page
        self._window = window
        self._theme = theme
        self.commands: dict[str, Command] = {}
        self.actions: dict[str, QAction] = {}
        self.menus: dict[str, list[Command]] = {}
        """It holds each menu's commands by the menu's title, without the mnemonic. A submenu counts as a menu."""
        self._submenu_icons: list[tuple[QMenu, str]] = []
        self._states: dict[str, tuple[str, bool]] = {}
        theme.changed.connect(self.paint_icons)

    def add_menu(self, title: str, *groups: Sequence[Command | Submenu]) -> None:
        """Adds a menu to the menu bar and registers its commands. A separator stands between the groups."""
        menu = self._window.menuBar().addMenu(title)
        menu.aboutToShow.connect(self.paint_icons)
        menu.aboutToShow.connect(self.update)
        self._fill(menu, groups)

    def run(self, command_id: str) -> None:
        """Runs the command if it is enabled, after opening its page."""
        command = self.commands[command_id]
        if command.enabled():
            if command.page:
                self._open_page(command.page)
            command.run()
        self.update()

    def button(self, command_id: str, role: str = "", text: str = "") -> Button:
        """Returns a button that runs the command, and is enabled when the command is."""
        command = self.commands[command_id]
        icon = "" if role == "link" else command.icon
        button = Button(text or command.title, role, self._theme if icon else None, icon)
        button.setToolTip(self.tip(command_id) if command.shortcut else "")
        self._bind(button, command_id)
        return button

    def icon_button(self, command_id: str) -> IconButton:
        command = self.commands[command_id]
        button = IconButton(self._theme, command.icon, command.title.rstrip("…"))
        button.setToolTip(self.tip(command_id))
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._bind(button, command_id)
        return button

    def tip(self, command_id: str) -> str:
        """Returns a tooltip with the command's title and shortcut."""
        command = self.commands[command_id]
        return f"{command.title}  ({command.shortcut_text})" if command.shortcut else command.title

    def update(self) -> None:
        """Brings every action's title, enabled state and check mark up to date."""
        for key, command in self.commands.items():
            title = command.menu_title or command.full_title
            is_enabled = command.enabled()
            state = (title, is_enabled)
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

    def _fill(self, menu: QMenu, groups: Sequence[Sequence[Command | Submenu]]) -> None:
        listed = self.menus.setdefault(re.sub(r"\(&.\)|&", "", menu.title()), [])
        for group in groups:
            menu.addSeparator()
            for item in group:
                if isinstance(item, Submenu):
                    submenu = menu.addMenu(item.title)
                    self._submenu_icons.append((submenu, item.icon))
                    self._fill(submenu, item.groups)
                else:
                    listed.append(item)
                    menu.addAction(self._register(item))

    def _register(self, command: Command) -> QAction:
        action = QAction(command.menu_title or command.title, self._window)
        action.setShortcut(QKeySequence(command.shortcut))
        action.setMenuRole(_ROLES.get(command.id, QAction.MenuRole.NoRole))
        if command.is_for_focus:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setCheckable(command.checked is not None)
        action.triggered.connect(lambda: self.run(command.id))
        self.commands[command.id] = command
        self.actions[command.id] = action
        return action

    def paint_icons(self) -> None:
        """Gives the actions their icons. A menu calls it before it shows, so that start-up loads none."""
        for submenu, icon in self._submenu_icons:
            submenu.setIcon(self._theme.icon(icon))
        for key, command in self.commands.items():
            if command.checked is None:
                self.actions[key].setIcon(self._theme.icon(command.icon))
