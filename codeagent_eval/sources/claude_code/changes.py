"""Reads what only the list of a session's changes needs: edits' results, folders, branches and pull requests."""

import re
from typing import Any

from codeagent_eval.core.model.session import CallStatus, FileReport, Session, Subagent, ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.core.text.patches import PlacedHunk
from codeagent_eval.sources.claude_code.conversation import Conversation
from codeagent_eval.sources.claude_code.records import DetailedRecord, EditResult, Message, blocks_of, relayed_record
from codeagent_eval.sources.file_reports import FileReports
from codeagent_eval.sources.values import integer, mapping, text

_DETACHED = "HEAD"
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_LEADING_PAIRS = re.compile(r"^(?:  )+")
_TABBED_FILES = (".go", "Makefile", ".mk", "go.mod")
_RELAYED_KINDS = (ToolKind.SHELL, ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)


class ChangeDetails:
    """Takes each record after its conversation has, and adds the details to the calls and to the session."""

    def __init__(self) -> None:
        self._reports = FileReports()
        self._branch: str | None = None
        self._pull_requests: dict[str, None] = {}
        self._relayed: dict[tuple[str, str], Conversation] = {}
        """It holds what the main file repeats of each sub-agent, by its id and the call that started it."""

    def add(self, record: DetailedRecord, conversation: Conversation) -> None:
        branch = text(record.git_branch)
        if branch and branch != _DETACHED and not record.is_sidechain:
            self._branch = branch
        if record.type == "pr-link" and text(record.pr_url):
            self._pull_requests[record.pr_url] = None
        elif record.type == "progress":
            self._add_progress(record)
        elif isinstance(record.message, Message):
            for block in blocks_of(record.message.content):
                if block.type == "tool_use" and (call := conversation.call(block.id)):
                    call.folder = record.cwd
                    call.branch = branch if branch and branch != _DETACHED else None
                elif block.type == "tool_result" and (call := conversation.call(block.tool_use_id)):
                    self._add_result(call, record.tool_use_result)

    def finish(self, session: Session) -> None:
        session.branch = self._branch
        session.pull_requests = list(self._pull_requests)
        self._reports.mark_undone(session.hidden_calls)
        logged = {subagent.id for subagent in session.subagents}
        for (name, parent_call_id), conversation in self._relayed.items():
            calls = [call for step in conversation.steps for call in step.calls if call.kind in _RELAYED_KINDS]
            if name not in logged:
                session.relayed_subagents.append(Subagent(id=name, parent_call_id=parent_call_id, calls=calls))

    def _add_progress(self, record: DetailedRecord) -> None:
        """Adds a sub-agent's message, which some versions repeat in the main file."""
        if not (found := relayed_record(record)):
            return
        name, inner = found
        if not isinstance(inner.message, Message):
            return
        conversation = self._relayed.setdefault((name, text(record.parent_tool_use_id)), Conversation())
        blocks = blocks_of(inner.message.content)
        if inner.type == "assistant":
            conversation.add_reply(inner, inner.message, blocks, record.uuid or "")
        else:
            conversation.add_user(inner, blocks, None)
        inner.cwd = record.cwd
        self.add(inner, conversation)

    def _add_result(self, call: ToolCall, result: object) -> None:
        if call.command is not None:
            self._reports.note_command()
        elif isinstance(result, EditResult) and call.status is CallStatus.OK and call.paths and not call.reports:
            if call.kind is ToolKind.WRITE and result.type in ("create", "update"):
                report = _write_report(call, result)
                self._reports.add(call, report, report.after)
            elif call.replacements and result.structured_patch:
                self._reports.add(call, *_edit_report(call, result))


