"""A run's figures in words, alike in the window and on the command line."""

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.text.formatting import UNKNOWN, dollars
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.records import Spending
from codeagent_eval.lab.runs import Run, TrialStatus
from codeagent_eval.lab.statistics import PassRate, TaskRepeats, TrialTotals


def share(value: float | None) -> str:
    """Never rounded to all or none."""
    if value is None:
        return UNKNOWN
    return f"{100 * (min(max(value, 0.001), 0.999) if 0 < value < 1 else value):.1f}".removesuffix(".0") + "%"


def interval(rate: PassRate) -> str:
    return span(rate.interval)


def span(shares: tuple[float, float]) -> str:
    return f"{100 * shares[0]:.0f}–{100 * shares[1]:.0f}%"


def sandbox(run: Run) -> str | None:
    return tr("unconfined") if run.commands else run.sandbox


def cell(found: TaskRepeats) -> str:
    if len(found.trials) == 1 or (found.trials and not found.decided):
        return min((each.status for each in found.trials), key=_TELLING.index).words
    return tr("{n} of {total}", n=found.passed, total=found.decided) if found.trials else UNKNOWN


def spent(spending: Spending) -> str:
    if spending.cost_usd is None:
        return tr("unknown")
    cost = Cost(spending.cost_usd, spending.is_estimate).text
    if spending.unconfirmed_usd:
        return tr("{cost}, and up to {more} more", cost=cost, more=dollars(spending.unconfirmed_usd))
    return cost


def caveats(total: TrialTotals, max_tokens: int) -> list[str]:
    """What the figures leave out, or may be too low for."""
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


_TELLING = [TrialStatus.ERROR, TrialStatus.PENDING, TrialStatus.UNSCORED, TrialStatus.FAILED, TrialStatus.PASSED]


def tasks(run: Run, n: int) -> str:
    return vocabulary_of(run).count_tasks(n)
