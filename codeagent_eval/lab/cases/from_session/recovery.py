"""Recovers the files as the agent first saw them, and the steps that lead to where it left them."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.lab.cases.case import CaseStep
from codeagent_eval.lab.cases.from_session.events import Event, FileChanged, FileMoved, FileSeen, ScriptRan
from codeagent_eval.lab.cases.from_session.views import FileView
from codeagent_eval.lab.cases.meanings import step_for_edit

_LONGEST_LINE_SHOWN = 2000
_MAX_LINES = 100_000
_History = Sequence[FileView | Edit]


class Recovery:
    """Works out a draft's starting `files` and `folders`, and its steps, from a session's events."""

    def __init__(
        self,
        events: Sequence[Event],
        deleted: Collection[str],
        first_own: int = 0,
        read: Callable[[str], str | None] | None = None,
    ) -> None:
        """Follows the events. `deleted` are files that were there at the start, and that a command removed.

        The events before `first_own` give the `earlier_moves`. `read` gives the files' true first texts, if known.
        """
        histories = _histories(events, deleted)
        folders = {path[:n] for path in histories for n, character in enumerate(path) if character == "/"} | {"."}
        found = {path: _first_text(history) for path, history in histories.items() if path not in folders}
        if read:
            found = {path: (text, True) for path in found if (text := read(path)) is not None}
        self.files = {path: first[0] for path, first in sorted(found.items()) if first}
        self.partial = [path for path, first in found.items() if first and not first[1]]
        self.folders = _assumed_folders(events, self.files)
        self.moves: list[CaseStep] = []
        self.unmatched_edits: dict[str, None] = {}
        """These files have an edit that fits nothing which the log shows."""
        self._now: dict[str, str | None] = dict(self.files)
        """It holds each file's current text, which is `None` after a script has changed it."""
        self._touched: set[str] = set()
        for event in events[:first_own]:
            self._follow(event)
        self.earlier_moves, self.moves = self.moves, []
        for event in events[first_own:]:
            self._follow(event)

    def _follow(self, event: Event) -> None:
        if isinstance(event, ScriptRan):
            self._follow_script(event)
        elif isinstance(event, FileSeen):
            self._follow_view(event)
        elif event.edit.action is ChangeAction.REVERT:
            self._revert(event.edit.path)
        else:
            self._change(event.edit)

    def _follow_script(self, script: ScriptRan) -> None:
        self.moves.append(CaseStep("Bash", {"command": script.script}))
        for effect in script.effects:
            if isinstance(effect, FileMoved):
                self._now[effect.target] = self._now.pop(effect.source, None)
                self._touched |= {effect.source, effect.target}
            else:
                self._now[effect.path] = None
                self._touched.add(effect.path)

    def _follow_view(self, seen: FileSeen) -> None:
        """Adds a write if the file is not as the steps left it, as when a formatter or the user changed it."""
        if seen.path in self._touched and _shows_whole_text(seen.view):
            now = self._now.get(seen.path)
            if now is None or now.rstrip() != seen.view.text.rstrip():
                self._change(Edit(seen.path, ChangeAction.WRITE, new=seen.view.text))

    def _revert(self, reverted: str) -> None:
        """Writes the first texts back, since the workspace has no repository to restore them from."""
        for path in sorted(self._touched & self.files.keys()):
            if reverted == "." or f"{path}/".startswith(f"{reverted}/"):
                self._change(Edit(path, ChangeAction.WRITE, new=self.files[path]))

    def _change(self, edit: Edit) -> None:
        path = edit.path
        now = self._now.get(edit.path, "")
        self._touched.add(path)
        if edit.action is ChangeAction.DELETE:
            self._now.pop(path, None)
        elif edit.action is ChangeAction.WRITE:
            self._now[path] = edit.new
        elif now is None and edit.old:
            pass
        elif now is None or edit.old not in now:
            self.unmatched_edits[path] = None
            return
        else:
            self._now[path] = after = _applied(now, edit)
            if not edit.old or after != now.replace(edit.old, edit.new):  # the format's Edit replaces every one
                edit = Edit(path, ChangeAction.WRITE, new=after)
        self.moves.append(step_for_edit(edit))


