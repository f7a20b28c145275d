"""The menu bar. Each menu's commands are declared in a module of its own."""

from dataclasses import replace
from typing import TYPE_CHECKING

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
from codeagent_eval.ui.state.commands import Command

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow


def declare_commands(window: "MainWindow") -> None:
    registry = window.commands
    for declare in (declare_file_menu, declare_edit_menu, declare_view_menu):
        declare(window)
    others = {*registry.commands, "evaluate-current"}
    for declare in (declare_session_menu, declare_trace_menu, declare_evaluation_menu):
        declare(window)
    on_sessions = registry.commands.keys() - others
    for declare in (declare_monitor_menu, declare_compare_menu, declare_lab_menu, declare_help_menu):
        declare(window)
    on_sessions |= {each for each in registry.commands if each.startswith("sort-")}
    for command_id in (*on_sessions, "export-atif", "send-trace", "forget", "search", "attention", "all"):
        registry.commands[command_id] = _on_sessions_page(window, registry.commands[command_id])


def _on_sessions_page(window: "MainWindow", command: Command) -> Command:
    """From another page, it would act on a session that the user cannot see."""

    def run() -> None:
        window.show_sessions()
        command.run()

    return replace(command, run=run)
