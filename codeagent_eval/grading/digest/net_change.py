"""Shows a judge what a session's edits add up to in each file, in whole hunks."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import IntEnum, auto
from functools import cached_property, partial

from codeagent_eval.analysis.changes import Change, ChangeAction, Role, TrackedFile
from codeagent_eval.analysis.changes.roles import role_of
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.file_state import FileState
from codeagent_eval.analysis.net_changes.rendering import file_change
from codeagent_eval.analysis.net_changes.work import replay
from codeagent_eval.core.model.changes import FileAction
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import file_name, one_line
from codeagent_eval.grading.digest.entries import DigestEntry
from codeagent_eval.grading.digest.printed_diffs import PrintedDiff, printed_diffs

_STEPS_NAMED = 4
_PATH_LENGTH = 80
_HUNKS_LEFT_OUT = "\n  [… {n} of {total} hunks left out …]"
_LINES_LEFT_OUT = "\n  [… {n} more lines left out …]"
_NOTE_SIZE = 44
_SHORTEST_START = 800
_VERBS = {
    FileAction.ADDED: "WROTE",
    FileAction.MODIFIED: "EDITED",
    FileAction.DELETED: "DELETED",
    FileAction.RENAMED: "RENAMED",
}
_GENERATED = re.compile(
    r"(?:\.lockb?|[.-]lock\.(?:json|ya?ml)|go\.sum|shrinkwrap\.json|\.min\.\w+|\.map|\.snap|\.svg|\.pb\.go|_pb2\.py"
    r"|[._](?:gen|generated)\.\w+)$|(?:^|/)(?:dist|node_modules|vendor|generated|__generated__|__snapshots__)/"
)
_NOTES = re.compile(
    r"(?<![a-z])(?:notes?|plans?|planning|todos?|summary|reports?|memory|learnings|handoff|progress)(?![a-z])",
    re.IGNORECASE,
)


class FileKind(IntEnum):
    """Orders the changed files by how much a judge needs to read them."""

    SOURCE = auto()
    SETTINGS = auto()
    TEST = auto()
    DOCUMENT = auto()
    NOTES = auto()
    GENERATED = auto()


class FileEntry(DigestEntry):
    """Represents the net change to one file. `read` returns its scrubbed hunks."""

    def __init__(self, steps: Sequence[int], verb: str, path: str, kind: FileKind, read: Callable[[], list[str]]):
        super().__init__(steps, f"{verb} {path}")
        self.path = path
        self.kind = kind
        self._read = read

    @cached_property
    def _hunks(self) -> list[str]:
        return ["\n  ".join(line.rstrip() for line in hunk.splitlines()) for hunk in self._read()]

    def has_hunk_within(self, size: int) -> bool:
        return any(len(hunk) + len(self.head) + 2 * _NOTE_SIZE <= size for hunk in self._hunks)

    def _body(self, size: int) -> str | None:
        """Returns the whole hunks that fit. If none does, it returns the start of the first, and says so."""
        hunks = self._hunks
        if sum(len(hunk) + 3 for hunk in hunks) - 3 <= size:
            return "\n  ".join(hunks)
        room = size - _NOTE_SIZE
        chosen = []
        for hunk in hunks:
            if len(hunk) + 3 <= room:
                chosen.append(hunk)
                room -= len(hunk) + 3
        # A change of one import says less than the start of the long hunk that follows it.
        if room >= max(_SHORTEST_START, size * 3 // 4):
            too_long = next(hunk for hunk in hunks if len(hunk) + 3 > room and hunk not in chosen)
            if start := _start_of(too_long, room - _NOTE_SIZE):
                chosen.append(start)
        if not chosen:
            return None
        missing = len(hunks) - len(chosen)
        return "\n  ".join(chosen) + (_HUNKS_LEFT_OUT.format(n=missing, total=len(hunks)) if missing else "")


def changed_files(context: DetectorContext, scrubber: Scrubber, steps: range | None = None) -> list[FileEntry]:
    """Returns an entry for each file that the session, or these steps, changed. They go by kind, the latest first."""
    work = context.shared(replay)
    changes: dict[TrackedFile, list[Change]] = defaultdict(list)
    for change in work.changes:
        changes[change.file].append(change)
    printed = dict(context.shared(printed_diffs)) if steps is None else {}
    printed_by_name = defaultdict(list)
    for path in printed:
        printed_by_name[file_name(path)].append(path)

    entries = []
    for file in work.files:
        state = file.state if steps is None else file.between(steps[0], steps[-1])
        if state is None:
            continue
        paths = (path for path in printed_by_name[file_name(state.path)] if f"/{state.path}".endswith(f"/{path}"))
        diff = printed.pop(next(paths, ""), None)
        if not file_change(state, None):
            continue
        cited = sorted(state.steps)[-_STEPS_NAMED:]
        read = partial(_hunks, state, changes[file.tracked], scrubber)
        if diff and state.gaps and diff.step >= cited[-1] and not _is_withheld(state):
            read = partial(_printed_hunks, diff, scrubber)
        path = _short(state.path, scrubber)
        entries.append(FileEntry(cited, _VERBS[state.action], path, _kind_of(file.tracked), read))
    entries += _changed_by_scripts(context, printed, scrubber)
    return sorted(entries, key=lambda entry: (entry.kind, -entry.steps[-1]))


def _changed_by_scripts(
    context: DetectorContext, printed: dict[str, PrintedDiff], scrubber: Scrubber
) -> list[FileEntry]:
    """Returns the files that only a printed diff names, if it followed the last script that changed unnamed files."""
    scripts = context.work_log.unlisted_edits
    entries = []
    for path, diff in printed.items():
        file = TrackedFile(path, role_of(path, diff.action), is_own=diff.action is ChangeAction.WRITE)
        if scripts and diff.step >= scripts[-1].step and file.role is not Role.SCRATCH and not is_secrets_file(path):
            read = partial(_printed_hunks, diff, scrubber)
            entries.append(FileEntry([diff.step], "CHANGED", _short(path, scrubber), _kind_of(file), read))
    return entries


def _kind_of(file: TrackedFile) -> FileKind:
    if _GENERATED.search(file.path):
        return FileKind.GENERATED
    if file.is_prose:
        return FileKind.NOTES if _NOTES.search("/".join(file.path.split("/")[-4:])) else FileKind.DOCUMENT
    return {Role.CODE: FileKind.SOURCE, Role.TEST: FileKind.TEST}.get(file.role, FileKind.SETTINGS)


def _short(path: str, scrubber: Scrubber) -> str:
    return one_line(scrubber.text(path))[-_PATH_LENGTH:]


def _is_withheld(state: FileState) -> bool:
    return is_secrets_file(state.path) or is_secrets_file(state.first_path)


def _hunks(state: FileState, changes: list[Change], scrubber: Scrubber) -> list[str]:
    if state.action is FileAction.DELETED:
        return ["the whole file"]
    if _is_withheld(state):
        return ["(contents withheld)"]
    if state.action is FileAction.ADDED and state.text is not None and not state.gaps:
        return [f"in the end it held\n{scrubber.text(state.text)}"]
    net = file_change(state, scrubber)
    hunks = [f"from {_short(state.first_path, scrubber)}"] if state.action is FileAction.RENAMED else []
    for hunk in net.hunks if net else ():
        lines = scrubber.text(hunk.text).partition("\n")[2]  # A judge cites steps, and has no use for line numbers.
        hunks.append(f"@@\n{lines}")
    unshown = {gap.step for gap in state.gaps}
    for script in dict.fromkeys(change.new for change in changes if change.step in unshown and not change.is_exact):
        hunks.append(f"@@ by a script\n{scrubber.text(script)}" if script else "@@ in a way that the log does not show")
    return hunks or ["@@ in a way that the log does not show"]


def _printed_hunks(diff: PrintedDiff, scrubber: Scrubber) -> list[str]:
    return [f"@@ as git printed it\n{hunk}" for hunk in diff.hunks(scrubber)] or ["(contents withheld)"]


def _start_of(hunk: str, size: int) -> str:
    """Returns the first lines of a hunk, up to a blank line if one is near, or "" if they are too few to read."""
    start = hunk[:size].rpartition("\n")[0]
    paragraph_end = max(start.rfind("\n  \n"), start.rfind("\n  +\n"))
    if paragraph_end > size // 2:
        start = start[:paragraph_end]
    if len(start) < size // 3:
        return ""
    return start + _LINES_LEFT_OUT.format(n=hunk.count("\n", len(start)))
