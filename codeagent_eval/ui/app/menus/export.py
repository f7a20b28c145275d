"""Declares the Export submenu of the File menu."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.window import MainWindow
from codeagent_eval.ui.state.commands import Command, Submenu
from codeagent_eval.ui.state.page_id import PageId


def export_submenu(window: MainWindow) -> Submenu:
    session_state = window.session_state
    operations = window.operations

    def has_selection() -> bool:
        return session_state.selected is not None

    def has_result() -> bool:
        return bool(session_state.result and session_state.result.grade)

    return Submenu(
        tr("Export"),
        "download",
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
        ],
        [
            Command(
                "export-transcript",
                tr("Export the transcript as Markdown…"),
                lambda: operations.export_transcript("md"),
                "download",
                keywords="save conversation share",
                enabled=has_selection,
                page=PageId.SESSIONS,
            ),
            Command(
                "export-transcript-html",
                tr("Export the transcript as HTML…"),
                lambda: operations.export_transcript("html"),
                "download",
                keywords="save conversation share web page",
                enabled=has_selection,
                page=PageId.SESSIONS,
            ),
            Command(
                "export-atif",
                tr("Export the session as ATIF…"),
                operations.export_session,
                "download",
                keywords="trajectory transcript",
                enabled=has_selection,
                page=PageId.SESSIONS,
            ),
            Command(
                "send-trace",
                tr("Send the trace to a collector…"),
                operations.send_trace,
                "send",
                keywords="export otlp opentelemetry otel phoenix jaeger spans",
                enabled=has_selection,
                page=PageId.SESSIONS,
            ),
        ],
        [
            Command(
                "overview-export",
                tr("Export the Overview…"),
                lambda: window.overview.when_ready(lambda board: board.export()),
                "download",
                keywords="html page report review",
                enabled=lambda: bool(session_state.listing.sessions),
                page=PageId.OVERVIEW,
            ),
        ],
    )
