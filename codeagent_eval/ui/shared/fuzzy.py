"""Ranks texts against what was typed into the palette. Typed text is taken literally."""

from collections.abc import Sequence
from heapq import nlargest


def rank(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """Returns the positions of the best matches. `texts` must be case-folded, and ties keep their order."""
    words = query.casefold().split()
    scored = []
    for position, text in enumerate(texts):
        total = 0.0
        for word in words:
            if (score := _score(word, text)) is None:
                break
            total += score
        else:
            scored.append((total, -position))
    return [-position for _, position in nlargest(limit, scored)]


def _score(word: str, text: str) -> float | None:
    """Scores a match: a substring beats scattered letters, and the start of a word beats its middle."""
    start = text.find(word)
    if start == 0:
        return 4
    if start > 0:
        return 3 if f" {word}" in text else 2
    first = position = text.find(word[0])
    for letter in word[1:]:
        if position < 0:
            break
        position = text.find(letter, position + 1)
    return None if position < 0 else len(word) / (position - first + 1)
