"""Defines a stretch of a file as the rows of a diff, and cuts it into hunks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.analysis.net_changes.line_diff import changed_blocks

CONTEXT_LINES = 3
_MOST_STEPS = 50
Steps = tuple[int, ...]


class Row(NamedTuple):
    sign: str
    """It is `+`, `-` or a space."""
    text: str
    """This includes the line break, which only a file's last line can lack."""
    steps: Steps = ()


class Passage(NamedTuple):
    """Holds consecutive rows, and the number of lines above them before and after the change, if that is known."""

    rows: list[Row]
    old_start: int | None = None
    new_start: int | None = None

    @property
    def old_lines(self) -> list[str]:
        return [row.text for row in self.rows if row.sign != "+"]

    @property
    def new_lines(self) -> list[str]:
        return [row.text for row in self.rows if row.sign != "-"]

    @property
    def steps(self) -> list[int]:
        return sorted({step for row in self.rows for step in row.steps})

    def hunks(self) -> Iterator["Passage"]:
        """Yields each group of nearby changes, with the lines around it."""
        old_above = new_above = counted = 0
        for start, end in change_groups(self.rows):
            start = max(0, start - CONTEXT_LINES)
            skipped = self.rows[counted:start]
            old_above += sum(row.sign != "+" for row in skipped)
            new_above += sum(row.sign != "-" for row in skipped)
            counted = start
            rows = self.rows[start : end + CONTEXT_LINES]
            if self.old_start is None or self.new_start is None:
                yield Passage(rows)
            else:
                yield Passage(rows, self.old_start + old_above, self.new_start + new_above)


def joined_steps(groups: Iterable[Steps]) -> Steps:
    """Returns the steps of all the groups. Only the latest are kept, so that a line edited often stays cheap."""
    return tuple(sorted(set().union(*groups))[-_MOST_STEPS:])


def change_groups(rows: Sequence[Row]) -> list[tuple[int, int]]:
    """Returns the start and end of each run of changed rows that are near enough to share a hunk."""
    groups: list[tuple[int, int]] = []
    for position, row in enumerate(rows):
        if row.sign != " ":
            is_near = groups and position - groups[-1][1] <= 2 * CONTEXT_LINES
            groups.append((groups.pop()[0] if is_near else position, position + 1))
    return groups


def compared_rows(old: Sequence[Row], new: Sequence[Row], steps: Steps) -> list[Row]:
    """Returns the diff of two lists of rows. A changed row with no steps of its own is given `steps`."""
    rows = []
    done = 0
    for block in changed_blocks([row.text for row in old], [row.text for row in new]):
        rows += [Row(" ", row.text) for row in old[done : block.old_start]]
        rows += [Row("-", row.text, row.steps or steps) for row in old[block.old_start : block.old_end]]
        rows += [Row("+", row.text, row.steps or steps) for row in new[block.new_start : block.new_end]]
        done = block.old_end
    return rows + [Row(" ", row.text) for row in old[done:]]


def without_undone(rows: list[Row]) -> list[Row]:
    """Compares the two sides of each group again, so that a line which was taken out and put back is no change."""
    net: list[Row] = []
    done = 0
    for start, end in change_groups(rows):
        group = rows[start:end]
        old = [row for row in group if row.sign != "+"]
        new = [row for row in group if row.sign != "-"]
        compared = compared_rows(old, new, joined_steps(row.steps for row in group))
        net += rows[done:start] + min(compared, group, key=len)
        done = end
    return net + rows[done:]
