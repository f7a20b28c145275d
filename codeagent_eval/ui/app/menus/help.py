"""The commands that explain the app and its troubles."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command


def declare_help_menu(window: MainWindow) -> None:
    registry, session_state, do = window.commands, window.session_state, window.operations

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
                do.show_problems,
                "triangle-alert",
                keywords="errors warnings doctor",
                enabled=lambda: bool(session_state.scanner.last and session_state.scanner.last.problems),
            ),
            Command("log", tr("Show the log's folder"), do.show_log_folder, "scroll-text", keywords="logs debug"),
            Command("about", tr("About CodeAgent Eval"), do.show_about, "info", keywords="version"),
        ],
    )
