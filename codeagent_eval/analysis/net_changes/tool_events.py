"""Turns the calls of edit tools, and patches, into the events of files."""

import re
from collections.abc import Iterator

from codeagent_eval.analysis.net_changes.events import Deleted, Event, Moved, Replaced, Seen, Unshown, Written
from codeagent_eval.core.model.changes import GapCause
from codeagent_eval.core.model.session import FileReport, ToolCall, ToolKind
from codeagent_eval.core.text import patches

PathEvent = tuple[str, Event]
_OVERWROTE = re.compile(r"Updated file|Successfully overwrote|The file .{1,500} has been updated")
_NUMBERED_LINE = re.compile(r" *(\d+)(?:→|\t|: | ?\| )(.*)")
_PART_ARGUMENTS = ("offset", "limit", "start_line", "end_line", "view_range")
_MOST_LINES_READ = 2000
_LONGEST_LINE_READ = 2000
_CUT_SHORT = re.compile(r"(?i)truncated|more lines|showing lines|capped at|use offset")


def call_events(call: ToolCall) -> list[PathEvent]:
    """Returns what a call that edits or writes did to each file."""
    if call.reports:
        return [(report.path, event) for report in call.reports for event in _reported(report)]
    if not call.paths:
        return []
    path = call.paths[0]
    if call.replacements:
        return [
            (path, Replaced(edit.old, edit.new, edit.everywhere) if edit.old else Written(edit.new))
            for edit in call.replacements
        ]
    if call.kind is ToolKind.WRITE and call.content is not None:
        event = Replaced("", call.content) if call.appends else Written(call.content)
        return [(path, Seen()), (path, event)] if _OVERWROTE.match(call.output) else [(path, event)]
    patch = next(filter(None, map(call.arguments.get, ("input", "patch", "patchText"))), None)
    events = patch_events(patch) if isinstance(patch, str) else []
    return events or [(path, Unshown(GapCause.TOOL)) for path in call.paths]


def patch_events(patch: str) -> list[PathEvent]:
    """Returns the events of a patch that a model wrote, whose line numbers cannot be trusted."""
    moves = dict(patches.moves(patch))
    events: list[PathEvent] = []
    for file in patches.file_patches(patch):
        if file.action == "add":
            events.append((file.path, Written(_as_whole_lines(file.added_text))))
        elif file.action == "delete":
            events.append((file.path, Deleted()))
        else:
            events += ((file.path, edit) for edit in _patch_edits(file.body))
            if file.path in moves:
                events.append((file.path, Moved(moves[file.path])))
    return events


def text_read(call: ToolCall) -> str | None:
    """Returns the file's text, if the call read all of it and numbered its lines."""
    if any(map(call.arguments.get, _PART_ARGUMENTS)):
        return None
    lines: list[str] = []
    for row in call.output.split("\n"):
        found = _NUMBERED_LINE.fullmatch(row)
        if found and int(found[1][:9]) == len(lines) + 1:
            lines.append(found[2])
        elif found or _CUT_SHORT.search(row):
            return None
    if not 0 < len(lines) < _MOST_LINES_READ or max(map(len, lines)) >= _LONGEST_LINE_READ:
        return None
    return _as_whole_lines("\n".join(lines).removesuffix("\n"))


def _reported(report: FileReport) -> Iterator[Event]:
    if report.existed:
        yield Seen(report.before)
    if report.is_deleted:
        yield Deleted()
    elif report.after is not None:
        yield Written(report.after)
    for hunk in reversed(report.hunks):  # Going upwards keeps the line numbers of the other hunks valid.
        yield Replaced(hunk.old, hunk.new, is_patch=True, start=hunk.start)
    if report.moved_to:
        yield Moved(report.moved_to)


def _patch_edits(body: str) -> Iterator[Replaced]:
    for section in body.split("\n@@"):
        anchor = section.partition("\n")[0].rpartition("@@")[2].strip()
        for old, new in patches.hunks(section):
            yield Replaced(_as_whole_lines(old), _as_whole_lines(new), is_patch=True, anchor=anchor)


def _as_whole_lines(text: str) -> str:
    return f"{text}\n" if text else ""
