"""Describes each file's change for display."""

import difflib

from codeagent_eval.analysis.changes import ChangeAction
from codeagent_eval.analysis.changes.unlisted import Effect
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.work import work_of
from codeagent_eval.core.model.changes import DiffHunk, FileAction, FileChange, Gap, GapCause
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file


def net_changes(context: DetectorContext, request: int | None = None, *, redacted: bool = True) -> list[FileChange]:
    """Returns the change to each file, in the whole session or in the request of that number, counted from 1.

    This function masks secrets and withholds secrets files, unless `redacted` is false.
    """
    clean = context.shared(_scrubber).verbatim if redacted else str
    files: dict[str, FileChange] = {}
    for change in work_of(context):
        if not _is_in(context, request, change.step):
            continue
        path = clean(change.file.path)
        action = FileAction.ADDED if change.file.is_own else FileAction.MODIFIED
        file = files.setdefault(path, FileChange(path=path, action=action, diff=f"--- a/{path}\n+++ b/{path}\n"))
        file.steps = sorted({*file.steps, change.step})
        file.withheld = redacted and is_secrets_file(path)
        if change.action is ChangeAction.DELETE:
            file.action = FileAction.DELETED
        if not change.is_exact:
            file.complete = False
            file.gaps.append(Gap(change.step, GapCause.SCRIPT))
        elif not file.withheld:
            old, new = clean(change.old).splitlines(), clean(change.new).splitlines()
            lines = [line for line in list(difflib.unified_diff(old, new, lineterm=""))[2:] if line[0] != "@"]
            file.hunks.append(DiffHunk(text="\n".join(["@@", *lines, ""]), steps=[change.step]))
            file.diff += file.hunks[-1].text
            file.added += sum(line[0] == "+" for line in lines)
            file.removed += sum(line[0] == "-" for line in lines)
    return list(files.values())


def unlisted_changes(context: DetectorContext, request: int | None = None) -> list[Gap]:
    """Returns the steps that changed files which the log does not name."""
    return [
        Gap(change.step, GapCause.FORMATTER if change.effect is Effect.FORMAT else GapCause.SCRIPT)
        for change in context.work_log.unlisted
        if change.effect is not Effect.REPAIR and _is_in(context, request, change.step)
    ]


def _is_in(context: DetectorContext, request: int | None, step: int) -> bool:
    return request is None or context.request_at(step) is context.requests[request - 1]


def _scrubber(context: DetectorContext) -> Scrubber:
    return Scrubber(context.session)