def _write_report(call: ToolCall, result: EditResult) -> FileReport:
    path = call.paths[0]
    after = result.content if isinstance(result.content, str) else call.content
    if result.type == "create":
        return FileReport(path=path, after=after, existed=False)
    before = result.original_file if isinstance(result.original_file, str) else None
    if before is None and after is not None and result.structured_patch:  # A large original is left out of the log.
        before = _unpatched(after, _hunks(result.structured_patch, path, after))
    return FileReport(path=path, before=before, after=after, existed=True)


def _edit_report(call: ToolCall, result: EditResult) -> tuple[FileReport, str | None]:
    """Returns the report of an edit, and the file's text after it if the log holds the text before."""
    path = call.paths[0]
    original = result.original_file_contents if result.original_file is None else result.original_file
    before = original if isinstance(original, str) else None
    edits = (part for edit in call.replacements for part in (edit.old, edit.new))
    hunks = _hunks(result.structured_patch, path, "\n".join([before or "", *edits, text(result.new_string)]))
    if not before:
        if not call.replacements[0].old:  # An edit of nothing creates the file.
            after = "".join(hunk.new for hunk in hunks)
            return FileReport(path=path, after=after, existed=False), after
        return FileReport(path=path, hunks=tuple(hunks), existed=True), None
    lines = patches.split_lines(before)
    for position in reversed(range(len(hunks))):
        hunk = hunks[position]
        end = hunk.start + len(patches.split_lines(hunk.old))
        hunks[position] = hunk = _with_old_lines(hunk, lines[hunk.start : end])
        lines[hunk.start : end] = patches.split_lines(hunk.new)
    return FileReport(path=path, before=before, hunks=tuple(hunks), existed=True), "".join(lines)


def _hunks(structured_patch: Any, path: str, sample: str) -> list[PlacedHunk]:
    """Returns the hunks with their tabs back, since Claude Code logs each leading tab as two spaces.

    `sample` is text from the same file. A line that is not in it is indented as the sample is.
    """
    has_tabs = "\n\t" in f"\n{sample}" or ("\n " not in f"\n{sample}" and path.endswith(_TABBED_FILES))
    true_lines = dict(zip(_as_logged(sample).split("\n"), sample.split("\n"), strict=True)) if has_tabs else {}

    def restored(line: str) -> str:
        if not has_tabs:
            return line
        guess = _LEADING_PAIRS.sub(lambda spaces: "\t" * (len(spaces[0]) // 2), line[1:])
        return line[:1] + true_lines.get(line[1:], guess)

    hunks = []
    for hunk in map(mapping, structured_patch if isinstance(structured_patch, list) else ()):
        start = integer(hunk.get("oldStart"))
        lines = hunk.get("lines")
        if start is not None and isinstance(lines, list):
            hunks.append(patches.placed_hunk(max(0, start - 1), [restored(text(line)) for line in lines]))
    return hunks


def _as_logged(source: str) -> str:
    return _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), source)


def _with_old_lines(hunk: PlacedHunk, true_lines: list[str]) -> PlacedHunk:
    """Returns the hunk with the file's own lines, which may mix tabs and spaces or end in CRLF."""
    old = "".join(true_lines)
    if old == hunk.old or old.split() != hunk.old.split():
        return hunk
    spelling = dict(zip(patches.split_lines(hunk.old), true_lines, strict=False))
    ending = "\r\n" if "\r\n" in old and "\r" not in hunk.new else "\n"
    new = (spelling.get(line) or line.replace("\n", ending) for line in patches.split_lines(hunk.new))
    return PlacedHunk(hunk.start, old, "".join(new))


def _unpatched(after: str, hunks: list[PlacedHunk]) -> str | None:
    """Returns the text that the hunks turned into `after`, or `None` if they do not fit it."""
    lines = patches.split_lines(after)
    for hunk in hunks:
        end = hunk.start + len(patches.split_lines(hunk.new))
        if "".join(lines[hunk.start : end]).split() != hunk.new.split():
            return None
        lines[hunk.start : end] = patches.split_lines(hunk.old)
    return "".join(lines) if hunks else None
