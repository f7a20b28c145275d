"""Declares the View menu, whose commands choose what the window shows and how it looks."""

import sys

from PySide6.QtCore import Qt

from codeagent_eval.core.text import languages
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId

_OTHER_NAMES = {languages.ENGLISH: "英语 英文", languages.CHINESE: "chinese"}


def declare_view_menu(window: MainWindow) -> None:
    registry = window.commands
    session_state = window.session_state
    operations = window.operations

    def order(name: str, title: str, menu_title: str, keywords: str) -> Command:
        return Command(
            f"sort-{name}",
            title,
            lambda: window.session_filter.sort(name),
            "arrow-down-wide-narrow",
            keywords=f"order sessions {keywords}",
            checked=lambda: window.session_filter.query.order == name,
            page=PageId.SESSIONS,
            menu_title=menu_title,
        )

    def theme(choice: str, title: str, menu_title: str, icon: str) -> Command:
        return Command(
            f"theme-{choice}",
            title,
            lambda: window.preferences.choose_theme(choice),
            icon,
            keywords="appearance mode",
            checked=lambda: window.theme.choice == choice,
            menu_title=menu_title,
        )

    def language(choice: str, title: str, menu_title: str) -> Command:
        return Command(
            f"language-{choice}",
            title,
            lambda: window.preferences.choose_language(choice),
            "languages",
            keywords=f"language 语言 {_OTHER_NAMES.get(choice, '')}",
            checked=lambda: session_state.app.settings.language == choice,
            menu_title=menu_title,
        )

    registry.add_menu(
        tr("&View"),
        [Command("palette", tr("Command palette"), window.open_palette, "command", shortcut="Ctrl+K")],
        [
            Command(
                "overview",
                tr("Show the Overview"),
                lambda: window.pages.open(PageId.OVERVIEW),
                "gauge",
                shortcut="Ctrl+8",
                keywords="lessons review insights first try rework shipped models waiting",
            ),
            Command(
                "sessions",
                tr("Show the sessions"),
                window.shell.show_sessions,
                "list-checks",
                shortcut="Ctrl+0",
                keywords="list home",
            ),
        ],
        [
            Command(
                "attention",
                tr("Show only what needs attention"),
                window.session_filter.toggle_attention,
                "inbox",
                shortcut="Ctrl+Shift+A",
                keywords="triage queue filter",
                checked=lambda: window.session_filter.query.needs_attention,
                page=PageId.SESSIONS,
            ),
            Command(
                "all",
                tr("Show sub-agents and archived sessions"),
                operations.toggle_archived,
                "history",
                keywords="all sub-agents",
                checked=lambda: session_state.include_all,
                page=PageId.SESSIONS,
            ),
            Submenu(
                tr("Sort"),
                "arrow-down-wide-narrow",
                [
                    order("newest", tr("Sort: newest first"), tr("Newest first"), "date time"),
                    order("worst", tr("Sort: worst first"), tr("Worst first"), "grade score lowest bad"),
                    order("cost", tr("Sort: most expensive first"), tr("Most expensive first"), "cost dearest"),
                ],
            ),
        ],
        [
            Submenu(
                tr("Theme"),
                "sun",
                [
                    theme("system", tr("Theme: follow the system"), tr("Follow the system"), "monitor"),
                    theme("light", tr("Theme: light"), tr_in("a colour theme", "Light"), "sun"),
                    theme("dark", tr("Theme: dark"), tr("Dark"), "moon"),
                ],
            ),
            Submenu(
                tr("Language"),
                "languages",
                [
                    language(languages.SYSTEM, tr("Language: follow the system"), tr("Follow the system")),
                    *(
                        language(code, tr("Language: {name}", name=name), name)
                        for code, name in languages.NAMES.items()
                    ),
                ],
            ),
            Command(
                "full-screen",
                tr("Full screen"),
                lambda: window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen),
                "maximize",
                shortcut="Ctrl+Meta+F" if sys.platform == "darwin" else "F11",
                checked=window.isFullScreen,
            ),
        ],
    )
