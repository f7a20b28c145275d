"""Estimates whether a request was achieved, with a logistic model. `packaging/fit_likelihood.py` fits its weights."""

import math
from collections.abc import Sequence
from functools import cache

import msgspec
from msgspec import Struct

from codeagent_eval.analysis.signals import Signals
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.findings import Band
from codeagent_eval.core.model.requests import RequestVerdict, VerdictKind

LOW_BELOW = 0.4
HIGH_FROM = 0.6
REACH = 4


class ModelTerm(Struct, frozen=True):
    centre: float
    scale: float
    weight: float


class LikelihoodModel(Struct, frozen=True):
    intercept: float
    terms: dict[str, ModelTerm]
    """The keys are the names of the signals."""

    def likelihood(self, signals: Signals) -> float:
        odds = self.intercept
        for name, term in self.terms.items():
            odds += term.weight * squeezed((getattr(signals, name) - term.centre) / term.scale)
        return _ceiling(signals) / (1 + math.exp(-odds))


def _ceiling(signals: Signals) -> float:
    """Returns the highest likelihood that the model may give."""
    if signals.has_failed:  # Brevity is a good sign, but it must not outweigh a visible failure.
        return LOW_BELOW
    # The fit saw few requests that changed no file, so it may not rate those highly.
    return 1 if signals.has_changes else HIGH_FROM


def with_verdicts(chance: float, verdicts: Sequence[RequestVerdict]) -> float:
    """Adjusts the model's estimate by what the person said. These factors are chosen, and not fitted."""
    work = [request for request in verdicts if request.has_changes] or verdicts
    if work[-1].verdict.went_wrong and chance >= LOW_BELOW:
        chance *= LOW_BELOW
    elif work[-1].verdict is VerdictKind.ACCEPTED and work[-1].check != "failed":
        chance = (1 + chance) / 2
    rework_share = sum(request.is_rework for request in verdicts) / len(verdicts)
    return chance * (1 - rework_share)


def squeezed(deviations: float) -> float:
    """Keeps the order of values, but stops one far outside the fitted range from deciding alone."""
    return REACH * math.tanh(deviations / REACH)


def band_of(likelihood: float) -> Band:
    if likelihood < LOW_BELOW:
        return Band.LOW
    return Band.MIDDLE if likelihood < HIGH_FROM else Band.HIGH


@cache
def fitted() -> LikelihoodModel:
    return msgspec.json.decode(resource("likelihood.json").read_bytes(), type=LikelihoodModel)
