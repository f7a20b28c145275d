"""Fills the menu bar. The commands of each menu and submenu are declared in a module of its own."""

from codeagent_eval.ui.app.menus.edit import declare_edit_menu
from codeagent_eval.ui.app.menus.file import declare_file_menu
from codeagent_eval.ui.app.menus.help import declare_help_menu
from codeagent_eval.ui.app.menus.session import declare_session_menu
from codeagent_eval.ui.app.menus.tools import declare_tools_menu
from codeagent_eval.ui.app.menus.view import declare_view_menu
from codeagent_eval.ui.app.window import MainWindow


def declare_commands(window: MainWindow) -> None:
    """Adds every menu, in the order of the menu bar."""
    declare_file_menu(window)
    declare_edit_menu(window)
    declare_view_menu(window)
    declare_session_menu(window)
    declare_tools_menu(window)
    declare_help_menu(window)
