"""Decides from the counts before and since a lesson was applied whether it helped."""

import math

from codeagent_eval.core.model.lessons import Effect, EffectVerdict, MinedLesson, Tally

FEWEST_TO_HAVE_HELPED = 5
FEWEST_FOR_NO_EFFECT = 10
# This is stricter than the usual 0.05, because the user sees the verdict again after every session.
HELPED_LEVEL = 0.02
NO_EFFECT_LEVEL = 0.05


def effect_of(mined: MinedLesson | None, applied_at: int) -> Effect:
    """Counts the sessions before and since. One that was already running had not loaded the rule, so it is before."""
    starts = {session_id: start for session_id, start in mined.chances.items() if start is not None} if mined else {}
    hits = mined.hits.keys() if mined else set()
    earlier = {session_id for session_id, start in starts.items() if start < applied_at}
    before, after = (Tally(len(ids & hits), len(ids)) for ids in (earlier, starts.keys() - earlier))
    return Effect(applied_at=applied_at, before=before, after=after, verdict=effect_verdict(before, after))


def effect_verdict(before: Tally, after: Tally) -> EffectVerdict:
    """Says `helped` if chance would rarely give such a fall, and `no_effect` if the rate has clearly not halved."""
    if before.hit == 0:
        return EffectVerdict.TOO_EARLY
    if after.of >= FEWEST_TO_HAVE_HELPED and chance_of_such_a_fall(before, after) <= HELPED_LEVEL:
        return EffectVerdict.HELPED
    halved_rate = before.hit / before.of / 2
    if after.of >= FEWEST_FOR_NO_EFFECT and _chance_of_so_many(after, halved_rate) <= NO_EFFECT_LEVEL:
        return EffectVerdict.NO_EFFECT
    return EffectVerdict.TOO_EARLY


def chance_of_such_a_fall(before: Tally, after: Tally) -> float:
    """Returns the p-value of Fisher's exact test, one-sided, that the rate is lower since."""
    hits = before.hit + after.hit
    log_total = _log_choose(before.of + after.of, hits)
    return sum(
        math.exp(_log_choose(after.of, since) + _log_choose(before.of, hits - since) - log_total)
        for since in range(max(0, hits - before.of), after.hit + 1)
    )


def _chance_of_so_many(tally: Tally, rate: float) -> float:
    """Returns the p-value of the exact binomial test, one-sided, that the true rate is above `rate`."""
    return sum(
        math.exp(_log_choose(tally.of, hits) + hits * math.log(rate) + (tally.of - hits) * math.log1p(-rate))
        for hits in range(tally.hit, tally.of + 1)
    )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