def _histories(events: Sequence[Event], deleted: Collection[str]) -> dict[str, list[FileView | Edit]]:
    """Returns the views and edits of each file, under its first name."""
    found: dict[str, list[FileView | Edit]] = {}
    now: dict[str, list[FileView | Edit]] = {}

    def history_of(path: str) -> list[FileView | Edit]:
        if path not in now:
            now[path] = found[path] = []
        return now[path]

    for event in events:
        if isinstance(event, FileSeen):
            history_of(event.path).append(event.view)
        elif isinstance(event, FileChanged) and event.edit.action is not ChangeAction.REVERT:
            history_of(event.edit.path).append(event.edit)
        if not isinstance(event, ScriptRan):
            continue
        for effect in event.effects:
            if isinstance(effect, FileMoved):
                now[effect.target] = history_of(effect.source)
                now[effect.source] = []
            elif effect.action is not ChangeAction.DELETE or effect.path in now or effect.path in deleted:
                history_of(effect.path).append(Edit(effect.path, effect.action, effect.old, effect.new, is_exact=False))
    return found


def _assumed_folders(events: Sequence[Event], files: Collection[str]) -> list[str]:
    """Returns the folders that a script runs in or writes into, and that nothing shows or makes."""
    scripts = [event for event in events if isinstance(event, ScriptRan)]
    made = " ".join(line for script in scripts for line in re.findall(r"mkdir[^\n;&|]*", script.script))
    effects = [effect for script in scripts for effect in script.effects]
    paths = [effect.target if isinstance(effect, FileMoved) else effect.path for effect in effects]
    used = {*map(posixpath.dirname, paths), *(folder for script in scripts for folder in script.folders)} - {"", "."}

    def is_missing(folder: str) -> bool:
        is_shown = any(f"{file}/".startswith(f"{folder}/") or folder.startswith(f"{file}/") for file in files)
        return not (is_shown or posixpath.basename(folder) in made or re.search(r"[*$]", folder))

    return sorted(f"{folder}/" for folder in used if is_missing(folder))


def _first_text(history: _History) -> tuple[str, bool] | None:
    """Returns a file's first text and whether that is all of it, or `None` for a file that the agent made."""
    start = next((n for n, entry in enumerate(history) if isinstance(entry, Edit)), len(history))
    views = [entry for entry in history[:start] if isinstance(entry, FileView)]
    later = history[start:]
    if whole := next((view for view in views if view.is_whole), None):
        return whole.text, True
    lines = {n: line for view in reversed(views) for n, line in enumerate(view.lines, view.first)}
    # A script may go by line numbers, so for one the gaps are kept.
    is_scripted = any(isinstance(entry, Edit) and not entry.is_exact for entry in later)
    last = min(max(lines, default=0), _MAX_LINES)
    numbers = range(1, last + 1) if is_scripted else sorted(lines)
    text = "".join(f"{lines.get(n, '')}\n" for n in numbers)
    if any(view.is_last for view in views) and len(lines) == max(lines, default=0):
        return text, True
    if not history:
        return "", False
    if not views and isinstance(first := later[0], Edit) and not first.old and first.action is not ChangeAction.DELETE:
        return None if first.action is ChangeAction.WRITE or first.is_exact else ("", False)
    undone = _undone(later)
    return (undone, True) if undone is not None else (_with_fragments(text, later), False)


def _undone(history: _History) -> str | None:
    """Returns the first text by undoing the edits that came before a later view of the whole file."""
    edits: list[Edit] = []
    for entry in history:
        if isinstance(entry, Edit):
            if not (entry.is_exact and entry.action is ChangeAction.EDIT and entry.old and entry.new):
                return None
            edits.append(entry)
        elif _shows_whole_text(entry):
            text = entry.text
            for edit in reversed(edits):
                if text.count(edit.new) != 1:
                    return None
                text = text.replace(edit.new, edit.old)
            return text
    return None


def _with_fragments(first: str, history: _History) -> str:
    """Adds to the first text whatever an edit replaced, since that must have been there."""
    now = first
    for edit in (entry for entry in history if isinstance(entry, Edit)):
        if edit.action is not ChangeAction.EDIT:
            break
        if edit.old not in now and (edit.is_exact or not (first or re.search(r"[*^$[]", edit.old))):
            first, now = (text + edit.old.removesuffix("\n") + "\n" for text in (first, now))
        now = _applied(now, edit) if edit.is_exact else now
    return first


def _applied(text: str, edit: Edit) -> str:
    return text.replace(edit.old, edit.new, edit.times or 1) if edit.old else text + edit.new


def _shows_whole_text(view: FileView) -> bool:
    return view.is_whole and all(len(line) < _LONGEST_LINE_SHOWN for line in view.lines)
