"""Decides whether a run reaches the pass rate that `--fail-under` asks for."""

from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab import wording
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.statistics import tally


def miss(results: Results, least: float) -> str | None:
    """Returns why the first contestant that falls short does so, or `None` if all reach the rate."""
    for n, contestant in enumerate(results.run.contestants):
        if why := _miss(results, n, least):
            return labelled(contestant.title, why)
    return None


def _miss(results: Results, contestant: int, least: float) -> str | None:
    """Treats missing answers as a miss too, since passing on part of a suite would let anything through."""
    totals = tally(results, contestant)
    if totals.pass_at1 is not None and round(totals.pass_at1, 9) < round(least, 9):
        name = tr(vocabulary_of(results.run).rate)
        rate = wording.share(totals.pass_at1)
        return tr("{name} is {rate}, under {least}.", name=name, rate=rate, least=wording.share(least))
    if missing := totals.unanswered + totals.unscored:
        return trn(
            "{n} answer is missing or unscored, so --fail-under cannot be met.",
            "{n} answers are missing or unscored, so --fail-under cannot be met.",
            missing,
        )
    return None
