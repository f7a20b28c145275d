"""Measures readings of reactions against their labels."""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from msgspec import Struct

from codeagent_eval.core.model.reactions import Reaction


class ReactionScore(Struct, frozen=True):
    """Says how well one reaction was told from the others. A ratio is `None` where it would divide by zero."""

    labelled: int
    precision: float | None
    recall: float | None
    f1: float | None


def confusion_of(pairs: Iterable[tuple[Reaction, Reaction]]) -> dict[Reaction, dict[Reaction, int]]:
    """Counts pairs of a label and a reading, by label and then by reading."""
    counts = Counter(pairs)
    return {label: {reading: counts[label, reading] for reading in Reaction} for label in Reaction}


def score_of(reaction: Reaction, confusion: dict[Reaction, dict[Reaction, int]]) -> ReactionScore:
    right = confusion[reaction][reaction]
    labelled = sum(confusion[reaction].values())
    read = sum(readings[reaction] for readings in confusion.values())
    return ReactionScore(labelled, _ratio(right, read), _ratio(right, labelled), _ratio(2 * right, labelled + read))


def session_digest(native_id: str) -> str:
    """Returns a short hash, by which the model records that it was fitted on a session."""
    return sha256(native_id.encode(errors="replace")).hexdigest()[:10]


def _ratio(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
