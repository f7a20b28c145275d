"""Declares the Changes submenu. That happens at start-up, so it imports nothing of the tab."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.page_id import PageId

if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.changes.page import ChangesPage


def changes_submenu(window: MainWindow) -> Submenu:
    """Returns the commands that act on the diff. They are enabled while one is shown."""

    def shown() -> "ChangesPage | None":
        page = window.sessions.changes if window.navigator.tab is Tab.CHANGES else None
        return page if page and page.view.diff.rows else None

    def command(name: str, title: str, run: "Callable[[ChangesPage], object]", icon: str, keys: str = "") -> Command:
        return Command(
            name,
            title,
            lambda: (page := shown()) and run(page),
            icon,
            shortcut=keys,
            keywords="changes hunk patch",
            enabled=lambda: shown() is not None,
            page=PageId.SESSIONS,
        )

    def copy_diff(page: "ChangesPage") -> None:
        page.copy_diff()
        window.shell.toast.inform(tr("Copied the diff"))

    return Submenu(
        tr("Changes"),
        "file-diff",
        [
            command("next-change", tr("Next change"), lambda page: page.view.go_to_hunk(1), "chevron-down", "F7"),
            command(
                "previous-change",
                tr("Previous change"),
                lambda page: page.view.go_to_hunk(-1),
                "chevron-up",
                "Shift+F7",
            ),
            command(
                "change-step",
                tr("Show the step of this change"),
                lambda page: page.view.open_current_step(),
                "scroll-text",
            ),
            command("copy-diff", tr("Copy the diff"), copy_diff, "copy"),
        ],
    )
