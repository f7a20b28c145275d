"""Declares the Session menu, whose commands show the selected session and record the user's own verdict."""

from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.menus.changes import changes_submenu
from codeagent_eval.ui.app.menus.evaluation import evaluation_submenu
from codeagent_eval.ui.app.menus.trace import trace_submenu
from codeagent_eval.ui.app.menus.transcript import transcript_submenu
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.page_id import PageId


def declare_session_menu(window: MainWindow) -> None:
    """Adds the menu. `Triage` is loaded on first use, so nothing here uses it until a session is selected."""
    session_state = window.session_state
    navigator = window.navigator

    def has_selection() -> bool:
        return session_state.selected is not None

    def make_case(request: int | None = None) -> None:
        if summary := session_state.selected:
            window.pages.open(PageId.LAB)
            window.lab.when_ready(lambda board: board.draft_case(summary, request))

    navigator.case_requested.connect(make_case)

    def tab(which: Tab, title: str, icon: str, keywords: str) -> Command:
        shortcut = f"Ctrl+{which + 1}"
        return Command(
            which.name.lower(),
            title,
            lambda: navigator.show(which),
            icon,
            shortcut=shortcut,
            keywords=keywords,
            enabled=has_selection,
            page=PageId.SESSIONS,
        )

    def mark(verdict: Verdict, title: str, icon: str) -> Command:
        return Command(
            f"mark-{verdict}",
            title,
            lambda: window.sessions.triage.mark(verdict),
            icon,
            keywords="label note",
            enabled=has_selection,
            page=PageId.SESSIONS,
        )

    window.commands.add_menu(
        tr("&Session"),
        [
            tab(Tab.EVALUATION, tr("Show the evaluation"), "list-checks", "tab grade"),
            tab(Tab.TRANSCRIPT, tr("Show the transcript"), "scroll-text", "tab conversation steps"),
            tab(Tab.TRACE, tr("Show the trace"), "chart-no-axes-gantt", "tab spans waterfall timeline latency cost"),
            tab(Tab.CHANGES, tr("Show the changes"), "file-diff", "tab diff files git commits shipped"),
        ],
        [evaluation_submenu(window), transcript_submenu(window), trace_submenu(window), changes_submenu(window)],
        [
            Command(
                "review",
                tr("Mark as reviewed"),
                lambda: window.sessions.triage.toggle_review(),
                "check-check",
                shortcut="Ctrl+D",
                keywords="done seen attention",
                enabled=has_selection,
                checked=lambda: bool(session_state.selected and session_state.selected.reviewed),
                page=PageId.SESSIONS,
            ),
            mark(Verdict.WORKED, tr("Mark as worked…"), "thumbs-up"),
            mark(Verdict.FAILED, tr("Mark as failed…"), "thumbs-down"),
            Command(
                "unmark",
                tr("Remove the mark"),
                lambda: window.sessions.triage.unmark(),
                "eraser",
                keywords="worked failed note",
                enabled=lambda: bool(session_state.selected and session_state.selected.mark),
                page=PageId.SESSIONS,
            ),
        ],
        [
            Command(
                "resume",
                tr("Copy resume command"),
                lambda: window.sessions.triage.copy_resume_command(),
                "terminal",
                shortcut="Ctrl+Shift+C",
                keywords="continue clipboard",
                enabled=lambda: has_selection() and window.sessions.triage.can_resume(),
                page=PageId.SESSIONS,
            ),
            Command(
                "project",
                tr("Open project"),
                lambda: window.sessions.triage.open_project(),
                "folder-open",
                keywords="folder directory reveal",
                enabled=lambda: bool(session_state.selected and session_state.selected.project),
                page=PageId.SESSIONS,
            ),
            Command(
                "make-case",
                tr("Make a test case"),
                make_case,
                "flask-conical",
                keywords="lab regression draft",
                enabled=has_selection,
                page=PageId.LAB,
            ),
        ],
    )
