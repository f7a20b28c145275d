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
    def __init__(self, project: str | None, step_calls: Sequence[StepCall]) -> None:
        self._earlier = EarlierCalls(step_calls)
        self._altered: set[TrackedFile] = set()
        self.is_reverted = False
        """Whether every change to the project's code has been taken back."""
        self.changes: list[Change] = []
        self._root = project.replace("\\", "/").rstrip("/") + "/" if project else ""
        self._files = FileIndex(has_root=bool(self._root))
        self._by_spelling: dict[str, TrackedFile] = {}

    def add_call(self, call: ToolCall, step: int, order: int) -> None:
        for edit in edits_of(call):
            self.add(edit, step, order)

    def add(self, edit: Edit, step: int, order: int, folder: str | None = None) -> None:
        """`folder` is where a `cd` led."""
        path, action = posixpath.join(folder, edit.path) if folder else edit.path, edit.action
        file = self.find(path)
        if action is ChangeAction.DELETE and file is None and self._clear_away(self._plain(path)):
            return
        if file is None:
            if action is ChangeAction.REVERT:  # or a branch's name
                return
            plain, is_own = self._plain(path), action is ChangeAction.WRITE
            file = self._by_spelling[path] = TrackedFile(plain, role_of(plain, action), is_own)
            if action is ChangeAction.DELETE or (is_own and file.role is Role.TEST):
                self._look_back(file, step)
            self._files.add(file)
        old, text = edit.old, file.text
        if action is ChangeAction.WRITE:
            old, file.text = (text or "", edit.new) if edit.is_exact else ("", None)
        elif text is not None:
            is_replayable = action is ChangeAction.EDIT and edit.is_exact and edit.times and old in text
            file.text = _edited(text, edit) if is_replayable else None
        if action is ChangeAction.DELETE and file.is_own:
            file.role = Role.SCRATCH
        if file.role is Role.CODE and not file.is_own:
            (self._altered.discard if action is ChangeAction.REVERT else self._altered.add)(file)
            self.is_reverted = not self._altered
        self.changes.append(Change(step, order, file, action, old, edit.new, edit.is_exact))

    def find(self, path: str) -> TrackedFile | None:
        """A path that ends in another is taken for the same file: a log seldom says where a command ran."""
        if file := self._by_spelling.get(path):
            return file
        if file := self._files.find(self._plain(path)):
            self._by_spelling[path] = file
        return file

    def _look_back(self, file: TrackedFile, step: int) -> None:
        """Whether a file is new decides if writing or removing it loses anything."""
        name = file.path.rpartition("/")[2]
        self._earlier.advance_to(step)
        if not file.is_own:
            file.was_there = not self._earlier.made(name)
        elif (read := self._earlier.last_read(name)) and read.status in (CallStatus.OK, CallStatus.UNKNOWN):
            file.is_own, file.text = False, read.output
        else:
            file.is_own = self._earlier.made(name) or not self._earlier.showed(name)

    def _plain(self, path: str) -> str:
        path = path.replace("\\", "/").removeprefix(self._root)
        return posixpath.normpath(path) if "./" in path or path.endswith("/") else path

    def _clear_away(self, path: str) -> bool:
        """Whether removing this folder or pattern takes files of the agent's own making."""
        gone, held_any = self._files.remove_own(path)
        for file in gone:
            file.role = Role.SCRATCH
        return held_any


def _edited(text: str, edit: Edit) -> str:
    return text.replace(edit.old, edit.new, edit.times) if edit.old else text + edit.new


def _times(replacement: Replacement) -> int:
    return 0 if not replacement.old else -1 if replacement.everywhere else 1


def edits_of(call: ToolCall) -> list[Edit]:
    if not call.paths:
        return []
    path = call.paths[0]
    if call.replacements:
        return [Edit(path, ChangeAction.EDIT, each.old, each.new, times=_times(each)) for each in call.replacements]
    if call.kind is ToolKind.WRITE:
        action = ChangeAction.EDIT if call.appends else ChangeAction.WRITE
        return [Edit(path, action, "", call.content or "", call.content is not None)]
    arguments = call.arguments
    if isinstance(changes := arguments.get("changes"), dict):
        return reported_edits(changes)
    patch = arguments.get("input") or arguments.get("patch") or arguments.get("patchText")
    edits = patch_edits(patch) if isinstance(patch, str) else []
    return edits or [Edit(path, ChangeAction.EDIT, is_exact=False) for path in call.paths]
