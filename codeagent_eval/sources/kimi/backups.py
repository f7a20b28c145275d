"""Says what a file held before an edit, from the backup that Kimi Code makes at a turn's first edit of it."""

import re
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.model.session import CallStatus, FileReport, ToolCall, ToolKind
from codeagent_eval.sources.kimi.records import Backup

_BACKUP_NAME = re.compile(r"file-history/[0-9a-f]+@v\d+")
_LARGEST_BACKUP = 2**20


class Backups:
    """Gives edits their reports. A write's own result does not say whether it replaced a file."""

    def __init__(self, agent_folder: Path) -> None:
        self._folder = agent_folder
        self._latest: tuple[str, Backup] | None = None
        self._unused: dict[str, Backup] = {}
        """It holds, by the path that calls give, the backups of files that have not been changed since."""

    def track(self, path: str, backup: Backup) -> None:
        """Notes a backup, which is logged just before its call and may spell the path otherwise."""
        self._latest = _file_name(path), backup

    def start(self, call: ToolCall) -> None:
        if call.kind is ToolKind.SHELL:
            self._unused.clear()
        elif self._latest and call.paths and _file_name(call.paths[0]) == self._latest[0]:
            self._unused[call.paths[0]] = self._latest[1]
            self._latest = None

    def end(self, call: ToolCall) -> None:
        if call.status is not CallStatus.OK or call.kind not in (ToolKind.WRITE, ToolKind.EDIT) or not call.paths:
            return
        if backup := self._unused.pop(call.paths[0], None):
            existed = backup.key is not None or bool(backup.oversize)
            before = self._text(backup)
            after = _text_after(call, before if existed else "")
            if after is not None:
                call.reports = (FileReport(path=call.paths[0], before=before, after=after, existed=existed),)

    def _text(self, backup: Backup) -> str | None:
        """Returns a backup's text, unless it has been cleaned up. Its name comes from the log, so is not trusted."""
        if backup.key and _BACKUP_NAME.fullmatch(backup.key):
            path = self._folder / backup.key
            with suppress(OSError, UnicodeError):
                if path.is_file() and not path.is_symlink() and path.stat().st_size <= _LARGEST_BACKUP:
                    return path.read_text(encoding="utf-8")
        return None


def _text_after(call: ToolCall, before: str | None) -> str | None:
    if call.content is not None and not call.appends:
        return call.content
    if before is None:
        return None
    if call.content is not None:
        return before + call.content
    if len(call.replacements) == 1 and (edit := call.replacements[0]).old and edit.old in before:
        return before.replace(edit.old, edit.new, -1 if edit.everywhere else 1)
    return None


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
