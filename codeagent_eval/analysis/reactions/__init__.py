"""Reads what each prompt says about the work before it. See docs/reactions.md."""

from msgspec import Struct

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions.features import Evidence, gather_evidence
from codeagent_eval.analysis.reactions.message import cut_at_word
from codeagent_eval.analysis.reactions.model import Classifier, fitted_model, group_features
from codeagent_eval.core.model.reactions import Reaction

__all__ = ["ReactionReading", "read_reactions"]

LONGEST_QUOTE = 200


class ReactionReading(Struct, frozen=True, gc=False):
    reaction: Reaction
    defect_chance: float
    quote: str
    """These are the person's own words that object, or "". If they only pasted a failure, it is a line of that."""


def read_reactions(context: DetectorContext) -> list[ReactionReading | None]:
    """Returns, for each of `context.requests`, what its prompt says about the work before it. The first is `None`."""
    if not context.requests:
        return []
    return [None, *map(_reading, gather_evidence(context.requests))]


def _reading(evidence: Evidence | None) -> ReactionReading:
    if evidence is None:
        return ReactionReading(Reaction.NONE, 0.0, "")
    model = fitted_model()
    reaction, chance = model.classify(evidence)
    if reaction is Reaction.NONE:
        return ReactionReading(reaction, chance, "")
    classifier = model.unanswered_defect if reaction is Reaction.DEFECT else model.redirect
    return ReactionReading(reaction, chance, _shortened(_quote(evidence, classifier)))


def _quote(evidence: Evidence, classifier: Classifier) -> str:
    """Returns the sentence that counts most towards the reaction, or the pasted failure if no sentence counts."""
    if not evidence.sentences:
        return evidence.failure
    weights = {sentence: classifier.weight_of(group_features(features)) for sentence, features in evidence.sentences}
    sentence = max(weights, key=weights.__getitem__)
    return sentence if weights[sentence] > 0 else evidence.failure or sentence


def _shortened(quote: str) -> str:
    return quote if len(quote) <= LONGEST_QUOTE else f"{cut_at_word(quote, LONGEST_QUOTE - 1)}…"
