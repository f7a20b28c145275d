"""The files as the agent first saw them, and steps that take them to where it left them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from codeagent_eval.analysis.changes.change import Action, Edit
from codeagent_eval.lab.cases.case import Move
from codeagent_eval.lab.cases.from_session.events import Changed, Event, Ran, Seen
from codeagent_eval.lab.cases.from_session.views import View
from codeagent_eval.lab.cases.meanings import move_of

_LONGEST_LINE_SHOWN = 2000
_History = Sequence[View | Edit]


class Recovery:
    def __init__(self, events: Sequence[Event], deleted: Collection[str]) -> None:
        """`deleted` are files that were there to begin with, and that a command removed."""
        histories: dict[str, list[View | Edit]] = defaultdict(list)
        for event in events:
            if isinstance(event, Seen):
                histories[event.path].append(event.view)
            elif isinstance(event, Changed):
                histories[event.edit.path].append(event.edit)
            else:
                for each in event.edits:
                    if each.action is not Action.DELETE or each.path in histories or each.path in deleted:
                        histories[each.path].append(Edit(each.path, each.action, each.old, each.new, is_exact=False))
        folders = {path[:n] for path in histories for n, each in enumerate(path) if each == "/"} | {"."}
        found = {path: _at_first(each) for path, each in histories.items() if path not in folders}
        self.files = {path: first[0] for path, first in sorted(found.items()) if first}
        self.partial = [path for path, first in found.items() if first and not first[1]]
        self.moves: list[Move] = []
        self.misfits: dict[str, None] = {}
        """Files with an edit that fits nothing which the log shows."""
        self._now: dict[str, str | None] = dict(self.files)
        """`None` after a script has changed it."""
        self._touched: set[str] = set()
        for event in events:
            self._follow(event)

    def _follow(self, event: Event) -> None:
        if isinstance(event, Ran):
            self.moves.append(Move("Bash", {"command": event.script}))
            self._now |= dict.fromkeys(each.path for each in event.edits)
            self._touched |= {each.path for each in event.edits}
        elif isinstance(event, Changed):
            self._change(event.edit)
        elif event.path in self._touched and _is_faithful(event.view):
            now = self._now.get(event.path)
            if now is None or now.rstrip() != event.view.text.rstrip():  # a formatter, or the user, has been at it
                self._change(Edit(event.path, Action.WRITE, new=event.view.text))

    def _change(self, edit: Edit) -> None:
        path, now = edit.path, self._now.get(edit.path, "")
        self._touched.add(path)
        if edit.action is Action.DELETE:
            self._now.pop(path, None)
        elif edit.action is Action.WRITE:
            self._now[path] = edit.new
        elif now is None and edit.old:
            pass
        elif now is None or edit.old not in now:
            self.misfits[path] = None
            return
        else:
            self._now[path] = after = _applied(now, edit)
            if not edit.old or after != now.replace(edit.old, edit.new):  # the format's Edit replaces every one
                edit = Edit(path, Action.WRITE, new=after)
        self.moves.append(move_of(edit))


def _at_first(history: _History) -> tuple[str, bool] | None:
    """The text, and whether that is all of it. `None` for a file that the agent made."""
    start = next((n for n, each in enumerate(history) if isinstance(each, Edit)), len(history))
    views, later = [each for each in history[:start] if isinstance(each, View)], history[start:]
    if whole := next((each for each in views if each.is_whole), None):
        return whole.text, True
    lines = {n: line for each in reversed(views) for n, line in enumerate(each.lines, each.first)}
    text = "".join(f"{lines[n]}\n" for n in sorted(lines))
    if any(each.is_last for each in views) and len(lines) == max(lines, default=0):
        return text, True
    if not views and isinstance(first := later[0], Edit) and not first.old and first.action is not Action.DELETE:
        return None if first.action is Action.WRITE or first.is_exact else ("", False)
    undone = _undone(later)
    return (undone, True) if undone is not None else (_with_fragments(text, later), False)


def _undone(history: _History) -> str | None:
    """From a later look at the whole file, with the edits until then taken back."""
    edits: list[Edit] = []
    for each in history:
        if isinstance(each, Edit):
            if not (each.is_exact and each.action is Action.EDIT and each.old and each.new):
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
        if each.action is not Action.EDIT:
            break
        if each.old not in now:
            first, now = (text + each.old.removesuffix("\n") + "\n" for text in (first, now))
        now = _applied(now, each) if each.is_exact else now
    return first


def _applied(text: str, edit: Edit) -> str:
    return text.replace(edit.old, edit.new, edit.times or 1) if edit.old else text + edit.new


def _is_faithful(view: View) -> bool:
    return view.is_whole and all(len(each) < _LONGEST_LINE_SHOWN for each in view.lines)
