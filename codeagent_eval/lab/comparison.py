"""Compares two contestants task by task, since an unchanged mean can hide regressions.

They may be in different runs.
"""

import math
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.statistics import TaskRepeats, cells_of
from codeagent_eval.lab.terms import LabelledEnum


class TaskChange(LabelledEnum):
    REGRESSED = "regressed", mark("Regressed")
    IMPROVED = "improved", mark("Improved")
    UNCHANGED = "unchanged", mark("Unchanged")
    NOT_COMPARED = "not_compared", mark("Not compared")


class Side(NamedTuple):
    results: Results
    contestant: int

    @property
    def name(self) -> str:
        return self.results.run.contestants[self.contestant].name


class Pairing(Struct, frozen=True):
    task_id: str
    change: TaskChange
    before: TaskRepeats
    after: TaskRepeats
    note: str = ""
    """This says why the task was not compared."""


class RunComparison(Struct, frozen=True):
    before: Side
    after: Side
    pairings: list[Pairing]
    """Regressions come first."""

    def count(self, change: TaskChange) -> int:
        return sum(pairing.change is change for pairing in self.pairings)

    @property
    def p_value(self) -> float | None:
        """Returns the p-value of the two-sided sign test: how often chance would split the changes this unevenly."""
        fewer, more = sorted((self.count(TaskChange.IMPROVED), self.count(TaskChange.REGRESSED)))
        n = fewer + more
        return min(1.0, 2 * sum(math.comb(n, k) for k in range(fewer + 1)) / 2**n) if n else None

    def reading(self) -> str:
        if (chance := self.p_value) is None:
            is_empty = not self.count(TaskChange.UNCHANGED)
            return tr("No problem has a result on both sides.") if is_empty else tr("No problem changed.")
        if chance >= 0.05:
            return tr("A difference like this could be luck (sign test, p = {p:.2f}).", p=chance)
        return tr("A difference like this is unlikely to be luck (sign test, p = {p:.2g}).", p=chance)


def compare(before: Side, after: Side) -> RunComparison:
    """Compares pass rates. Scores are left out, since their points for speed differ from run to run."""
    old_tasks = _by_id(before)
    new_tasks = _by_id(after)
    pairings = []
    for task_id in new_tasks | old_tasks:
        old_digest, old = old_tasks.get(task_id, ("", TaskRepeats()))
        new_digest, new = new_tasks.get(task_id, ("", TaskRepeats()))
        change = TaskChange.NOT_COMPARED
        note = ""
        if not (old_digest and new_digest):
            note = tr("Only one run has it.")
        elif old_digest != new_digest:
            note = tr("The problem was changed.")
        elif old.rate is None or new.rate is None:
            note = tr("One side has no result.")
        elif old.rate == new.rate:
            change = TaskChange.UNCHANGED
        else:
            change = TaskChange.IMPROVED if new.rate > old.rate else TaskChange.REGRESSED
        pairings.append(Pairing(task_id, change, old, new, note))
    return RunComparison(before, after, sorted(pairings, key=lambda pairing: list(TaskChange).index(pairing.change)))


def _by_id(side: Side) -> dict[str, tuple[str, TaskRepeats]]:
    """Returns each task's digest and repeats, by its id."""
    cells = cells_of(side.results.trials)
    return {
        heading.id: (heading.digest, cells.get((position, side.contestant), TaskRepeats()))
        for position, heading in enumerate(side.results.headings)
    }
