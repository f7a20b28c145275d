"""Declares the Monitor submenu. The page is made only when one of its commands runs."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId


def monitor_submenu(window: MainWindow) -> Submenu:
    def view(key: str, title: str, icon: str, keywords: str) -> Command:
        return Command(
            f"monitor-{key}",
            title,
            lambda: window.monitor.show_view(key),
            icon,
            keywords=f"monitor {keywords}",
            page=PageId.MONITOR,
        )

    def rank_projects() -> None:
        window.monitor.when_ready(lambda board: board.rank_projects())

    def go_back() -> None:
        window.pages.open(window.pages.last_opened(PageId.MONITOR, PageId.OVERVIEW))
        if window.session_filter.query.picked:
            window.session_filter.clear_filters()

    return Submenu(
        tr("Monitor"),
        "chart-column",
        [
            Command(
                "monitor",
                tr("Show the Monitor"),
                lambda: window.pages.open(PageId.MONITOR),
                "chart-column",
                shortcut="Ctrl+9",
            ),
            Command(
                "monitor-back",
                tr("Back to the Overview or the Monitor, and list all sessions again"),
                go_back,
                "arrow-left",
                shortcut="Alt+Left",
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
                page=PageId.MONITOR,
            ),
            view("quality", tr("Quality"), "gauge", "grades outcomes trends findings"),
            view("tools", tr("Tools"), "wrench", "slow latency time sequences"),
            view("errors", tr("Errors"), "circle-alert", "failing retries rate limit"),
            view("live", tr("Running and recent sessions"), "activity", "live"),
            view("budgets", tr("Budgets and alerts"), "wallet", "limits"),
        ],
    )
