"""The commands of the Lab page. They make the page only when one is run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.commands import Command
from codeagent_eval.ui.state.pages import PageId

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow
    from codeagent_eval.ui.lab.board import LabBoard


def declare_lab_menu(window: "MainWindow") -> None:
    def on_the_page(act: Callable[["LabBoard"], object]) -> Callable[[], None]:
        def run() -> None:
            window.pages.open(PageId.LAB)
            window.lab.when_ready(act)

        return run

    def view(key: str, title: str, icon: str, keywords: str) -> Command:
        show = on_the_page(lambda board: board.show_view(key))
        return Command(f"lab-{key}", title, show, icon, keywords=f"lab {keywords}")

    def list_trials() -> None:
        from codeagent_eval.service.scope import Scope

        window.operations.switch(Scope(lab=True))
        window.show_sessions()

    window.commands.add_menu(
        tr("&Lab"),
        [
            Command("lab", tr("Show the Lab"), lambda: window.pages.open(PageId.LAB), "flask-conical", "Ctrl+L"),
            Command(
                "lab-new",
                tr("New run…"),
                on_the_page(lambda board: board.order()),
                "plus",
                "Ctrl+N",
                keywords="lab suite benchmark humaneval test model",
            ),
        ],
        [
            view("cases", tr("Agent test cases"), "list-checks", "case.json regression soundness"),
            view("workflows", tr("Workflow benchmark"), "git-branch", "flaky tools flawed plans mcp baseline"),
            view("versus", tr("Compare two runs"), "git-compare-arrows", "regressed improved"),
            view("review", tr("Review answers"), "user", "human score queue"),
            view("evaluators", tr("Evaluators"), "scale", "regex prompt judge"),
            view("scratch", tr("Run a snippet in the sandbox"), "terminal", "scratch health"),
        ],
        [Command("lab-trials", tr("List the Lab's trials as sessions"), list_trials, "list-checks")],
    )
