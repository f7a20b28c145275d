"""Reads Codex's own account of a patch, which has the line numbers and the deleted text that the patch lacks."""

from typing import Any

from codeagent_eval.core.model.session import FileReport
from codeagent_eval.core.text import patches
from codeagent_eval.sources.values import mapping, text


def file_reports(changes: object) -> tuple[FileReport, ...]:
    """Returns a report for each file, or none unless every file's change can be read."""
    reports = [_report(path, mapping(change)) for path, change in mapping(changes).items()]
    return tuple(filter(None, reports)) if all(reports) else ()


def _report(path: str, change: dict[str, Any]) -> FileReport | None:
    content = change["content"] if isinstance(change.get("content"), str) else None
    if change.get("type") == "add":  # Codex says this of a file that it overwrites, too.
        return None if content is None else FileReport(path=path, after=content)
    if change.get("type") == "delete":
        return FileReport(path=path, before=content, existed=True, is_deleted=True)
    hunks = tuple(patches.placed_hunks(text(change.get("unified_diff"))))
    moved_to = text(change.get("move_path")) or None
    return FileReport(path=path, hunks=hunks, existed=True, moved_to=moved_to) if hunks or moved_to else None
