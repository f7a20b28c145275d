"""Compares two lists of lines in about linear time.

`difflib` takes quadratic time or worse, so it gets only the small stretches between the lines that occur once on each
side, as in git's patience diff. A larger stretch with no such line is reported as replaced: right, but not minimal.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_MOST_PAIRS_COMPARED = 40_000
_DEEPEST_SPLIT = 6


class Block(NamedTuple):
    """Says that `old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def changed_blocks(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    """Returns the stretches that differ, from the top down."""
    return _compare(old, new, Block(0, len(old), 0, len(new)), 0)


def _compare(old: Sequence[str], new: Sequence[str], block: Block, depth: int) -> list[Block]:
    old_start, old_end, new_start, new_end = block = _trimmed(old, new, block)
    if old_start == old_end or new_start == new_end:
        return [] if old_start == old_end and new_start == new_end else [block]
    old_part = old[old_start:old_end]
    new_part = new[new_start:new_end]
    if set(old_part).isdisjoint(new_part):
        return [block]
    if depth < _DEEPEST_SPLIT and (anchors := anchor_lines(old_part, new_part)):
        blocks = []
        old_next, new_next = old_start, new_start
        for old_at, new_at in (*anchors, (len(old_part), len(new_part))):
            between = Block(old_next, old_start + old_at, new_next, new_start + new_at)
            if between.old_start < between.old_end or between.new_start < between.new_end:
                blocks += _compare(old, new, between, depth + 1)
            old_next, new_next = between.old_end + 1, between.new_end + 1
        return blocks
    if len(old_part) * len(new_part) > _MOST_PAIRS_COMPARED:
        return [block]
    return [
        Block(old_start + old_from, old_start + old_to, new_start + new_from, new_start + new_to)
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old_part, new_part, False).get_opcodes()
        if tag != "equal"
    ]


def _trimmed(old: Sequence[str], new: Sequence[str], block: Block) -> Block:
    old_start, old_end, new_start, new_end = block
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start += 1
        new_start += 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    return Block(old_start, old_end, new_start, new_end)


def anchor_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Returns the positions of the longest series of lines that occur once on each side, and in the same order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    new_positions = {line: position for position, line in enumerate(new) if new_counts[line] == 1 and line.strip()}
    pairs = [
        (at, new_positions[line]) for at, line in enumerate(old) if line in new_positions and old_counts[line] == 1
    ]
    series_ends: list[int] = []
    lengths = []
    for _, new_at in pairs:
        length = bisect_left(series_ends, new_at)
        series_ends[length : length + 1] = [new_at]
        lengths.append(length + 1)
    series: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(series_ends) - len(series):
            series.append(pair)
    return series[::-1]
