"""Every command of the app, by menu."""

from typing import TYPE_CHECKING

from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line
from codeagent_eval.ui.commands import Command
from codeagent_eval.ui.session_menu import declare_session_menu

if TYPE_CHECKING:
    from codeagent_eval.ui.window import MainWindow


def declare_commands(window: "MainWindow") -> None:
    registry, workspace, evaluations, do = (window.commands, window.workspace, window.evaluations, window.operations)

    def can_evaluate() -> bool:
        readable = workspace.view is None or workspace.view.analysis is not None
        return bool(workspace.selected and workspace.selected.grade) and readable and not evaluations.selected_run

    def has_selection() -> bool:
        return workspace.selected is not None

    def has_result() -> bool:
        return bool(workspace.result and workspace.result.grade)

    def current_title() -> str:
        current = workspace.overview.current
        return one_line(current.display_title, 40) if current else ""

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
    declare_session_menu(window)
    registry.add_menu(
        tr("&Evaluation"),
        [
            Command(
                "evaluate",
                tr("Deep evaluate"),
                do.evaluate_selected,
                "cheese",
                "Ctrl+E",
                "judge review grade",
                can_evaluate,
            ),
            Command(
                "evaluate-rules",
                tr("Save the rules' grade"),
                do.save_rules_grade,
                "list-checks",
                keywords="evaluate",
                enabled=can_evaluate,
            ),
            Command(
                "evaluate-current",
                tr("Evaluate current session"),
                evaluations.start_current,
                "play",
                "Ctrl+Shift+E",
                "latest",
                subject=current_title,
            ),
            Command(
                "cancel",
                tr("Cancel the evaluation"),
                do.cancel_selected,
                "x",
                "Ctrl+.",
                "stop",
                lambda: evaluations.selected_run is not None,
            ),
            Command(
                "classic",
                tr("Show the classic grade"),
                workspace.toggle_classic,
                "scale",
                keywords="rubric evidence original formulas",
                enabled=lambda: workspace.can_switch_rubric,
                checked=lambda: workspace.shows_classic,
            ),
        ],
        [
            Command(
                "export-md",
                tr("Export as Markdown…"),
                lambda: do.export("md"),
                "download",
                "Ctrl+S",
                "save report share",
                has_result,
            ),
            Command(
                "export-json",
                tr("Export as JSON…"),
                lambda: do.export("json"),
                "download",
                keywords="save report",
                enabled=has_result,
            ),
            Command(
                "delete",
                tr("Delete this result…"),
                do.delete_result,
                "trash",
                keywords="remove history",
                enabled=lambda: workspace.result_is_saved,
            ),
        ],
    )
    registry.add_menu(
        tr("&View"),
        [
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
            Command("about", tr("About CodeAgent Eval"), do.show_about, "info", keywords="version"),
        ],
    )
