"""Declares the Lab submenu. The page is made only when one of its commands runs."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId


def lab_submenu(window: MainWindow) -> Submenu:
    def view(key: str, title: str, icon: str, keywords: str) -> Command:
        def show() -> None:
            window.lab.when_ready(lambda board: board.show_view(key))

        return Command(f"lab-{key}", title, show, icon, keywords=f"lab {keywords}", page=PageId.LAB)

    def list_trials() -> None:
        window.shell.switch_scope(Scope(lab=True))
        window.shell.show_sessions()

    return Submenu(
        tr("Lab"),
        "flask-conical",
        [
            Command(
                "lab", tr("Show the Lab"), lambda: window.pages.open(PageId.LAB), "flask-conical", shortcut="Ctrl+L"
            ),
            Command(
                "lab-new",
                tr("New run…"),
                lambda: window.lab.when_ready(lambda board: board.new_run_of_current_kind()),
                "plus",
                shortcut="Ctrl+N",
                keywords="lab suite benchmark humaneval test model",
                page=PageId.LAB,
            ),
        ],
        [
            view("runs", tr("Lab runs"), "history", "results"),
            view("code", tr("Coding problems"), "file", "suite humaneval starter"),
            view("cases", tr("Agent test cases"), "list-checks", "case.json regression soundness"),
            view("workflows", tr("Workflow benchmark"), "git-branch", "flaky tools flawed plans mcp baseline"),
        ],
        [
            view("versus", tr("Compare two runs"), "git-compare-arrows", "regressed improved"),
            view("review", tr("Review answers"), "user", "human score queue"),
            view("evaluators", tr("Evaluators"), "scale", "regex prompt judge"),
            view("scratch", tr("Run a snippet in the sandbox"), "terminal", "scratch health"),
            Command("lab-trials", tr("List the Lab's trials as sessions"), list_trials, "list-checks"),
        ],
    )
