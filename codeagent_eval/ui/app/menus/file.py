"""Declares the File menu, whose commands add sources, export, open the settings and quit."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.menus.export import export_submenu
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId


def declare_file_menu(window: MainWindow) -> None:
    registry = window.commands
    session_state = window.session_state
    operations = window.operations

    def has_selection() -> bool:
        return session_state.selected is not None

    registry.add_menu(
        tr("&File"),
        [
            Command(
                "open",
                tr("Open…"),
                operations.open_files,
                "file",
                shortcut="Ctrl+O",
                keywords="add source log database import",
            ),
            Command(
                "open-folder",
                tr("Open folder…"),
                operations.open_folder,
                "folder-open",
                shortcut="Ctrl+Shift+O",
                keywords="add source",
            ),
            Command(
                "refresh",
                tr("Look for new sessions"),
                operations.refresh,
                "refresh-cw",
                shortcut="Ctrl+R",
                keywords="refresh reload scan",
            ),
            Command(
                "stop",
                tr("Stop reading sessions"),
                session_state.scanner.stop,
                "circle-stop",
                keywords="cancel indexing",
                enabled=lambda: session_state.scanner.progress is not None,
            ),
        ],
        [
            Command(
                "demo",
                tr("Try the demo"),
                operations.show_demo,
                "flask-conical",
                keywords="sample example",
                enabled=lambda: not session_state.scope.demo,
            ),
            Command(
                "everyday",
                tr("Show my sessions"),
                operations.show_everyday,
                "list-checks",
                keywords="leave exit demo",
                enabled=lambda: not session_state.scope.is_everyday,
            ),
        ],
        [
            export_submenu(window),
            Command(
                "forget",
                tr("Forget this session…"),
                lambda: operations.forget_session(window.deletions.make_final),
                "eraser",
                keywords="delete remove privacy",
                enabled=has_selection,
                page=PageId.SESSIONS,
            ),
            Command(
                "remember", tr("Read forgotten sessions again"), operations.remember_all, "undo-2", keywords="restore"
            ),
        ],
        [
            Command(
                "settings",
                tr("Settings…"),
                lambda: window.preferences.edit("general"),
                "settings",
                shortcut="Ctrl+,",
                keywords="preferences shortcut login",
            ),
            Submenu(
                tr("Set up"),
                "wrench",
                [
                    Command(
                        "sources",
                        tr("Choose the sources…"),
                        lambda: window.preferences.edit("sources"),
                        "folder-open",
                        keywords="agents folders",
                    ),
                    Command(
                        "judge",
                        tr("Set up the judge…"),
                        lambda: window.preferences.edit("judge"),
                        "scale",
                        keywords="model provider api key llm",
                    ),
                    Command(
                        "budgets",
                        tr("Set budgets and alerts…"),
                        lambda: window.preferences.edit("budgets"),
                        "wallet",
                        keywords="cost notifications",
                    ),
                ],
            ),
        ],
        [
            Command("close", tr("Close the window"), window.close, "x", shortcut="Ctrl+W", keywords="hide tray"),
            Command(
                "quit", tr("Quit"), window.quit_requested.emit, "log-out", shortcut="Ctrl+Q", keywords="exit close"
            ),
        ],
    )
