"""Defines the grade scale, and the arithmetic that all three tiers share."""

import math
from collections.abc import Iterable

GRADE_FLOORS = {"S": 95, "A": 80, "B": 70, "C": 60, "D": 50, "F": 0}


def round_half_up(value: float) -> int:
    # Rounding to nine places first keeps 88.49999999999999, a float's approximation of 88.5, from going down.
    return math.floor(round(value, 9) + 0.5)


def to_score(value: float) -> int:
    return min(100, max(0, round_half_up(value)))


def grade_of(score: int | None) -> str | None:
    if score is None:
        return None
    return next((grade for grade, floor in GRADE_FLOORS.items() if score >= floor), "F")


def weighted_score(parts: Iterable[tuple[float | None, float]]) -> int | None:
    """Combines (score, weight) pairs. Unscored parts are left out, and the rest share their weight."""
    known = [(score, weight) for score, weight in parts if score is not None and weight > 0]
    if not known:
        return None
    return to_score(sum(score * weight for score, weight in known) / sum(weight for _, weight in known))
