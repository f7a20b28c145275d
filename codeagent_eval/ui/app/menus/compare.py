"""Declares the Compare submenu. The page is made only when one of its commands runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId

if TYPE_CHECKING:
    from codeagent_eval.ui.compare.candidates import CandidatesView


def compare_submenu(window: MainWindow) -> Submenu:
    def candidates() -> "CandidatesView":
        window.compare.show_view(window.compare.candidates)
        return window.compare.candidates

    def compare_with_another() -> None:
        selected = window.session_state.selected
        window.compare.show_view(window.compare.sessions)
        if selected:
            window.compare.sessions.start_from(selected)

    def add_selected() -> None:
        if selected := window.session_state.selected:
            candidates().form.add_session(selected)

    def has_selection() -> bool:
        return window.session_state.selected is not None

    def in_view(condition: "Callable[[CandidatesView], bool]") -> Callable[[], bool]:
        def holds() -> bool:
            has_view = window.pages.current == PageId.COMPARE and window.compare.has_candidates
            return has_view and condition(window.compare.candidates)

        return holds

    return Submenu(
        tr("Compare"),
        "git-compare-arrows",
        [
            Command(
                "compare-sessions",
                tr("Compare this session with…"),
                compare_with_another,
                "columns-2",
                shortcut="Ctrl+Shift+D",
                keywords="diff side by side two sessions",
                enabled=has_selection,
                page=PageId.COMPARE,
            ),
            Command(
                "compare-swap",
                tr("Swap the two sessions"),
                lambda: window.compare.sessions.swap(),
                "arrow-left-right",
                keywords="compare",
                enabled=lambda: window.pages.current == PageId.COMPARE and window.compare.sessions.can_swap,
            ),
        ],
        [
            Command(
                "compare-candidates",
                tr("Compare candidates"),
                candidates,
                "git-compare-arrows",
                shortcut="Ctrl+Shift+M",
                keywords="solutions files winner judge",
                page=PageId.COMPARE,
            ),
            Command(
                "compare-add",
                tr("Add this session as a candidate"),
                add_selected,
                "plus",
                keywords="compare",
                enabled=has_selection,
                page=PageId.COMPARE,
            ),
        ],
        [
            Command(
                "compare-run",
                tr("Run the comparison"),
                lambda: window.compare.candidates.run(),
                "play",
                shortcut="Ctrl+Return",
                keywords="candidates judge",
                enabled=in_view(lambda view: view.isVisible() and not view.is_running),
            ),
            Command(
                "compare-preview",
                tr("See what the comparison would send…"),
                lambda: window.compare.candidates.run(preview=True),
                "globe",
                keywords="candidates dry run exact text cost",
                enabled=in_view(lambda view: view.isVisible() and not view.is_running),
            ),
            Command(
                "compare-again",
                tr("Run the comparison again"),
                lambda: window.compare.candidates.run(again=True),
                "refresh-cw",
                keywords="candidates cache fresh",
                enabled=in_view(lambda view: view.isVisible() and view.can_run_again),
            ),
            Command(
                "compare-cancel",
                tr("Cancel the comparison"),
                lambda: window.compare.candidates.cancel(),
                "x",
                keywords="stop",
                enabled=in_view(lambda view: view.is_running),
            ),
        ],
    )
