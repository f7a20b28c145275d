"""A logistic model of whether a request was achieved. `packaging/fit_likelihood.py` makes its weights."""

import math
from functools import cache

import msgspec
from msgspec import Struct

from codeagent_eval.analysis.signals import Signals
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.findings import Band

LOW_BELOW, HIGH_FROM = 0.4, 0.6
REACH = 4


class ModelTerm(Struct, frozen=True):
    centre: float
    scale: float
    weight: float


class LikelihoodModel(Struct, frozen=True):
    intercept: float
    terms: dict[str, ModelTerm]
    """By the name of the signal."""

    def likelihood(self, signals: Signals) -> float:
        odds = self.intercept
        for name, term in self.terms.items():
            odds += term.weight * squeezed((getattr(signals, name) - term.centre) / term.scale)
        # Brevity is a good sign, but not so good as to outweigh a failure in plain sight.
        # And the fit saw few requests that changed no file, so it may not vouch for those.
        ceiling = LOW_BELOW if signals.has_failed else 1 if signals.has_changes else HIGH_FROM
        return ceiling / (1 + math.exp(-odds))


def squeezed(deviations: float) -> float:
    """Keeps the order of values, but stops one far outside the fitted range from deciding alone."""
    return REACH * math.tanh(deviations / REACH)


def band_of(likelihood: float) -> Band:
    return Band.LOW if likelihood < LOW_BELOW else Band.MIDDLE if likelihood < HIGH_FROM else Band.HIGH


@cache
def fitted() -> LikelihoodModel:
    return msgspec.json.decode(resource("likelihood.json").read_bytes(), type=LikelihoodModel)
