"""Declares the Evaluation submenu, whose commands make results and go through their findings."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId


def evaluation_submenu(window: MainWindow) -> Submenu:
    session_state = window.session_state
    evaluations = window.evaluations
    operations = window.operations
    navigator = window.navigator

    def has_selection() -> bool:
        return session_state.selected is not None

    def can_evaluate() -> bool:
        has_grade = bool(session_state.selected and session_state.selected.grade)
        is_readable = session_state.view is None or session_state.view.analysis is not None
        return has_grade and is_readable and not evaluations.selected_run

    def can_judge() -> bool:
        return can_evaluate() and session_state.app.settings.judge.is_set_up

    def step(command_id: str, title: str, by: int, icon: str, shortcut: str) -> Command:
        return Command(
            command_id,
            title,
            lambda: navigator.move(by),
            icon,
            shortcut=shortcut,
            keywords="finding",
            enabled=lambda: navigator.can_move,
            page=PageId.SESSIONS,
        )

    return Submenu(
        tr("Evaluation"),
        "list-checks",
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
                "cancel",
                tr("Cancel the evaluation"),
                operations.cancel_selected,
                "x",
                shortcut="Ctrl+.",
                keywords="stop",
                enabled=lambda: evaluations.selected_run is not None,
                page=PageId.SESSIONS,
            ),
        ],
        [
            step("next-step", tr("Next cited step"), 1, "chevron-down", "F8"),
            step("previous-step", tr("Previous cited step"), -1, "chevron-up", "Shift+F8"),
            Command(
                "dismiss",
                tr("Dismiss the finding"),
                lambda: window.sessions.triage.dismiss_current(),
                "eye-off",
                keywords="ignore wrong false alarm",
                enabled=lambda: navigator.finding_to_dismiss is not None,
                subject=lambda: window.sessions.triage.title_to_dismiss() if has_selection() else "",
                page=PageId.SESSIONS,
            ),
            Command(
                "restore",
                tr("Restore the dismissed findings"),
                lambda: window.sessions.triage.restore_all(),
                "undo-2",
                keywords="undo",
                enabled=lambda: any(finding.dismissed for finding in session_state.present_findings),
                page=PageId.SESSIONS,
            ),
        ],
        [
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
