"""The menu bar, and the commands of the menus that have no module of their own."""

from dataclasses import replace
from typing import TYPE_CHECKING

from codeagent_eval.core.i18n import tr
from codeagent_eval.ui.commands import Command
from codeagent_eval.ui.compare_menu import declare_compare_menu
from codeagent_eval.ui.evaluation_menu import declare_evaluation_menu
from codeagent_eval.ui.lab_menu import declare_lab_menu
from codeagent_eval.ui.monitor_menu import declare_monitor_menu
from codeagent_eval.ui.session_menu import declare_session_menu

if TYPE_CHECKING:
    from codeagent_eval.ui.window import MainWindow


def declare_commands(window: "MainWindow") -> None:
    registry, workspace, do = window.commands, window.workspace, window.operations

    def has_selection() -> bool:
        return workspace.selected is not None

    def theme(choice: str, title: str, icon: str) -> Command:
        return Command(
            f"theme-{choice}",
            title,
            lambda: do.choose_theme(choice),
            icon,
            keywords="appearance mode",
            checked=lambda: window.theme.choice == choice,
        )

    registry.add_menu(
        tr("&File"),
        [
            Command("open", tr("Open…"), do.open_files, "file", "Ctrl+O", "add source log database import"),
            Command("open-folder", tr("Open folder…"), do.open_folder, "folder-open", "Ctrl+Shift+O", "add source"),
            Command("refresh", tr("Look for new sessions"), do.refresh, "refresh-cw", "Ctrl+R", "refresh reload scan"),
            Command(
                "stop",
                tr("Stop reading sessions"),
                workspace.scanner.stop,
                "circle-stop",
                keywords="cancel indexing",
                enabled=lambda: workspace.scanner.progress is not None,
            ),
        ],
        [
            Command(
                "demo",
                tr("Try the demo"),
                do.show_demo,
                "flask-conical",
                keywords="sample example",
                enabled=lambda: not workspace.sessions.scope.demo,
            ),
            Command(
                "everyday",
                tr("Show my sessions"),
                do.show_everyday,
                "list-checks",
                keywords="leave exit demo",
                enabled=lambda: not workspace.sessions.scope.is_everyday,
            ),
        ],
        [
            Command("settings", tr("Settings…"), do.edit_sources, "settings", "Ctrl+,", "preferences sources"),
            Command("judge", tr("Set up the judge…"), do.edit_judge, "scale", keywords="model provider api key llm"),
            Command("budgets", tr("Set budgets and alerts…"), do.edit_budgets, "wallet", keywords="cost notifications"),
        ],
        [
            Command(
                "export-atif",
                tr("Export the session as ATIF…"),
                do.export_session,
                "download",
                keywords="trajectory transcript",
                enabled=has_selection,
            ),
            Command(
                "send-trace",
                tr("Send the trace to a collector…"),
                do.send_trace,
                "send",
                keywords="export otlp opentelemetry otel phoenix jaeger spans",
                enabled=has_selection,
            ),
            Command(
                "forget",
                tr("Forget this session…"),
                do.forget_session,
                "eraser",
                keywords="delete remove privacy",
                enabled=has_selection,
            ),
            Command("remember", tr("Read forgotten sessions again"), do.remember_all, "undo-2", keywords="restore"),
        ],
        [Command("quit", tr("Quit"), window.quit_requested.emit, "log-out", "Ctrl+Q", "exit close")],
    )
    others = {*registry.commands, "evaluate-current"}
    declare_session_menu(window)
    declare_evaluation_menu(window)
    on_sessions = registry.commands.keys() - others
    declare_monitor_menu(window)
    declare_compare_menu(window)
    declare_lab_menu(window)
    registry.add_menu(
        tr("&View"),
        [
            Command("sessions", tr("Show the sessions"), window.show_sessions, "list-checks", "Ctrl+0", "list home"),
            Command("palette", tr("Command palette"), window.open_palette, "command", "Ctrl+K"),
            Command(
                "search", tr("Search the sessions"), window.sidebar.focus_search, "search", "Ctrl+F", "find filter"
            ),
            Command(
                "attention",
                tr("Show only what needs attention"),
                window.finder.toggle_attention,
                "inbox",
                "Ctrl+Shift+A",
                "triage queue filter",
                checked=lambda: window.finder.query.needs_attention,
            ),
            Command(
                "all",
                tr("Show sub-agents and archived sessions"),
                do.toggle_archived,
                "history",
                keywords="all sub-agents",
                checked=lambda: workspace.include_all,
            ),
        ],
        [
            theme("system", tr("Theme: follow the system"), "monitor"),
            theme("light", tr("Theme: light"), "sun"),
            theme("dark", tr("Theme: dark"), "moon"),
        ],
    )
    registry.add_menu(
        tr("&Help"),
        [
            Command(
                "problems",
                tr("Show what could not be read"),
                do.show_problems,
                "triangle-alert",
                keywords="errors warnings doctor",
                enabled=lambda: bool(workspace.scanner.last and workspace.scanner.last.problems),
            ),
            Command("log", tr("Show the log's folder"), do.show_log_folder, "scroll-text", keywords="logs debug"),
            Command("about", tr("About CodeAgent Eval"), do.show_about, "info", keywords="version"),
        ],
    )
    for command_id in (*on_sessions, "export-atif", "send-trace", "forget", "search", "attention", "all"):
        registry.commands[command_id] = _on_sessions_page(window, registry.commands[command_id])


def _on_sessions_page(window: "MainWindow", command: Command) -> Command:
    """From another page, it would act on a session that the user cannot see."""

    def run() -> None:
        window.show_sessions()
        command.run()

    return replace(command, run=run)
