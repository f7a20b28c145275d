"""Declares the Transcript submenu. That happens at start-up, so it imports nothing of the tab."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.page_id import PageId

if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.transcript.page import TranscriptPage


def transcript_submenu(window: MainWindow) -> Submenu:
    navigator = window.navigator

    def is_showing() -> bool:
        return navigator.tab is Tab.TRANSCRIPT and window.session_state.selected is not None

    def command(name: str, title: str, run: "Callable[[TranscriptPage], object]", icon: str, shortcut: str) -> Command:
        def run_on_page() -> None:
            if (page := window.sessions.transcript) and page.has_rows:
                run(page)

        return Command(
            f"transcript-{name}",
            title,
            run_on_page,
            icon,
            shortcut=shortcut,
            keywords="transcript conversation",
            enabled=is_showing,
            page=PageId.SESSIONS,
        )

    def show_in_trace() -> None:
        page = window.sessions.transcript
        navigator.show_in_trace(page.trace_target if page else None)

    return Submenu(
        tr("Transcript"),
        "scroll-text",
        [
            command("find", tr("Find in the transcript"), lambda page: page.finder.take_focus(), "search", ""),
            command("next", tr("Next match"), lambda page: page.finder.go_to_match(1), "chevron-down", "F3"),
            command(
                "previous", tr("Previous match"), lambda page: page.finder.go_to_match(-1), "chevron-up", "Shift+F3"
            ),
        ],
        [
            command(
                "next-prompt", tr("Next prompt"), lambda page: page.view.go_to_prompt(1), "chevron-right", "Alt+Down"
            ),
            command(
                "previous-prompt",
                tr("Previous prompt"),
                lambda page: page.view.go_to_prompt(-1),
                "chevron-left",
                "Alt+Up",
            ),
        ],
        [
            Command(
                "show-in-trace",
                tr("Show this step in the trace"),
                show_in_trace,
                "chart-no-axes-gantt",
                shortcut="Ctrl+T",
                keywords="span waterfall",
                enabled=is_showing,
                page=PageId.SESSIONS,
            ),
        ],
    )
