"""Replays an agent's writes and edits, to get the last version of each file that it wrote whole."""

import re
from dataclasses import dataclass

from codeagent_eval.core.session import CallStatus, Session, ToolCall, ToolKind

_CHANGES_FILES = re.compile(r"\b(?:sed|perl|rm|mv|cp|tee|patch|checkout|restore)\b|(?<![0-9&])>|--(?:fix|write)\b")


@dataclass
class WrittenFile:
    path: str
    step: int
    content: str | None
    """`None` once the file has changed in a way that cannot be replayed."""


def written_files(session: Session) -> list[WrittenFile]:
    files: dict[str, WrittenFile] = {}
    for number, step in enumerate(session.steps, 1):
        for call in step.calls:
            if call.kind is ToolKind.SHELL and call.status is not CallStatus.REFUSED:
                _forget_touched(files, call.command or "")
            elif call.paths and call.status not in (CallStatus.FAILED, CallStatus.REFUSED):
                for path in call.paths:
                    _apply(files, _identity(path, session.project), call, number)
    return list(files.values())


def _identity(path: str, project: str | None) -> str:
    """Agents name one file by both its full and its relative path."""
    path = path.replace("\\", "/")
    if project:
        path = path.removeprefix(project.replace("\\", "/").rstrip("/") + "/")
    return path.removeprefix("./")


def _apply(files: dict[str, WrittenFile], path: str, call: ToolCall, step: int) -> None:
    file = files.get(path)
    if call.kind is ToolKind.WRITE and not call.appends:
        files[path] = WrittenFile(path, step, call.content)
    elif file and call.kind in (ToolKind.WRITE, ToolKind.EDIT):
        file.step, file.content = step, None if file.content is None else _changed(file.content, call)


def _changed(content: str, call: ToolCall) -> str | None:
    if call.appends:
        return None if call.content is None else content + call.content
    for change in call.replacements:
        if not change.old or change.old not in content:
            return None
        content = content.replace(change.old, change.new, -1 if change.everywhere else 1)
    return content if call.replacements else None


def _forget_touched(files: dict[str, WrittenFile], command: str) -> None:
    if _CHANGES_FILES.search(command):
        for file in files.values():
            if file.path.rpartition("/")[2] in command:
                file.content = None
