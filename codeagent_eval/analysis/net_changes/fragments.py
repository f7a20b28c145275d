"""Joins the edits of a file by their text alone, where the log does not show where in the file they are."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from codeagent_eval.analysis.net_changes.passages import Passage, Row, Steps, compared_rows, joined_steps
from codeagent_eval.core.text.patches import split_lines

_RECENT_SEARCHED = 20
_DISTINCTIVE_LENGTH = 8
_OVERLAPS_TRIED = 20


class Fragment(Struct):
    """Holds a piece of a file before and after the session's edits of it. It may begin or end within a line."""

    before: str
    after: str
    steps: Steps
    start: int | None = None
    """This counts the lines above it when it was last edited, if the log says."""

    def passage(self) -> Passage:
        old, new = ([Row(" ", line) for line in _as_lines(text)] for text in (self.before, self.after))
        return Passage(compared_rows(old, new, self.steps), self.start, self.start)


class Fragments:
    """Holds a file's fragments. An edit joins those that share a line with it, or are among the latest."""

    def __init__(self, passages: Iterable[Passage] = ()) -> None:
        self._fragments: dict[int, Fragment] = {}
        self._by_line: dict[str, int] = {}
        self._successors: list[int] = []
        """It holds, by number, the fragment that took each one in, or else its own number."""
        for passage in passages:
            before, after = "".join(passage.old_lines), "".join(passage.new_lines)
            self._keep(Fragment(before, after, tuple(passage.steps), passage.new_start), after)

    def __iter__(self) -> Iterator[Fragment]:
        return (fragment for fragment in self._fragments.values() if fragment.before != fragment.after)

    def copy(self) -> "Fragments":
        other = Fragments()
        other._fragments = self._fragments.copy()
        other._by_line = self._by_line.copy()
        other._successors = self._successors.copy()
        return other

    def forget_changes(self) -> None:
        self._fragments.clear()

    def passages(self) -> list[Passage]:
        return [fragment.passage() for fragment in sorted(self, key=lambda fragment: fragment.start or 0)]

    def replace_everywhere(self, old: str, new: str, steps: Steps) -> None:
        holders = [number for number, fragment in self._fragments.items() if old in fragment.after]
        for number in holders:
            held = self._fragments.pop(number)
            after = held.after.replace(old, new)
            self._keep(Fragment(held.before, after, joined_steps([held.steps, steps]), held.start), after)
        if not holders:
            self._keep(Fragment(old, new, steps), new)

    def replace(self, old: str, new: str, steps: Steps, start: int | None) -> None:
        edit = Fragment(old, new, steps, start)
        for number in self._candidates(old) if old.strip() else ():
            if _absorb(edit, self._fragments[number]):
                del self._fragments[number]
                self._successors[number] = len(self._successors)
        self._keep(edit, new)

    def _candidates(self, old: str) -> list[int]:
        lines = map(str.strip, old.split("\n"))
        sharing = [self._latest(self._by_line[line]) for line in lines if line in self._by_line]
        recent = islice(reversed(self._fragments), _RECENT_SEARCHED)
        return [number for number in dict.fromkeys((*recent, *sharing)) if number in self._fragments]

    def _latest(self, number: int) -> int:
        """Returns the number of the fragment that now covers this one, and shortens the way there."""
        while (successor := self._successors[number]) != number:
            self._successors[number] = self._successors[successor]
            number = successor
        return number

    def _keep(self, fragment: Fragment, new_text: str) -> None:
        number = len(self._successors)
        self._successors.append(number)
        self._fragments[number] = fragment
        self._by_line.update(dict.fromkeys(filter(None, map(str.strip, new_text.split("\n"))), number))


def _absorb(edit: Fragment, earlier: Fragment) -> bool:
    """Widens an edit to cover an earlier fragment, if it changes the text that the fragment left."""
    shift = _shift(earlier, edit.before)
    if shift is None:
        return False
    # Both texts describe the file between the two edits, and `edit.before` begins `shift` characters further on.
    head = earlier.after[: max(0, shift)]
    tail = earlier.after[shift + len(edit.before) :]
    edit.before, edit.after = (
        edit.before[: max(0, -shift)] + earlier.before + edit.before[len(earlier.after) - shift :],
        head + edit.after + tail,
    )
    edit.steps = joined_steps([earlier.steps, edit.steps])
    if edit.start is not None:
        edit.start = max(0, edit.start - head.count("\n"))
    elif earlier.start is not None and shift >= 0:
        edit.start = earlier.start
    return True


def _shift(earlier: Fragment, old: str) -> int | None:
    """Returns where `old` begins relative to the fragment's text, if one holds the other or their ends overlap."""
    text = earlier.after
    if not text.strip():
        return None
    if old in text:
        return text.find(old)
    if (found := _word_position(old, text)) is not None:
        return -found
    if (found := _overlap(text, old)) is not None:
        return found
    return None if (found := _overlap(old, text)) is None else -found


def _word_position(text: str, part: str) -> int | None:
    """Returns where `part` is in the text, unless it is there only as the start or end of a longer word."""
    found = text.find(part)
    if found < 0:
        return None
    end = found + len(part)
    edges = (text[max(0, found - 1) : found + 1], text[end - 1 : end + 1])
    return None if any(len(edge) == 2 and edge.isalnum() for edge in edges) else found


def _overlap(first: str, second: str) -> int | None:
    """Returns where in the first text the second begins, if the first ends with a distinctive start of the second."""
    opening = second.partition("\n")[0] or "\n"
    found = first.find(opening, max(0, len(first) - len(second)))
    for _ in range(_OVERLAPS_TRIED):
        if found < 0 or sum(map(str.isalnum, first[found : found + 200])) < _DISTINCTIVE_LENGTH:
            break
        if second.startswith(first[found:]):
            return found
        found = first.find(opening, found + 1)
    return None


def _as_lines(text: str) -> list[str]:
    return split_lines(text if not text or text.endswith("\n") else f"{text}\n")
