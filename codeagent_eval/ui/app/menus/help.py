"""Declares the Help menu."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command


def declare_help_menu(window: MainWindow) -> None:
    registry = window.commands
    session_state = window.session_state
    operations = window.operations

    registry.add_menu(
        tr("&Help"),
        [
            Command(
                "shortcuts",
                tr("Keyboard shortcuts"),
                window.show_shortcuts,
                "keyboard",
                shortcut="F1",
                keywords="keys help",
            )
        ],
        [
            Command(
                "problems",
                tr("Show what could not be read"),
                operations.show_problems,
                "triangle-alert",
                keywords="errors warnings doctor",
                enabled=lambda: bool(session_state.scanner.last and session_state.scanner.last.problems),
            ),
            Command(
                "log", tr("Show the log's folder"), operations.show_log_folder, "scroll-text", keywords="logs debug"
            ),
            Command("about", tr("About CodeAgent Eval"), operations.show_about, "info", keywords="version"),
        ],
    )
