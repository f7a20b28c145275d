"""Declares the Tools menu, whose commands work on more than the selected session."""

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.menus.bulk import bulk_submenu
from codeagent_eval.ui.app.menus.compare import compare_submenu
from codeagent_eval.ui.app.menus.lab import lab_submenu
from codeagent_eval.ui.app.menus.monitor import monitor_submenu
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command


def declare_tools_menu(window: MainWindow) -> None:
    session_state = window.session_state
    evaluations = window.evaluations

    def current_title() -> str:
        current = session_state.listing.current
        return one_line(current.display_title, 40) if current else ""

    window.commands.add_menu(
        tr("&Tools"),
        [monitor_submenu(window), compare_submenu(window), lab_submenu(window)],
        [
            Command(
                "evaluate-current",
                tr("Evaluate current session"),
                evaluations.start_current,
                "play",
                shortcut="Ctrl+Shift+E",
                keywords="latest",
                subject=current_title,
            ),
            bulk_submenu(window),
        ],
    )
