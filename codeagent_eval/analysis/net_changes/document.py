"""Follows a file line by line, where the log gives its whole text or the line numbers of its edits."""

import copy
from collections.abc import Iterator
from itertools import groupby

from codeagent_eval.analysis.net_changes.line_diff import anchor_lines, changed_blocks
from codeagent_eval.analysis.net_changes.passages import Passage, Row, Steps, joined_steps, without_undone
from codeagent_eval.core.text.patches import split_lines

_UNKNOWN = "\0\n"
_LAST_LINE_FOLLOWED = 1_000_000
_DISTINCTIVE_LENGTH = 16


class Document:
    """Holds a file's present lines, which of them the session wrote, and which original lines it removed.

    A document that is not whole has a placeholder for each line that the log has not shown.
    """

    def __init__(self, text: str | None) -> None:
        self.is_whole = text is not None
        self._lines = split_lines(text or "")
        self._text = text
        self._written: set[str] = set()
        self._steps: list[Steps] = []
        """These are the steps that wrote each line. An original line has none."""
        self._removed: list[tuple[Row, ...]] = []
        """These are the original lines that were removed above each line, and at the end."""
        self.forget_changes()

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = "".join(self._lines)
        return self._text

    def copy(self) -> "Document":
        other = copy.copy(self)
        other._lines = self._lines.copy()
        other._steps = self._steps.copy()
        other._removed = self._removed.copy()
        other._written = self._written.copy()
        return other

    def forget_changes(self) -> None:
        """Makes the present text the original."""
        self._steps = [()] * len(self._lines)
        self._removed = [()] * (len(self._lines) + 1)

    def rewrite(self, text: str, steps: Steps) -> None:
        """Replaces the whole text. Without `steps`, the change is not the session's."""
        self.edit(0, len(self._lines), split_lines(text), steps)
        self._text = text

    def edit(self, start: int, end: int, new: list[str], steps: Steps) -> None:
        """Replaces some lines. Without `steps`, the change is not the session's."""
        self._text = None
        for block in reversed(changed_blocks(self._lines[start:end], new)):
            lines = new[block.new_start : block.new_end]
            self._splice(start + block.old_start, start + block.old_end, lines, steps)

    def replace(self, offsets: list[int], length: int, new: str, steps: Steps) -> None:
        """Replaces `length` characters at each of the offsets in `text`, which are in order."""
        if not offsets:
            return
        text = self.text
        kept = zip([0, *(offset + length for offset in offsets)], [*offsets, len(text)], strict=True)
        changed = new.join(text[start:end] for start, end in kept)
        first = text.rfind("\n", 0, offsets[0]) + 1
        last = text.find("\n", offsets[-1] + length) + 1 or len(text)
        start = text.count("\n", 0, first)
        end = start + len(split_lines(text[first:last]))
        self.edit(start, end, split_lines(changed[first : len(changed) - (len(text) - last)]), steps)
        self._text = changed

    def place(self, start: int, old: list[str], new: list[str]) -> bool:
        """Learns that these lines are at `start`, about to become `new`. Returns false if that contradicts the past."""
        end = start + len(old)
        if self.is_whole:
            return end <= len(self._lines) and self._lines[start:end] == old
        if end > _LAST_LINE_FOLLOWED:
            return False
        missing = max(0, end - len(self._lines))
        self._lines += [_UNKNOWN] * missing
        self._steps += [()] * missing
        self._removed += [()] * missing
        self._text = None
        kept = set(new)
        for known, line in zip(self._lines[start:end], old, strict=True):
            # A line of the session's own that is edited in an unknown place shows that the file has shifted.
            has_shifted = line in self._written and line not in kept
            if known != line and (known != _UNKNOWN or has_shifted):
                return False
        self._lines[start:end] = old
        return True

    def realign(self, old: list[str]) -> int | None:
        """Finds lines that something else has partly changed, takes in that change, and returns where they start."""
        anchors = anchor_lines([line.strip() for line in old], [line.strip() for line in self._lines])
        if not anchors:
            return None
        start = max(0, anchors[0][1] - anchors[0][0])
        end = min(len(self._lines), anchors[-1][1] + len(old) - anchors[-1][0])
        if end - start > 3 * len(old):
            return None
        self.edit(start, end, old, ())
        return start

    def passages(self) -> Iterator[Passage]:
        """Yields each stretch of known lines in which something has changed."""
        old_above = new_above = 0
        for is_known, group in groupby(self._rows(), key=lambda row: row.text != _UNKNOWN):
            passage = Passage(list(group), old_above, new_above)
            old = passage.old_lines
            new = passage.new_lines
            if is_known and old != new:
                yield Passage(without_undone(passage.rows), old_above, new_above)
            old_above += len(old)
            new_above += len(new)

    def _rows(self) -> Iterator[Row]:
        for line, steps, removed in zip(self._lines, self._steps, self._removed, strict=False):
            yield from removed
            yield Row("+" if steps else " ", line, steps)
        yield from self._removed[-1]

    def _splice(self, start: int, end: int, new: list[str], steps: Steps) -> None:
        earlier = [*filter(None, self._steps[start:end])]
        if not steps:
            # What replaces the session's own work, as a formatter's output does, stays its work.
            nearby = (row for rows in self._removed[start : end + 1] for row in rows)
            restored = set(new)
            earlier += (row.steps for row in nearby if row.text in restored)
            earlier += (row.steps for rows in self._removed[start + 1 : end] for row in rows)
        steps = joined_steps([*earlier, steps])
        removed: list[Row] = []
        for position in range(start, end):
            removed += self._removed[position]
            if steps and not self._steps[position]:
                removed.append(Row("-", self._lines[position], steps))
        if new:
            self._removed[start:end] = [tuple(removed), *[()] * (len(new) - 1)]
        else:
            self._removed[start : end + 1] = [(*removed, *self._removed[end])]
        self._lines[start:end] = new
        self._steps[start:end] = [steps] * len(new)
        if not self.is_whole:
            self._written.update(line for line in new if len(line.strip()) >= _DISTINCTIVE_LENGTH)
