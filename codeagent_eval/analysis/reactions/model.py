"""Scores a prompt's features with logistic models. `packaging/fit_reactions.py` fits their weights."""

import math
from collections.abc import Collection, Iterable
from functools import cache

import msgspec
from msgspec import Struct

from codeagent_eval.analysis.reactions.features import Evidence
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.reactions import Reaction

MODEL_FILE = "reactions/model.json"
# Beyond this many features of a kind, each counts for less, so that a long message does not win by its length.
_FULLY_COUNTED = {"pair:": 6, "says:": 5, "states:": 3}
_FULLY_COUNTED_NGRAMS = 20
_DILUTED_KINDS = tuple(_FULLY_COUNTED)


class FeatureGroups(Struct, gc=False):
    """Holds features in groups, each after the value that its features have."""

    named: list[tuple[float, list[str]]]
    ngrams: list[tuple[float, set[int]]]


def group_features(features: Iterable[str], *ngram_sets: set[int]) -> FeatureGroups:
    whole = []
    kinds: dict[str, list[str]] = {}
    for feature in features:
        if feature.startswith(_DILUTED_KINDS):
            kinds.setdefault(feature[: feature.index(":") + 1], []).append(feature)
        else:
            whole.append(feature)
    return FeatureGroups(
        [(1.0, whole), *[(_value(names, _FULLY_COUNTED[kind]), names) for kind, names in kinds.items()]],
        [(_value(ngrams, _FULLY_COUNTED_NGRAMS), ngrams) for ngrams in ngram_sets if ngrams],
    )


def groups_of(evidence: Evidence) -> FeatureGroups:
    """Returns the features of the prompt, with those of the answer if there is one."""
    if evidence.answer is None:
        return group_features(evidence.prompt, evidence.prompt_ngrams)
    return group_features(evidence.prompt | evidence.answer, evidence.prompt_ngrams, evidence.answer_ngrams)


def _value(group: Collection[object], fully_counted: int) -> float:
    return math.sqrt(min(1, fully_counted / len(group)))


class Classifier(Struct, frozen=True):
    """Answers one yes-or-no question about a set of features."""

    intercept: float
    threshold: float
    """The answer is yes from this chance upwards."""
    weights: dict[str, float]
    ngram_weights: dict[int, float]

    def weight_of(self, groups: FeatureGroups) -> float:
        # An exact sum does not depend on the order of a set, which differs from run to run.
        named = [value * math.fsum(filter(None, map(self.weights.get, names))) for value, names in groups.named]
        ngrams = [value * math.fsum(filter(None, map(self.ngram_weights.get, keys))) for value, keys in groups.ngrams]
        return math.fsum(named + ngrams)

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
        groups = groups_of(evidence)
        chance = classifier.chance(groups)
        if chance >= classifier.threshold:
            return Reaction.DEFECT, chance
        steers = self.redirect.chance(groups) >= self.redirect.threshold
        return (Reaction.REDIRECT if steers else Reaction.NONE), chance


@cache
def fitted_model() -> ReactionModel:
    return msgspec.json.decode(resource(MODEL_FILE).read_bytes(), type=ReactionModel)
