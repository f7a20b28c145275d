"""Finds tools by words, and tells how alike two are: TF-IDF over word stems and runs of letters."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from codeagent_eval.lab.workflow.tools import WorkflowTool

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|at[eo]r?s?|ated|ings?|i?e[drs]s?|ors?|[esy])$")
_FILLERS = frozenset(
    [
        "a",
        "an",
        "and",
        "as",
        "at",
        "be",
        "by",
        "for",
        "from",
        "in",
        "into",
        "is",
        "it",
        "its",
        "of",
        "on",
        "or",
        "so",
        "that",
        "the",
        "them",
        "to",
        "with",
    ]
)
_NAME_WEIGHT, _LETTERS_WEIGHT, _LONGEST_TEXT, _REMEMBERED = 2, 0.15, 1000, 512
Vector = dict[str, float]


def words_in(text: str) -> list[str]:
    """Lower-case, with `snake_case` and `camelCase` taken apart."""
    return [each.casefold() for each in _WORD.findall(text)]


class Index:
    def __init__(self, tools: Sequence[WorkflowTool]) -> None:
        self._names = [each.name for each in tools]
        texts = [" ".join([*[it.name, it.operation] * _NAME_WEIGHT, *it.aliases, it.description]) for it in tools]
        counts = list(map(_features, texts))
        holders = Counter(feature for each in counts for feature in each)
        self._rarity = {feature: math.log(1 + len(tools) / n) for feature, n in holders.items()}
        self._vectors = dict(zip(self._names, map(self._vector, counts), strict=True))
        self._holders: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for name, vector in self._vectors.items():
            for feature, weight in vector.items():
                self._holders[feature].append((name, weight))
        self._likeness: dict[str, dict[str, float]] = {}
        self._found = lru_cache(_REMEMBERED)(lambda query: self._ranked(self._vector(_features(query))))

    def search(self, query: str) -> list[str]:
        """Those that match at all, the closest first."""
        return [name for name, score in self._found(query[:_LONGEST_TEXT]).items() if score]

    def like(self, name: str) -> dict[str, float]:
        """The similarity of every other tool, from 0 to 1, the closest first."""
        if name not in self._likeness:
            self._likeness[name] = {it: n for it, n in self._ranked(self._vectors[name]).items() if it != name}
        return self._likeness[name]

    def _vector(self, counts: Counter[str]) -> Vector:
        weights = {
            feature: (1 + math.log(n)) * self._rarity[feature] * (_LETTERS_WEIGHT if feature[0] == "#" else 1)
            for feature, n in counts.items()
            if feature in self._rarity
        }
        length = math.hypot(*weights.values())
        return {feature: weight / length for feature, weight in weights.items()}

    def _ranked(self, vector: Vector) -> dict[str, float]:
        scores = dict.fromkeys(self._names, 0.0)
        for feature, weight in vector.items():
            for name, other in self._holders[feature]:
                scores[name] += weight * other
        # Rounded, so that a tie is one on every machine.
        return dict(sorted(((name, round(n, 6)) for name, n in scores.items()), key=lambda each: -each[1]))


def _features(text: str) -> Counter[str]:
    found = Counter[str]()
    for word in words_in(text[:_LONGEST_TEXT]):
        if word not in _FILLERS:
            size = 3 if word.isascii() else 2  # Chinese has no spaces, and most of its words are of two characters
            found.update([_ENDING.sub("", word), *(f"#{word[n : n + size]}" for n in range(len(word) - size + 1))])
    return found
