"""Totals a run for the window, so that the interface thread only has to draw it."""

from msgspec import Struct

from codeagent_eval.lab.records import Results
from codeagent_eval.lab.statistics import TaskRepeats, TrialTotals, cells_of, tally


class RunSheet(Struct, frozen=True):
    """Holds a run's results with the totals that the window shows: for each cell, each contestant and the whole."""

    results: Results
    cells: dict[tuple[int, int], TaskRepeats]
    """A key is the position of a task and that of a contestant."""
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
        sum(trial.outcome.awaits_review for trial in trials),
        sum(trial.outcome.can_retry for trial in trials),
    )
