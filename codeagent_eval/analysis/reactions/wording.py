"""Turns one sentence of a prompt into named features: its concepts, and whether it states, asks, orders or supposes."""

from itertools import combinations, dropwhile, groupby, takewhile

from codeagent_eval.analysis.reactions.concepts import lexicon
from codeagent_eval.analysis.reactions.message import is_question, without_code

_REPROACHES = frozenset(("blames", "repeats_instruction"))
COMPLAINTS = _REPROACHES | {"fails", "wrong", "absent", "persists"}
"""These concepts object outright."""
FAULTS = COMPLAINTS | {"error", "problem"}
SIGNS = FAULTS | {"still", "not", "but", "you", "observes", "should_not", "unneeded", "consequence", "why"}
"""These concepts hint at a fault, depending on the mood of their clause."""

_LONGEST_SENTENCE = 400
_PAIR_WINDOW = 3
_COMMAS = frozenset(",、")
_FILLERS = frozenset(("ok", "okay", "yes", "yeah", "now", "and", "also", "then", "so", "just", "but", "or", "再", "先"))
# Before one of these, a word such as "delete" is the name of a feature, and gives no order.
_FINITE_VERBS = frozenset(("is", "does", "did", "fails", "failed", "crashes", "still"))
_ORDERS = frozenset(("orders", "adds", "steers", "suggests", "forbids"))


def sentence_features(sentence: str, *, is_first: bool) -> set[str]:
    words = lexicon().words(without_code(sentence[:_LONGEST_SENTENCE]))
    features = {f"opens:{lexicon().opening_concept(words) or 'other'}"} if is_first else set()
    clauses = _clauses(words)
    meant = []
    for clause in clauses:
        concepts = lexicon().concepts(clause)
        mood = _mood(clause, concepts, ends_question=clause is clauses[-1] and is_question(sentence))
        features.add(f"mood:{mood}")
        features.update([f"{mood}:{concept}" for concept in concepts if concept in SIGNS])
        if not COMPLAINTS.isdisjoint(concepts):
            features.add(f"{mood}:complaint")
        if mood == "supposes":
            concepts = [concept for concept in concepts if concept not in SIGNS]
        meant += concepts
    features.update([f"says:{concept}" for concept in meant])
    for start in range(len(meant) - 1):
        for first, second in combinations(sorted(set(meant[start : start + _PAIR_WINDOW])), 2):
            features.add(f"pair:{first}+{second}")
    return features


def _clauses(words: list[str]) -> list[list[str]]:
    if words and _COMMAS.isdisjoint(words):
        return [words]
    return [list(clause) for is_comma, clause in groupby(words, _COMMAS.__contains__) if not is_comma]


def _mood(words: list[str], concepts: list[str], *, ends_question: bool) -> str:
    """Returns the mood of a clause. "It fails" reports a fault, while "if it fails" and "check it fails" do not."""
    before_complaint = concepts
    if not COMPLAINTS.isdisjoint(concepts):
        before_complaint = list(takewhile(lambda concept: concept not in COMPLAINTS, concepts))
    if "condition" in before_complaint or "closing_condition" in concepts:
        return "supposes"
    if not _REPROACHES.isdisjoint(concepts):  # "Why did you delete it?" is a question only in form.
        return "states"
    if "should_not" in before_complaint[-1:] and len(before_complaint) < len(concepts):  # "It must not crash."
        return "orders"
    start = list(dropwhile(_FILLERS.__contains__, words))
    opens_with_verb = lexicon().opening_concept(start) in _ORDERS and _FINITE_VERBS.isdisjoint(start[1:2])
    if opens_with_verb or start[:2] == ["do", "not"]:
        return "orders"
    return "asks" if ends_question else "states"
