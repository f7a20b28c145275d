"""Fills the menu bar. Each menu's commands are declared in a module of its own."""

from codeagent_eval.ui.app.menus.compare import declare_compare_menu
from codeagent_eval.ui.app.menus.edit import declare_edit_menu
from codeagent_eval.ui.app.menus.evaluation import declare_evaluation_menu
from codeagent_eval.ui.app.menus.file import declare_file_menu
from codeagent_eval.ui.app.menus.help import declare_help_menu
from codeagent_eval.ui.app.menus.lab import declare_lab_menu
from codeagent_eval.ui.app.menus.monitor import declare_monitor_menu
from codeagent_eval.ui.app.menus.session import declare_session_menu
from codeagent_eval.ui.app.menus.trace import declare_trace_menu
from codeagent_eval.ui.app.menus.view import declare_view_menu
from codeagent_eval.ui.app.window import MainWindow


def declare_commands(window: MainWindow) -> None:
    """Adds every menu, in the order of the menu bar."""
    declare_file_menu(window)
    declare_edit_menu(window)
    declare_view_menu(window)
    declare_session_menu(window)
    declare_trace_menu(window)
    declare_evaluation_menu(window)
    declare_monitor_menu(window)
    declare_compare_menu(window)
    declare_lab_menu(window)
    declare_help_menu(window)
