"""The files as the agent first saw them, and steps that take them to where it left them."""

import posixpath
import re
from collections.abc import Collection, Sequence

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.lab.cases.case import CaseStep
from codeagent_eval.lab.cases.from_session.events import Event, FileChanged, FileMoved, FileSeen, ScriptRan
from codeagent_eval.lab.cases.from_session.views import FileView
from codeagent_eval.lab.cases.meanings import move_of

_LONGEST_LINE_SHOWN, _MOST_LINES = 2000, 100_000
_History = Sequence[FileView | Edit]


class Recovery:
    def __init__(self, events: Sequence[Event], deleted: Collection[str]) -> None:
        """`deleted` are files that were there to begin with, and that a command removed."""
        histories = _histories(events, deleted)
        folders = {path[:n] for path in histories for n, each in enumerate(path) if each == "/"} | {"."}
        found = {path: _at_first(each) for path, each in histories.items() if path not in folders}
        self.files = {path: first[0] for path, first in sorted(found.items()) if first}
        self.partial = [path for path, first in found.items() if first and not first[1]]
        self.folders = _folders_taken_for_granted(events, self.files)
        self.moves: list[CaseStep] = []
        self.misfits: dict[str, None] = {}
        """Files with an edit that fits nothing which the log shows."""
        self._now: dict[str, str | None] = dict(self.files)
        """`None` after a script has changed it."""
        self._touched: set[str] = set()
        for event in events:
            self._follow(event)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ScriptRan):
            self.moves.append(CaseStep("Bash", {"command": event.script}))
            for each in event.effects:
                if isinstance(each, FileMoved):
                    self._now[each.target] = self._now.pop(each.source, None)
                else:
                    self._now[each.path] = None
                self._touched |= set(each) if isinstance(each, FileMoved) else {each.path}
        elif (
            isinstance(event, FileChanged) and event.edit.action is ChangeAction.REVERT
        ):  # the workspace has no repository
            for path in sorted(self._touched & self.files.keys()):
                if event.edit.path == "." or f"{path}/".startswith(f"{event.edit.path}/"):
                    self._change(Edit(path, ChangeAction.WRITE, new=self.files[path]))
        elif isinstance(event, FileChanged):
            self._change(event.edit)
        elif event.path in self._touched and _is_faithful(event.view):
            now = self._now.get(event.path)
            if now is None or now.rstrip() != event.view.text.rstrip():  # a formatter, or the user, has been at it
                self._change(Edit(event.path, ChangeAction.WRITE, new=event.view.text))

    def _change(self, edit: Edit) -> None:
        path, now = edit.path, self._now.get(edit.path, "")
        self._touched.add(path)
        if edit.action is ChangeAction.DELETE:
            self._now.pop(path, None)
        elif edit.action is ChangeAction.WRITE:
            self._now[path] = edit.new
        elif now is None and edit.old:
            pass
        elif now is None or edit.old not in now:
            self.misfits[path] = None
            return
        else:
            self._now[path] = after = _applied(now, edit)
            if not edit.old or after != now.replace(edit.old, edit.new):  # the format's Edit replaces every one
                edit = Edit(path, ChangeAction.WRITE, new=after)
        self.moves.append(move_of(edit))


def _histories(events: Sequence[Event], deleted: Collection[str]) -> dict[str, list[FileView | Edit]]:
    """Under each file's first name."""
    found: dict[str, list[FileView | Edit]] = {}
    now: dict[str, list[FileView | Edit]] = {}

    def of(path: str) -> list[FileView | Edit]:
        if path not in now:
            now[path] = found[path] = []
        return now[path]

    for event in events:
        if isinstance(event, FileSeen):
            of(event.path).append(event.view)
        elif isinstance(event, FileChanged) and event.edit.action is not ChangeAction.REVERT:
            of(event.edit.path).append(event.edit)
        for each in event.effects if isinstance(event, ScriptRan) else ():
            if isinstance(each, FileMoved):
                now[each.target], now[each.source] = of(each.source), []
            elif each.action is not ChangeAction.DELETE or each.path in now or each.path in deleted:
                of(each.path).append(Edit(each.path, each.action, each.old, each.new, is_exact=False))
    return found


def _folders_taken_for_granted(events: Sequence[Event], files: Collection[str]) -> list[str]:
    """Those that a script runs in or writes into, and that nothing shows or makes."""
    scripts = [each for each in events if isinstance(each, ScriptRan)]
    made = " ".join(line for each in scripts for line in re.findall(r"mkdir[^\n;&|]*", each.script))
    effects = [it for each in scripts for it in each.effects]
    paths = [it.target if isinstance(it, FileMoved) else it.path for it in effects]
    used = {*map(posixpath.dirname, paths), *(it for each in scripts for it in each.folders)} - {"", "."}

    def is_missing(folder: str) -> bool:
        is_shown = any(f"{it}/".startswith(f"{folder}/") or folder.startswith(f"{it}/") for it in files)
        return not (is_shown or posixpath.basename(folder) in made or re.search(r"[*$]", folder))

    return sorted(f"{each}/" for each in used if is_missing(each))


def _at_first(history: _History) -> tuple[str, bool] | None:
    """The text, and whether that is all of it. `None` for a file that the agent made."""
    start = next((n for n, each in enumerate(history) if isinstance(each, Edit)), len(history))
    views, later = [each for each in history[:start] if isinstance(each, FileView)], history[start:]
    if whole := next((each for each in views if each.is_whole), None):
        return whole.text, True
    lines = {n: line for each in reversed(views) for n, line in enumerate(each.lines, each.first)}
    # A script may go by line numbers, so for one the gaps are kept.
    is_scripted = any(isinstance(each, Edit) and not each.is_exact for each in later)
    last = min(max(lines, default=0), _MOST_LINES)
    text = "".join(f"{lines.get(n, '')}\n" for n in (range(1, last + 1) if is_scripted else sorted(lines)))
    if any(each.is_last for each in views) and len(lines) == max(lines, default=0):
        return text, True
    if not history:
        return "", False
    if not views and isinstance(first := later[0], Edit) and not first.old and first.action is not ChangeAction.DELETE:
        return None if first.action is ChangeAction.WRITE or first.is_exact else ("", False)
    undone = _undone(later)
    return (undone, True) if undone is not None else (_with_fragments(text, later), False)


def _undone(history: _History) -> str | None:
    """From a later look at the whole file, with the edits until then taken back."""
    edits: list[Edit] = []
    for each in history:
        if isinstance(each, Edit):
            if not (each.is_exact and each.action is ChangeAction.EDIT and each.old and each.new):
                return None
            edits.append(each)
        elif _is_faithful(each):
            text = each.text
            for edit in reversed(edits):
                if text.count(edit.new) != 1:
                    return None
                text = text.replace(edit.new, edit.old)
            return text
    return None


def _with_fragments(first: str, history: _History) -> str:
    """What an edit replaced must have been there."""
    now = first
    for each in (each for each in history if isinstance(each, Edit)):
        if each.action is not ChangeAction.EDIT:
            break
        if each.old not in now and (each.is_exact or not (first or re.search(r"[*^$[]", each.old))):
            first, now = (text + each.old.removesuffix("\n") + "\n" for text in (first, now))
        now = _applied(now, each) if each.is_exact else now
    return first


def _applied(text: str, edit: Edit) -> str:
    return text.replace(edit.old, edit.new, edit.times or 1) if edit.old else text + edit.new


def _is_faithful(view: FileView) -> bool:
    return view.is_whole and all(len(each) < _LONGEST_LINE_SHOWN for each in view.lines)
