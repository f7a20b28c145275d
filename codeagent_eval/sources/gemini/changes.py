"""Reads the whole files that Gemini CLI logs with each edit."""

from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.model.session import CallStatus, FileReport, Session, ToolCall, ToolKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.file_reports import FileReports
from codeagent_eval.sources.gemini.journal import Journal


class _FileDiff(Struct, rename="camel"):
    new_content: str
    original_content: str | None = None
    is_new_file: bool | None = None
    truncated_for_session: bool = False


_FILE_DIFF = msgspec.json.Decoder(_FileDiff)


def add_reports(session: Session, journal: Journal) -> None:
    """Gives each edit its report, and marks the edits that were rewound rather than compressed out of view."""
    calls = {call.id: call for call in (*session.hidden_calls, *session.calls)}
    reports = FileReports()
    for key, logged in journal.calls.items():
        if call := calls.get(key):
            add_report(reports, call, logged.result_display)
    kept = {call.id for message in journal.history.values() for call in message.tool_calls or ()}
    reports.mark_undone(call for call in session.hidden_calls if call.id not in kept)


def add_report(reports: FileReports, call: ToolCall, result_display: Raw) -> None:
    """Notes a call that has ended, and gives it a report if it was an edit. Qwen Code displays edits alike."""
    if call.command is not None:
        reports.note_command()
    elif call.kind in (ToolKind.EDIT, ToolKind.WRITE) and call.paths and call.status is CallStatus.OK:
        with suppress(ValueError):  # Other results are displayed as plain text, or not at all.
            diff = jsonl.decode(bytes(result_display), _FILE_DIFF)
            if diff.truncated_for_session:
                reports.note_command()  # As after a command, the file's text is no longer known.
                return
            existed = bool(diff.original_content) if diff.is_new_file is None else not diff.is_new_file
            before = diff.original_content if existed else None
            report = FileReport(path=call.paths[0], before=before, after=diff.new_content, existed=existed)
            reports.add(call, report, diff.new_content)
