"""Declares the submenu whose commands deep evaluate many sessions through the queue."""

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId


def bulk_submenu(window: MainWindow) -> Submenu:
    session_state = window.session_state
    page = window.sessions
    session_list = page.sidebar.list

    def can_propose() -> bool:
        return page.bulk is not None and not page.bulk.is_busy and session_state.app.settings.judge.is_set_up

    def can_resume() -> bool:
        return bool(page.bulk and page.bulk.waiting and not (page.bulk.progress or page.bulk.is_estimating))

    def propose(summaries: list[Summary]) -> None:
        if page.bulk:
            page.bulk.propose(summaries)

    return Submenu(
        tr("Evaluate many"),
        "layers",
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
        ],
        [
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
    )
