"""Follows each file through a session, under whatever names the agent gives it."""

import posixpath
from collections.abc import Sequence

from codeagent_eval.analysis.changes.change import Change, ChangeAction, Edit, Role, TrackedFile
from codeagent_eval.analysis.changes.earlier_calls import EarlierCalls
from codeagent_eval.analysis.changes.file_index import FileIndex
from codeagent_eval.analysis.changes.patches import patch_edits, reported_edits
from codeagent_eval.analysis.changes.roles import role_of
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, Replacement, ToolCall, ToolKind


class ChangeTracker:
    """Turns edits into changes of tracked files, and replays them to keep each file's text where it can."""

    def __init__(self, project: str | None, step_calls: Sequence[StepCall]) -> None:
        self._earlier = EarlierCalls(step_calls)
        self._altered: set[TrackedFile] = set()
        self.is_reverted = False
        """This is true once every change to the project's code has been reverted."""
        self.changes: list[Change] = []
        self._root = project.replace("\\", "/").rstrip("/") + "/" if project else ""
        self._files = FileIndex(has_root=bool(self._root))
        self._by_spelling: dict[str, TrackedFile] = {}

    def add_call(self, call: ToolCall, step: int, order: int) -> None:
        for edit in edits_of(call):
            self.add(edit, step, order)

    def add(self, edit: Edit, step: int, order: int, folder: str | None = None) -> None:
        """Records an edit. `folder` is where an earlier `cd` led."""
        path = posixpath.join(folder, edit.path) if folder else edit.path
        action = edit.action
        file = self.find(path)
        if action is ChangeAction.DELETE and file is None and self._remove_own_files(self._plain(path)):
            return
        if file is None:
            if action is ChangeAction.REVERT:  # The word may be a branch's name.
                return
            file = self._track(path, action, step)
        old = edit.old
        text = file.text
        if action is ChangeAction.WRITE:
            old, file.text = (text or "", edit.new) if edit.is_exact else ("", None)
        elif text is not None:
            file.text = _edited(text, edit) if _is_replayable(edit, text) else None
        if action is ChangeAction.DELETE and file.is_own:
            file.role = Role.SCRATCH
        if file.role is Role.CODE and not file.is_own:
            if action is ChangeAction.REVERT:
                self._altered.discard(file)
            else:
                self._altered.add(file)
            self.is_reverted = not self._altered
        elif file.role is Role.CODE and action is not ChangeAction.REVERT:
            self.is_reverted = False
        self.changes.append(Change(step, order, file, action, old, edit.new, edit.is_exact))

    def find(self, path: str) -> TrackedFile | None:
        """Returns the file at a path.

        A path that ends in another is the same file, since logs seldom name the folder.
        """
        if file := self._by_spelling.get(path):
            return file
        if file := self._files.find(self._plain(path)):
            self._by_spelling[path] = file
        return file

    def _track(self, path: str, action: ChangeAction, step: int) -> TrackedFile:
        """Starts tracking a file that the agent touches for the first time."""
        plain = self._plain(path)
        is_own = action is ChangeAction.WRITE
        file = self._by_spelling[path] = TrackedFile(plain, role_of(plain, action), is_own)
        if action is ChangeAction.DELETE or (is_own and file.role is Role.TEST):
            self._look_back(file, step)
        self._files.add(file)
        return file

    def _look_back(self, file: TrackedFile, step: int) -> None:
        """Decides from earlier calls whether the file is new, and so whether writing or removing it loses anything."""
        name = file.path.rpartition("/")[2]
        self._earlier.advance_to(step)
        if not file.is_own:
            file.was_there = not self._earlier.made(name)
        elif (read := self._earlier.last_read(name)) and read.status in (CallStatus.OK, CallStatus.UNKNOWN):
            file.is_own = False
            file.text = read.output
        else:
            file.is_own = self._earlier.made(name) or not self._earlier.showed(name)

    def _plain(self, path: str) -> str:
        path = path.replace("\\", "/").removeprefix(self._root)
        return posixpath.normpath(path) if "./" in path or path.endswith("/") else path

    def _remove_own_files(self, path: str) -> bool:
        """Marks the agent's own files under a removed folder or pattern as scratch, and tells whether there were
        any.
        """
        gone, held_any = self._files.remove_own(path)
        for file in gone:
            file.role = Role.SCRATCH
        return held_any


def _is_replayable(edit: Edit, text: str) -> bool:
    """Tells whether the edit's place is certain. A patch may pick one of several like places by an anchor."""
    if edit.action is not ChangeAction.EDIT or not edit.is_exact or not edit.times:
        return False
    return text.count(edit.old) == 1 if edit.times == 1 and edit.old else edit.old in text


def _edited(text: str, edit: Edit) -> str:
    return text.replace(edit.old, edit.new, edit.times) if edit.old else text + edit.new


def _times(replacement: Replacement) -> int:
    if not replacement.old:
        return 0
    return -1 if replacement.everywhere else 1


def edits_of(call: ToolCall) -> list[Edit]:
    if not call.paths:
        return []
    path = call.paths[0]
    if call.replacements:
        return [
            Edit(path, ChangeAction.EDIT, replacement.old, replacement.new, times=_times(replacement))
            for replacement in call.replacements
        ]
    if call.kind is ToolKind.WRITE:
        action = ChangeAction.EDIT if call.appends else ChangeAction.WRITE
        return [Edit(path, action, "", call.content or "", call.content is not None)]
    arguments = call.arguments
    if isinstance(changes := arguments.get("changes"), dict):
        return reported_edits(changes)
    patch = arguments.get("input") or arguments.get("patch") or arguments.get("patchText")
    edits = patch_edits(patch) if isinstance(patch, str) else []
    edits = edits or [Edit(report.path, ChangeAction.DELETE) for report in call.reports if report.is_deleted]
    return edits or [Edit(path, ChangeAction.EDIT, is_exact=False) for path in call.paths]
