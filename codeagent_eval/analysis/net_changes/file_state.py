"""Replays the events of one file, and keeps the net of its changes."""

import copy
import re

from codeagent_eval.analysis.net_changes.document import Document
from codeagent_eval.analysis.net_changes.events import Deleted, Event, Moved, Replaced, Seen, Switched, Unshown, Written
from codeagent_eval.analysis.net_changes.fragments import Fragment, Fragments
from codeagent_eval.analysis.net_changes.passages import Passage
from codeagent_eval.core.model.changes import FileAction, Gap, GapCause
from codeagent_eval.core.text.patches import split_lines


class FileState:
    """Knows as much of a file as the log has shown so far: its whole text, some numbered lines, or only fragments."""

    def __init__(self, path: str) -> None:
        self.path = self.first_path = path
        self.existed: bool | None = None
        """This says whether it was there before the changes. It is `None` until the first event."""
        self.exists = True
        self.has_original = True
        """It is false if the file was replaced or deleted before its text was known."""
        self.steps: dict[int, None] = {}
        self._gaps: list[Gap] = []
        self._open_gaps: list[Gap] = []
        """These changes will be known after all if the log shows the whole text again."""
        self._body: Document | Fragments = Document(None)
        self._set_aside: list[Passage] = []
        """These changes are no longer found in the file, mostly because they are on another branch."""
        self._is_switched = False
        self._cursor = (0, 0)
        """This is the step of the last edit without line numbers, and the offset at which its new text ends."""

    @property
    def text(self) -> str | None:
        """Returns the whole present text, if it is known."""
        whole = self._whole
        return whole.text if whole and not self._open_gaps else None

    @property
    def gaps(self) -> list[Gap]:
        return list(dict.fromkeys(self._gaps + self._open_gaps))

    @property
    def has_unshown_changes(self) -> bool:
        """Tells whether the session itself changed the file in some way that the log does not show."""
        return any(gap.cause is not GapCause.CHANGED_OUTSIDE for gap in self.gaps)

    @property
    def action(self) -> FileAction:
        if not self.exists:
            return FileAction.DELETED
        if not self.existed:
            return FileAction.ADDED
        return FileAction.MODIFIED if self.path == self.first_path else FileAction.RENAMED

    def passages(self) -> list[Passage]:
        passages = [*self._body.passages()]
        if not self.has_original:
            passages = [Passage(passage.rows) for passage in passages]
        return self._set_aside + passages

    def copy(self) -> "FileState":
        other = copy.copy(self)
        other.steps = self.steps.copy()
        other._gaps = self._gaps.copy()
        other._open_gaps = self._open_gaps.copy()
        other._body = self._body.copy()
        other._set_aside = self._set_aside.copy()
        return other

    def inverse(self) -> list[Event]:
        """Returns the events that would take back the changes."""
        passages = [*self._body.passages()]
        events: list[Event] = [Moved(self.first_path)] if self.path != self.first_path else []
        if not self.existed:
            return [*events, Deleted()] if self.steps and self.exists else []
        if not self.has_original:
            return [*events, Unshown(GapCause.RESTORED)]
        if whole := self._whole:
            events.append(Written("".join(passages[0].old_lines) if passages else whole.text))
        elif isinstance(self._body, Fragments):
            events += (Replaced(fragment.after, fragment.before) for fragment in self._body)
        else:
            hunks = [hunk for passage in passages for hunk in passage.hunks()]
            events += (Replaced("".join(h.new_lines), "".join(h.old_lines), start=h.new_start) for h in hunks[::-1])
        return [*events, Unshown(GapCause.RESTORED)] if self.gaps else events

    def forget_changes(self) -> None:
        """Makes the present state the original one, and keeps what is known of the text."""
        self.first_path = self.path
        self.existed = None if self.existed is None else self.exists
        self.has_original = True
        if self._open_gaps:
            self._body = Document(None)
        self._body.forget_changes()
        self.steps = {}
        self._gaps = []
        self._open_gaps = []
        self._set_aside = []

    def apply(self, event: Event, step: int) -> None:
        if self.existed is None:
            self.existed = not (isinstance(event, Written) or (isinstance(event, Unshown) and event.may_create))
            if isinstance(event, Written):
                self._body = Document("")
        if isinstance(event, Switched):
            self._is_switched = True
        elif isinstance(event, Seen):
            self._see(event.text, step)
        else:
            self._change(event, step)

    @property
    def _whole(self) -> Document | None:
        return self._body if isinstance(self._body, Document) and self._body.is_whole else None

    def _change(self, event: Written | Replaced | Deleted | Unshown | Moved, step: int) -> None:
        self.steps[step] = None
        match event:
            case Written():
                self._write(event.text, step, GapCause.OVERWRITTEN)
            case Deleted():
                self._write("", step, GapCause.DELETED)
            case Replaced():
                self._replace(event, step)
            case Unshown():
                (self._open_gaps if self._whole else self._gaps).append(Gap(step, event.cause))
            case Moved():
                self.path = event.path
        self.exists = not isinstance(event, Deleted)

    def _write(self, text: str, step: int, cause: GapCause) -> None:
        document = self._whole
        if document is None:
            self.has_original = not self.existed
            self._gaps = [Gap(step, cause)] if self.existed else []
            document = self._body = Document("")
        elif not self.exists:
            self._gaps = [Gap(step, cause) if gap.cause is GapCause.DELETED else gap for gap in self._gaps]
        self._open_gaps = []
        document.rewrite(text, (step,))

    def _see(self, text: str | None, step: int) -> None:
        self.exists = True
        if text is None:
            return
        document = self._whole
        if document is None:
            self._place_fragments(text, step)
        elif document.text != text:
            self._catch_up(document, text, step)
        self._open_gaps = []
        self._is_switched = False

    def _catch_up(self, document: Document, text: str, step: int) -> None:
        """Takes in a text that differs from the one that the edits so far would give."""
        if self._is_switched:
            self._gaps += self._open_gaps
            passages = [*document.passages()]
            if _are_lost(passages, text):
                self._set_aside += passages
                self._body = Document(text)
            else:
                document.rewrite(text, ())
        elif self._open_gaps:
            document.rewrite(text, tuple(gap.step for gap in self._open_gaps))
        else:
            if self.steps:
                self._gaps.append(Gap(step, GapCause.CHANGED_OUTSIDE))
            document.rewrite(text, ())

    def _place_fragments(self, text: str, step: int) -> None:
        """Finds the edits so far in the whole text, which the log shows for the first time."""
        fragments = self._as_fragments()
        document = self._body = Document(text)
        for fragment in reversed(list(fragments)):
            offset = _nearest(document.text, fragment.after, fragment.start) if fragment.after else None
            if offset is not None:
                document.replace([offset], len(fragment.after), fragment.before, ())
                document.replace([offset], len(fragment.before), fragment.after, fragment.steps)
            elif self._is_switched or not _is_undone(fragment, text):
                self._set_aside.append(fragment.passage())
                if fragment.after and not self._is_switched:
                    self._note_outside_change(step)

    def _replace(self, edit: Replaced, step: int) -> None:
        if isinstance(self._body, Document):
            if edit.start is not None and self._replace_lines(self._body, edit, edit.start, step):
                return
            if self._replace_text(self._body, edit, step):
                return
            if self._whole:
                self._note_outside_change(step)
        fragments = self._body = self._as_fragments()
        if edit.everywhere:
            fragments.replace_everywhere(edit.old, edit.new, (step,))
            self._gaps.append(Gap(step, GapCause.REPLACED_EVERYWHERE))
        else:
            fragments.replace(edit.old, edit.new, (step,), edit.start)

    def _replace_lines(self, document: Document, edit: Replaced, start: int, step: int) -> bool:
        old = split_lines(edit.old)
        new = split_lines(edit.new)
        if not document.place(start, old, new):
            if not document.is_whole or not old:
                return False
            self._note_outside_change(step)
            offset = _nearest(f"\n{document.text}", f"\n{edit.old}", start)
            found = document.realign(old) if offset is None else document.text.count("\n", 0, offset)
            if found is None:
                return False
            start = found
        document.edit(start, start + len(old), new, (step,))
        return True

    def _replace_text(self, document: Document, edit: Replaced, step: int) -> bool:
        if edit.start is not None or (not document.is_whole and (edit.everywhere or not edit.old)):
            return False
        text = document.text
        old, new = edit.old, edit.new
        if old not in text:
            if "\r\n" in text:  # Edit tools match such a file whatever its line endings, and keep them.
                old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
            elif edit.is_patch and text.endswith(old[:-1]):
                old = old[:-1]
        if not old:
            offsets = [len(text)]
        elif edit.everywhere:
            offsets = [found.start() for found in re.finditer(re.escape(old), text)]
        else:
            offset = self._patch_offset(text, old, edit.anchor, step) if edit.is_patch else text.find(old)
            offsets = [offset] if offset >= 0 else []
        document.replace(offsets, len(old), new, (step,))
        self._cursor = (step, offsets[0] + len(new) if offsets else 0)
        return bool(offsets)

    def _patch_offset(self, text: str, old: str, anchor: str, step: int) -> int:
        """Finds a hunk as `apply_patch` does: below the patch's previous hunk, and below its anchor."""
        cursor = self._cursor[1] if self._cursor[0] == step else 0
        below_anchor = max(cursor, text.find(anchor, cursor))
        searches = (f"\n{text}".find(f"\n{old}", start) for start in (below_anchor, 0))
        return next((offset for offset in searches if offset >= 0), -1)

    def _as_fragments(self) -> Fragments:
        if isinstance(self._body, Fragments):
            return self._body
        self._gaps += self._open_gaps
        self._open_gaps = []
        return Fragments(hunk for passage in self._body.passages() for hunk in passage.hunks())

    def _note_outside_change(self, step: int) -> None:
        is_explained = self._gaps or self._open_gaps or self._is_switched
        if self.steps and not is_explained:
            self._gaps.append(Gap(step, GapCause.CHANGED_OUTSIDE))


def _are_lost(passages: list[Passage], text: str) -> bool:
    """Tells whether the text lacks most of these changes."""
    lines = set(split_lines(text))
    changed = [row for passage in passages for row in passage.rows if row.sign != " " and row.text.strip()]
    telling = [row for row in changed if row.sign == "+"] or changed
    return 2 * sum((row.text in lines) != (row.sign == "+") for row in telling) > len(telling)


def _is_undone(fragment: Fragment, text: str) -> bool:
    return bool(fragment.before.strip()) and fragment.before in text


def _nearest(text: str, part: str, line: int | None) -> int | None:
    """Returns the offset of the occurrence that is nearest to a line, or of the first if no line is given."""
    first = text.find(part)
    if first < 0 or line is None or text.find(part, first + 1) < 0:
        return None if first < 0 else first
    target = sum(map(len, split_lines(text)[:line]))
    around = (text.rfind(part, 0, target + len(part)), text.find(part, target))
    return min((offset for offset in around if offset >= 0), key=lambda offset: abs(offset - target))
