"""Lists the lines that a session added and removed, in the form in which they are looked for in commits."""

from collections import Counter

from msgspec import Struct

from codeagent_eval.analysis.changes import Change, ChangeAction, TrackedFile
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.work import work_of
from codeagent_eval.matching.lines import gained, key_of, split_lines


class Line(Struct, eq=False, gc=False):
    """Stands for one line that the session wrote."""

    key: bytes
    request: int
    rewritten_by: int | None = None
    """This is the position of the file's edit that took it out again. It is `None` if the line is final."""


class Edit(Struct, eq=False, gc=False):
    """Holds what one change did to the lines of a file."""

    request: int
    time: int
    added: list[Line]
    removed: list[bytes]
    deletes_file: bool = False
    is_opaque: bool = False
    """This is true if the log does not show the change, or if it changed only trivial lines."""
    fragment: tuple[bytes, bytes] | None = None
    """These are the old and new text of an edit within one line, of which the log may show only a part."""


class FileWork(Struct, eq=False, gc=False):
    """Holds a session's edits of one file, in order."""

    logged_path: str
    is_new: bool
    is_prose: bool
    edits: list[Edit] = []
    removes_lines: bool = False
    """This is true if some line that was there before the session is gone at its end."""
    path: str = ""
    """This is relative to the repository. `paths.place_files` sets it."""

    @property
    def final_lines(self) -> list[Line]:
        return [line for edit in self.edits for line in edit.added if line.rewritten_by is None]


def footprint_of(context: DetectorContext, request: int | None) -> list[FileWork]:
    """Returns the work on each file that the session changed, or that the request of this number did."""
    numbers = {each.first: number for number, each in enumerate(context.requests, 1)}
    times = _step_times(context)
    replays: dict[TrackedFile, _Replay] = {}
    for change in work_of(context):
        number = numbers[context.request_at(change.step).first]
        if request not in (None, number):
            continue
        if change.file not in replays:
            replays[change.file] = _Replay(FileWork(change.file.path, change.file.is_own, change.file.is_prose))
        replays[change.file].add(change, number, times[change.step - 1])
    return [replay.work for replay in replays.values() if replay.work.edits]


def _step_times(context: DetectorContext) -> list[int]:
    """Returns each step's time. A step with none takes that of the one before."""
    times = []
    time = context.session.created_at or 0
    for step in context.session.steps:
        time = step.timestamp or time
        times.append(time)
    return times


class _Replay:
    """Follows one file's changes, to tell the lines that last from those that the session itself rewrote."""

    def __init__(self, work: FileWork) -> None:
        self.work = work
        self._standing: dict[bytes, list[Line]] = {}
        self._missing: Counter[bytes] = Counter()
        """These are the lines from before the session that it has taken out."""

    def add(self, change: Change, request: int, time: int) -> None:
        edit = Edit(request, time, [], [], deletes_file=change.action is ChangeAction.DELETE)
        if change.action is ChangeAction.REVERT:
            self._take_out_all()
            self._missing.clear()
        elif edit.deletes_file:
            self._take_out_all()
        elif change.is_exact:
            if change.action is ChangeAction.WRITE and not change.old:
                self._take_out_all()
            self._apply(change, edit)
            if change.action is not ChangeAction.WRITE and change.old and "\n" not in change.old + change.new:
                edit.fragment = (change.old.encode(errors="replace"), change.new.encode(errors="replace"))
            edit.is_opaque = not (edit.added or edit.removed) and change.old != change.new
        else:
            edit.is_opaque = True
        self.work.edits.append(edit)
        self.work.removes_lines = bool(self._missing) or (edit.deletes_file and not self.work.is_new)

    def _apply(self, change: Change, edit: Edit) -> None:
        old_lines, new_lines = (split_lines(text.encode(errors="replace")) for text in (change.old, change.new))
        before, after = Counter(old_lines), Counter(new_lines)
        for text, count in gained(after, before).items():
            if key := key_of(text):
                edit.removed += [key] * count
                self._take_out(text, key, count)
        more = gained(before, after)
        for text in new_lines:
            if more.get(text) and (key := key_of(text)):
                more[text] -= 1
                edit.added.append(self._put_in(text, key, edit.request))

    def _take_out(self, text: bytes, key: bytes, count: int) -> None:
        standing = self._standing.get(key, [])
        for _ in range(count):
            if standing:
                standing.pop().rewritten_by = len(self.work.edits)
            else:
                self._missing[text] += 1

    def _put_in(self, text: bytes, key: bytes, request: int) -> Line:
        line = Line(key, request)
        if self._missing[text]:  # It only restores the file, though a commit in between may have lacked it.
            self._missing[text] -= 1
            if not self._missing[text]:
                del self._missing[text]
            line.rewritten_by = len(self.work.edits) + 1
        else:
            self._standing.setdefault(key, []).append(line)
        return line

    def _take_out_all(self) -> None:
        for lines in self._standing.values():
            for line in lines:
                line.rewritten_by = len(self.work.edits)
        self._standing.clear()
