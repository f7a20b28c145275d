"""Merges and measures intervals of time."""

from collections.abc import Iterable

Interval = tuple[int, int]


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    """Returns intervals that cover the same time, in order and with no overlap."""
    found: list[Interval] = []
    for start, end in sorted(intervals):
        if found and start <= found[-1][1]:
            found[-1] = (found[-1][0], max(end, found[-1][1]))
        elif end > start:
            found.append((start, end))
    return found


def length(intervals: Iterable[Interval]) -> int:
    """Returns the time that the intervals cover. Where they overlap, it counts once."""
    return sum(end - start for start, end in merged(intervals))


def overlap(some: list[Interval], others: list[Interval]) -> int:
    """Returns the time that both lists cover."""
    return length(some) + length(others) - length([*some, *others])
