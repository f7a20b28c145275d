"""A run, added up for the window, so that the interface thread has only to draw it."""

from msgspec import Struct

from codeagent_eval.lab.records import Results
from codeagent_eval.lab.statistics import TaskRepeats, TrialTotals, cells_of, tally


class RunSheet(Struct, frozen=True):
    results: Results
    cells: dict[tuple[int, int], TaskRepeats]
    """By task and contestant."""
    tallies: list[TrialTotals]
    total: TrialTotals
    awaiting_review: int
    retryable: int


def sheet_of(results: Results) -> RunSheet:
    trials = results.trials
    return RunSheet(
        results,
        cells_of(trials),
        [tally(results, n) for n in range(len(results.run.contestants))],
        tally(results),
        sum(each.outcome.awaits_review for each in trials),
        sum(each.outcome.can_retry for each in trials),
    )
