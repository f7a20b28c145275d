"""Whether a run reaches the rate that a script asks of it."""

from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab import wording
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.statistics import tally


def miss(results: Results, least: float) -> str | None:
    """Why the first contestant that falls short does."""
    for n, contestant in enumerate(results.run.contestants):
        if why := _miss(results, n, least):
            return labelled(contestant.title, why)
    return None


def _miss(results: Results, contestant: int, least: float) -> str | None:
    """A gate that passed on part of a suite would let anything through."""
    found = tally(results, contestant)
    if found.pass_at1 is not None and round(found.pass_at1, 9) < round(least, 9):
        name, rate = tr(vocabulary_of(results.run).rate), wording.share(found.pass_at1)
        return tr("{name} is {rate}, under {least}.", name=name, rate=rate, least=wording.share(least))
    if missing := found.unanswered + found.unscored:
        return trn(
            "{n} answer is missing or unscored, so --fail-under cannot be met.",
            "{n} answers are missing or unscored, so --fail-under cannot be met.",
            missing,
        )
    return None
