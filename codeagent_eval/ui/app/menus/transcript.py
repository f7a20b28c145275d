"""Declares the Transcript submenu. That happens at start-up, so it imports nothing of the tab."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.page_id import PageId


def transcript_submenu(window: MainWindow) -> Submenu:
    navigator = window.navigator

    def show_in_trace() -> None:
        page = window.sessions.transcript
        navigator.show_in_trace(page.trace_target if page else None)

    return Submenu(
        tr("Transcript"),
        "scroll-text",
        [
            Command(
                "show-in-trace",
                tr("Show this step in the trace"),
                show_in_trace,
                "chart-no-axes-gantt",
                shortcut="Ctrl+T",
                keywords="span waterfall",
                enabled=lambda: navigator.tab is Tab.TRANSCRIPT and window.session_state.selected is not None,
                page=PageId.SESSIONS,
            ),
        ],
    )
