"""Declares the Trace submenu. That happens at start-up, so it imports nothing of the Trace tab."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.page_id import PageId

if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.trace.page import TracePage


def trace_submenu(window: MainWindow) -> Submenu:
    navigator = window.navigator

    def shown() -> "TracePage | None":
        page = window.sessions.trace if navigator.tab is Tab.TRACE else None
        return page if page and page.model.trace else None

    def command(
        name: str,
        title: str,
        run: "Callable[[TracePage], object]",
        icon: str,
        shortcut: str = "",
        *,
        when: "Callable[[TracePage], object]" = lambda _: True,
        checked: "Callable[[TracePage], bool] | None" = None,
    ) -> Command:
        def on_trace(function: "Callable[[TracePage], object]") -> Callable[[], bool]:
            def call() -> bool:
                page = shown()
                return bool(page and function(page))

            return call

        keywords = "trace span waterfall"
        return Command(
            f"trace-{name}",
            title,
            on_trace(run),
            icon,
            shortcut=shortcut,
            keywords=keywords,
            enabled=on_trace(when),
            checked=on_trace(checked) if checked else None,
            page=PageId.SESSIONS,
        )

    navigator.tab_changed.connect(window.commands.update)
    return Submenu(
        tr("Trace"),
        "chart-no-axes-gantt",
        [
            command("open", tr("Open the span in the transcript"), lambda page: page.open_chosen(), "scroll-text"),
        ],
        [
            command("find", tr("Find in the trace"), lambda page: page.finder.take_focus(), "search", "Ctrl+Shift+F"),
            command(
                "next",
                tr("Next match"),
                lambda page: page.finder.go_to_match(1),
                "chevron-down",
                "Ctrl+G",
                when=lambda page: page.model.matches,
            ),
            command(
                "previous",
                tr("Previous match"),
                lambda page: page.finder.go_to_match(-1),
                "chevron-up",
                "Ctrl+Shift+G",
                when=lambda page: page.model.matches,
            ),
            command(
                "error",
                tr("Go to the next error"),
                lambda page: page.view.choose_error(1),
                "circle-x",
                when=lambda page: 1 in page.model.shown.errors,
            ),
            command(
                "slowest",
                tr("Go to the slowest step"),
                lambda page: page.view.reveal(page.model.shown.slowest[0]),
                "clock",
                when=lambda page: page.model.shown.slowest,
            ),
            command(
                "dearest",
                tr("Go to the most expensive step"),
                lambda page: page.view.reveal(page.model.shown.most_expensive[0]),
                "coins",
                when=lambda page: page.model.shown.most_expensive,
            ),
        ],
        [
            command("zoom-in", tr("Zoom in"), lambda page: page.view.zoom(1), "zoom-in", "Ctrl+="),
            command("zoom-out", tr("Zoom out"), lambda page: page.view.zoom(-1), "zoom-out", "Ctrl+-"),
            command("fit", tr("Fit the whole trace"), lambda page: page.scale.fit(), "move-horizontal"),
            command("zoom-to", tr("Zoom to the span"), lambda page: page.view.zoom_to_chosen(), "scan-search"),
        ],
        [
            command("fold", tr("Fold every turn"), lambda page: page.view.fold_all(True), "chevrons-down-up"),
            command("unfold", tr("Unfold everything"), lambda page: page.view.fold_all(False), "chevrons-up-down"),
            command(
                "by-step",
                tr("Lay out by step"),
                lambda page: page.toggle_layout(),
                "list-ordered",
                when=lambda page: page.model.shown.by_time,
                checked=lambda page: page.scale.layout.clock is None,
            ),
            command(
                "overview",
                tr("Show the totals and plots"),
                lambda page: page.toggle_overview(),
                "panel-right",
                checked=lambda page: not page.overview.isHidden(),
            ),
        ],
    )
