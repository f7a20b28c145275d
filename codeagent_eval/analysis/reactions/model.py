"""Scores a prompt's features with logistic models. `packaging/fit_reactions.py` fits their weights."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import msgspec
from msgspec import Struct

from codeagent_eval.analysis.reactions.features import Evidence
from codeagent_eval.analysis.reactions.ngrams import NGRAM_KINDS
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.reactions import Reaction

MODEL_FILE = "reactions/model.json"
# Beyond this many features of a kind, each counts for less, so that a long message does not win by its length.
_FULLY_COUNTED = {"pair": 6, "says": 5, "states": 3, **dict.fromkeys(NGRAM_KINDS, 20)}

FeatureGroups = list[tuple[float, list[str]]]
"""It holds the features of each kind, after the value that each of them has."""


def group_features(features: Iterable[str]) -> FeatureGroups:
    kinds = defaultdict(list)
    for feature in features:
        kinds[feature.partition(":")[0]].append(feature)
    return [
        (math.sqrt(min(1, _FULLY_COUNTED.get(kind, math.inf) / len(names))), names) for kind, names in kinds.items()
    ]


class Classifier(Struct, frozen=True):
    """Answers one yes-or-no question about a set of features."""

    intercept: float
    threshold: float
    """The answer is yes from this chance upwards."""
    weights: dict[str, float]

    def weight_of(self, groups: FeatureGroups) -> float:
        # An exact sum does not depend on the order of a set, which differs from run to run.
        return math.fsum([value * self.weights.get(name, 0.0) for value, names in groups for name in names])

    def chance(self, groups: FeatureGroups) -> float:
        return (1 + math.tanh((self.intercept + self.weight_of(groups)) / 2)) / 2


class ReactionModel(Struct, frozen=True):
    defect: Classifier
    unanswered_defect: Classifier
    """This one is used until the agent has answered the prompt."""
    redirect: Classifier
    """It tells `redirect` from `none`, among prompts that report no defect."""
    fitted_on: list[str]
    """It holds the `session_digest` of each session that the fit saw."""

    def classify(self, evidence: Evidence) -> tuple[Reaction, float]:
        """Returns the reaction, and the chance that the prompt reports a defect."""
        classifier = self.unanswered_defect if evidence.answer is None else self.defect
        groups = group_features(evidence.prompt.union(evidence.answer or ()))
        chance = classifier.chance(groups)
        if chance >= classifier.threshold:
            return Reaction.DEFECT, chance
        steers = self.redirect.chance(groups) >= self.redirect.threshold
        return (Reaction.REDIRECT if steers else Reaction.NONE), chance


@cache
def fitted_model() -> ReactionModel:
    return msgspec.json.decode(resource(MODEL_FILE).read_bytes(), type=ReactionModel)
