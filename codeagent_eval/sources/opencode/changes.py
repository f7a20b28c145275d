"""Reads what OpenCode's tools report of the files that they changed."""

import re

from codeagent_eval.core.model.session import CallStatus, FileReport, Session, ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.core.text.patches import PlacedHunk
from codeagent_eval.sources.file_reports import FileReports
from codeagent_eval.sources.opencode.records import Json, StoredSession, objects
from codeagent_eval.sources.values import mapping, text

_FILLED_LINE = re.compile(r"^(?=[^\n]*\S)", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_DEEPEST_INDENT = 80


def add_reports(session: Session, stored: StoredSession) -> None:
    """Gives each edit its report, and marks the reverted calls, whose files OpenCode puts back from a snapshot."""
    for hidden in session.hidden_calls:
        hidden.is_undone = True
    calls = {call.id: call for call in session.calls if call.status is CallStatus.OK}
    reports = FileReports()
    for part in (part for message in stored.messages for part in message.parts):
        call = calls.pop(text(part.get("callID") or part.get("id")), None)
        if call and call.command is not None:
            reports.note_command()
        elif call and call.kind in (ToolKind.EDIT, ToolKind.WRITE) and call.paths:
            for report in _reports(call, mapping(mapping(part.get("state")).get("metadata"))):
                reports.add(call, report, None if report.moved_to or report.is_deleted else report.after)


def _reports(call: ToolCall, metadata: Json) -> list[FileReport]:
    path = call.paths[0]
    if files := objects(metadata.get("files")):
        return list(map(_patched_file, files)) if all(map(_has_both_texts, files)) else []
    if _has_both_texts(diff := mapping(metadata.get("filediff"))):
        existed = bool(diff["before"])
        return [FileReport(path=path, before=diff["before"] or None, after=diff["after"], existed=existed)]
    if call.content is not None and isinstance(metadata.get("exists"), bool):
        return [FileReport(path=path, after=call.content, existed=metadata["exists"])]
    patch = text(metadata.get("diff") or diff.get("patch"))  # Kilo's export keeps only the second
    hunks = _indented_again(patches.placed_hunks(patch), call)
    return [FileReport(path=path, hunks=hunks, existed=True)] if hunks else []


def _has_both_texts(file: Json) -> bool:
    return isinstance(file.get("before"), str) and isinstance(file.get("after"), str)


def _patched_file(file: Json) -> FileReport:
    existed = file.get("type") != "add"
    is_deleted = file.get("type") == "delete"
    return FileReport(
        path=text(file.get("filePath")),
        before=file["before"] if existed else None,
        after=None if is_deleted else file["after"],
        existed=existed,
        is_deleted=is_deleted,
        moved_to=text(file.get("movePath")) or None,
    )


def _indented_again(hunks: list[PlacedHunk], call: ToolCall) -> tuple[PlacedHunk, ...]:
    """Puts back the indentation that OpenCode trims from a diff. Returns nothing if the edit does not fit the diff."""
    if len(call.replacements) != 1 or not call.replacements[0].old:
        return ()
    edit = call.replacements[0]
    deepest = max(_INDENT.findall(f"{edit.old}\n{edit.new}"), key=len, default="")[:_DEEPEST_INDENT]
    for width in range(len(deepest) + 1):
        indent = deepest[:width]
        indented = tuple(
            PlacedHunk(hunk.start, _FILLED_LINE.sub(indent, hunk.old), _FILLED_LINE.sub(indent, hunk.new))
            for hunk in hunks
        )
        if all(edit.old in hunk.old and edit.new in hunk.new for hunk in indented):
            return indented
    return ()
