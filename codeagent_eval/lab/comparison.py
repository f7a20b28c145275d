"""Two contestants, of one run or two, task by task: an unchanged mean can hide regressions."""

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
    """Why it was not compared."""


class RunComparison(Struct, frozen=True):
    before: Side
    after: Side
    pairings: list[Pairing]
    """Regressions first."""

    def count(self, change: TaskChange) -> int:
        return sum(each.change is change for each in self.pairings)

    @property
    def p_value(self) -> float | None:
        """Of the two-sided sign test: how often luck alone would split the changes this unevenly."""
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
    """By pass rate. Scores are left out, since their layer for speed differs from run to run."""
    old, new, pairings = _by_id(before), _by_id(after), []
    for task_id in new | old:
        (was, first), (now, second) = (each.get(task_id, ("", TaskRepeats())) for each in (old, new))
        change, note = TaskChange.NOT_COMPARED, ""
        if not (was and now):
            note = tr("Only one run has it.")
        elif was != now:
            note = tr("The problem was changed.")
        elif first.rate is None or second.rate is None:
            note = tr("One side has no result.")
        elif first.rate == second.rate:
            change = TaskChange.UNCHANGED
        else:
            change = TaskChange.IMPROVED if second.rate > first.rate else TaskChange.REGRESSED
        pairings.append(Pairing(task_id, change, first, second, note))
    return RunComparison(before, after, sorted(pairings, key=lambda each: list(TaskChange).index(each.change)))


def _by_id(side: Side) -> dict[str, tuple[str, TaskRepeats]]:
    """With each task's digest."""
    cells = cells_of(side.results.trials)
    return {
        each.id: (each.digest, cells.get((position, side.contestant), TaskRepeats()))
        for position, each in enumerate(side.results.headings)
    }
