"""Declares the Evaluation menu, whose commands make, show and export results."""

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command
from codeagent_eval.ui.state.page_id import PageId


def declare_evaluation_menu(window: MainWindow) -> None:
    session_state = window.session_state
    evaluations = window.evaluations
    operations = window.operations
    page = window.sessions
    session_list = page.sidebar.list

    def can_evaluate() -> bool:
        has_grade = bool(session_state.selected and session_state.selected.grade)
        is_readable = session_state.view is None or session_state.view.analysis is not None
        return has_grade and is_readable and not evaluations.selected_run

    def can_judge() -> bool:
        return can_evaluate() and session_state.app.settings.judge.is_set_up

    def can_propose() -> bool:
        return page.bulk is not None and not page.bulk.is_busy and session_state.app.settings.judge.is_set_up

    def can_resume() -> bool:
        return bool(page.bulk and page.bulk.waiting and not (page.bulk.progress or page.bulk.is_estimating))

    def propose(summaries: list[Summary]) -> None:
        if page.bulk:
            page.bulk.propose(summaries)

    def has_result() -> bool:
        return bool(session_state.result and session_state.result.grade)

    def current_title() -> str:
        current = session_state.listing.current
        return one_line(current.display_title, 40) if current else ""

    window.commands.add_menu(
        tr("Ev&aluation"),
        [
            Command(
                "evaluate",
                tr("Deep evaluate"),
                lambda: window.preferences.with_judge(operations.evaluate_selected),
                "cheese",
                shortcut="Ctrl+E",
                keywords="judge review grade",
                enabled=can_evaluate,
                page=PageId.SESSIONS,
            ),
            Command(
                "evaluate-again",
                tr("Run again"),
                lambda: operations.evaluate_selected(again=True),
                "refresh-cw",
                keywords="deep evaluate judge bypass cache fresh",
                enabled=can_judge,
                page=PageId.SESSIONS,
            ),
            Command(
                "evaluate-preview",
                tr("See what would be sent…"),
                lambda: operations.evaluate_selected(preview=True),
                "globe",
                keywords="deep evaluate dry run privacy estimate cost digest",
                enabled=can_judge,
                page=PageId.SESSIONS,
            ),
            Command(
                "evaluate-rules",
                tr("Save the rules' grade"),
                operations.save_rules_grade,
                "list-checks",
                keywords="evaluate",
                enabled=can_evaluate,
                page=PageId.SESSIONS,
            ),
            Command(
                "evaluate-current",
                tr("Evaluate current session"),
                evaluations.start_current,
                "play",
                shortcut="Ctrl+Shift+E",
                keywords="latest",
                subject=current_title,
            ),
            Command(
                "cancel",
                tr("Cancel the evaluation"),
                operations.cancel_selected,
                "x",
                shortcut="Ctrl+.",
                keywords="stop",
                enabled=lambda: evaluations.selected_run is not None,
                page=PageId.SESSIONS,
            ),
            Command(
                "classic",
                tr("Show the classic grade"),
                session_state.toggle_classic,
                "scale",
                keywords="rubric evidence original formulas",
                enabled=lambda: session_state.can_switch_rubric,
                checked=lambda: session_state.shows_classic,
                page=PageId.SESSIONS,
            ),
        ],
        [
            Command(
                "bulk-picked",
                tr("Deep evaluate the selected sessions…"),
                lambda: propose(session_list.picked()),
                "layers",
                keywords="bulk batch many selection",
                enabled=lambda: can_propose() and session_list.has_several,
                page=PageId.SESSIONS,
            ),
            Command(
                "bulk-listed",
                tr("Deep evaluate all listed sessions…"),
                lambda: propose(window.session_filter.rows),
                "layers",
                keywords="bulk batch many filter",
                enabled=lambda: can_propose() and len(window.session_filter.rows) > 1,
                page=PageId.SESSIONS,
            ),
            Command(
                "bulk-resume",
                tr("Resume the queue…"),
                lambda: page.bulk.resume() if page.bulk else None,
                "play",
                keywords="bulk continue",
                enabled=can_resume,
                page=PageId.SESSIONS,
            ),
            Command(
                "bulk-cancel",
                tr("Cancel the queue"),
                lambda: page.bulk.cancel() if page.bulk else None,
                "x",
                keywords="bulk stop",
                enabled=lambda: bool(page.bulk and page.bulk.is_busy),
                page=PageId.SESSIONS,
            ),
        ],
        [
            Command(
                "export-copy",
                tr("Copy the report"),
                operations.copy_report,
                "copy",
                keywords="share clipboard markdown pull request",
                enabled=has_result,
                page=PageId.SESSIONS,
            ),
            Command(
                "export-md",
                tr("Export as Markdown…"),
                lambda: operations.export("md"),
                "download",
                shortcut="Ctrl+S",
                keywords="save report share",
                enabled=has_result,
                page=PageId.SESSIONS,
            ),
            Command(
                "export-html",
                tr("Export as HTML…"),
                lambda: operations.export("html"),
                "download",
                keywords="save report share web page",
                enabled=has_result,
                page=PageId.SESSIONS,
            ),
            Command(
                "export-json",
                tr("Export as JSON…"),
                lambda: operations.export("json"),
                "download",
                keywords="save report",
                enabled=has_result,
                page=PageId.SESSIONS,
            ),
            Command(
                "delete",
                tr("Delete this result"),
                window.deletions.delete_shown,
                "trash",
                keywords="remove history",
                enabled=lambda: session_state.result_is_saved,
                page=PageId.SESSIONS,
            ),
        ],
    )
