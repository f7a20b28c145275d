"""Builds the strip of buttons along the window's left edge."""

from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.app.pages import Pages
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import Frame, Icon, IconButton, column, row
from codeagent_eval.ui.widgets.theme import XS, L, S, Theme

_WIDTH = 58


def rail(pages: Pages, commands: CommandRegistry, theme: Theme) -> QWidget:
    def command_button(command_id: str) -> IconButton:
        command = commands.commands[command_id]
        button = IconButton(theme, command.icon, command.title.rstrip("…"), 20)
        button.setToolTip(f"{button.toolTip()}  ({command.shortcut_text})")
        button.clicked.connect(lambda: commands.run(command_id))
        return button

    logo = row(None, Icon(theme, "app", size=28), None, spacing=0, margins=(0, 0, 0, L))
    items = (
        logo,
        *pages.buttons.values(),
        command_button("palette"),
        command_button("refresh"),
        None,
        command_button("settings"),
    )
    strip = Frame("rail", column(*items, spacing=XS, margins=(S, L, S, S)))
    strip.setFixedWidth(_WIDTH)
    return strip
