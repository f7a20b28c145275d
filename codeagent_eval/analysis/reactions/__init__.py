"""Reads what each prompt says about the work before it. See docs/reactions.md."""

import re

from msgspec import Struct

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions.features import Evidence, gather_evidence
from codeagent_eval.analysis.reactions.message import is_question
from codeagent_eval.analysis.reactions.model import Classifier, fitted_model, group_features
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import shorten
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

__all__ = ["ReactionReading", "read_reactions"]

_WRAPPED_LINE = lazy_pattern(r"[ \t]*\r?\n[ \t]*[a-z]")
LONGEST_QUOTE = 200
_SHORT_QUESTION = 20
_QUOTE_READ = 1000


class ReactionReading(Struct, frozen=True, gc=False):
    reaction: Reaction
    defect_chance: float
    quote: str
    """These are the person's own words that object, or "". If they only pasted a failure, it is a line of that."""


def read_reactions(context: DetectorContext) -> list[ReactionReading | None]:
    """Returns, for each of `context.requests`, what its prompt says about the work before it. The first is `None`."""
    if not context.requests:
        return []
    prompts = (request.prompt for request in context.requests[1:])
    return [None, *map(_reading, gather_evidence(context.requests), prompts)]


def _reading(evidence: Evidence | None, prompt: str) -> ReactionReading:
    if evidence is None:
        return ReactionReading(Reaction.NONE, 0.0, "")
    model = fitted_model()
    reaction, chance = model.classify(evidence)
    if reaction is Reaction.NONE:
        return ReactionReading(reaction, chance, "")
    classifier = model.unanswered_defect if reaction is Reaction.DEFECT else model.redirect
    return ReactionReading(reaction, chance, _shortened(_with_context(_quote(evidence, classifier), prompt)))


def _quote(evidence: Evidence, classifier: Classifier) -> str:
    """Returns the sentence that counts most towards the reaction, or the pasted failure if no sentence counts."""
    if not evidence.sentences:
        return evidence.failure
    if len(evidence.sentences) == 1 and not evidence.failure:
        return evidence.sentences[0][0]
    weights = {sentence: classifier.weight_of(group_features(features)) for sentence, features in evidence.sentences}
    sentence = max(weights, key=weights.__getitem__)
    return sentence if weights[sentence] > 0 else evidence.failure or sentence


def _with_context(quote: str, prompt: str) -> str:
    """Adds what a quote needs to make sense: what a colon introduces, or the rest of a short question's line."""
    start = prompt.find(quote)
    if start >= 0 and quote.endswith((":", "：")):
        return re.sub(r"`{3,}\w*", "\n", prompt[start : start + _QUOTE_READ]).strip()
    if start >= 0 and is_question(quote) and len(quote) < _SHORT_QUESTION:
        line = prompt[prompt.rfind("\n", 0, start) + 1 :].partition("\n")[0].strip()
        return line if len(line) <= LONGEST_QUOTE else quote
    if start >= 0 and quote[-1:].isalnum() and _WRAPPED_LINE.match(prompt, start + len(quote)):
        return f"{quote}…"  # The sentence goes on in the next line.
    return quote


def _shortened(quote: str) -> str:
    """Redacts a quote before it shortens it, since half of a secret might not be recognised later."""
    return quote if len(quote) <= LONGEST_QUOTE else shorten(redact(quote), LONGEST_QUOTE)
