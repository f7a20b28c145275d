"""The commands of the Monitor page. They make the page only when one is run."""

from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.commands import Command
from codeagent_eval.ui.state.pages import PageId

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow


def declare_monitor_menu(window: "MainWindow") -> None:
    def view(key: str, title: str, icon: str, keywords: str) -> Command:
        def show() -> None:
            window.pages.open(PageId.MONITOR)
            window.monitor.show_view(key)

        return Command(f"monitor-{key}", title, show, icon, keywords=f"monitor {keywords}")

    def rank_projects() -> None:
        window.pages.open(PageId.MONITOR)
        window.monitor.when_ready(lambda board: board.rank_projects())

    def go_back() -> None:
        window.pages.open(PageId.MONITOR)
        if window.session_filter.query.picked:
            window.session_filter.clear_filters()

    window.commands.add_menu(
        tr("&Monitor"),
        [
            Command(
                "monitor", tr("Show the Monitor"), lambda: window.pages.open(PageId.MONITOR), "chart-column", "Ctrl+9"
            ),
            Command(
                "monitor-back",
                tr("Back to the Monitor, and list all sessions again"),
                go_back,
                "arrow-left",
                "Alt+Left",
            ),
        ],
        [
            view("spend", tr("Spend"), "coins", "cost tokens usage expensive cache plan limits"),
            Command(
                "monitor-projects",
                tr("Spend by project"),
                rank_projects,
                "folder-open",
                keywords="monitor cost most expensive dearest step",
            ),
            view("quality", tr("Quality"), "gauge", "grades outcomes trends findings advice"),
            view("tools", tr("Tools"), "wrench", "slow latency time sequences"),
            view("errors", tr("Errors"), "circle-alert", "failing retries rate limit"),
            view("live", tr("Running and recent sessions"), "activity", "live"),
            view("budgets", tr("Budgets and alerts"), "wallet", "limits"),
        ],
    )
