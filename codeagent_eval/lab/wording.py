"""Formats a run's figures, alike for the window and the command line.

`SuiteWords` has the words that depend on the kind.
"""

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.text.formatting import UNKNOWN, dollars
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.records import Spending
from codeagent_eval.lab.runs import Run, TrialStatus
from codeagent_eval.lab.statistics import PassRate, TaskRepeats, TrialTotals

_STATUS_PRIORITY = [
    TrialStatus.ERROR,
    TrialStatus.PENDING,
    TrialStatus.UNSCORED,
    TrialStatus.FAILED,
    TrialStatus.PASSED,
]


def share(value: float | None) -> str:
    """Formats a share as a percentage, which is never rounded to 0% or 100%."""
    if value is None:
        return UNKNOWN
    if 0 < value < 1:
        value = min(max(value, 0.001), 0.999)
    return f"{100 * value:.1f}".removesuffix(".0") + "%"


def interval(rate: PassRate) -> str:
    return span(rate.interval)


def span(shares: tuple[float, float]) -> str:
    return f"{100 * shares[0]:.0f}–{100 * shares[1]:.0f}%"


def sandbox(run: Run) -> str | None:
    return tr("unconfined") if run.commands else run.sandbox


def cell(repeats: TaskRepeats) -> str:
    """Returns the text of a task's cell in the scoreboard: a status, or a count of passes."""
    if len(repeats.trials) == 1 or (repeats.trials and not repeats.decided):
        return min((trial.status for trial in repeats.trials), key=_STATUS_PRIORITY.index).words
    return tr("{n} of {total}", n=repeats.passed, total=repeats.decided) if repeats.trials else UNKNOWN


def spent(spending: Spending) -> str:
    if spending.cost_usd is None:
        return tr("unknown")
    cost = Cost(spending.cost_usd, spending.is_estimate).text
    if spending.unconfirmed_usd:
        return tr("{cost}, and up to {more} more", cost=cost, more=dollars(spending.unconfirmed_usd))
    return cost


def caveats(total: TrialTotals, max_tokens: int) -> list[str]:
    """Returns notes on what the figures leave out, and on why they may be too low."""
    notes = [
        (
            total.errors,
            trn(
                "{n} trial ended in an error, and is in no average.",
                "{n} trials ended in an error, and are in no average.",
                total.errors,
            ),
        ),
        (total.unscored, trn("{n} trial is unscored.", "{n} trials are unscored.", total.unscored)),
        (
            total.unanswered,
            trn(
                "{n} problem has no answer, and is left out.",
                "{n} problems have no answer, and are left out.",
                total.unanswered,
            ),
        ),
        (
            total.cut_off,
            trn(
                "{n} reply was cut off at {limit:,} tokens.",
                "{n} replies were cut off at {limit:,} tokens.",
                total.cut_off,
                limit=max_tokens,
            ),
        ),
    ]
    return [words for count, words in notes if count]
