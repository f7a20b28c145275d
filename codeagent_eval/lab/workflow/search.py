"""Searches tools and measures their similarity, by TF-IDF over word stems and character n-grams."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from codeagent_eval.lab.workflow.tools import WorkflowTool

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|at[eo]r?s?|ated|ings?|i?e[drs]s?|ors?|[esy])$")
_STOP_WORDS = frozenset(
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
_NAME_WEIGHT = 2
_NGRAM_WEIGHT = 0.15
_LONGEST_TEXT = 1000
_CACHE_SIZE = 512
Vector = dict[str, float]


def words_in(text: str) -> list[str]:
    """Returns the words in lower case, with `snake_case` and `camelCase` split."""
    return [word.casefold() for word in _WORD.findall(text)]


class ToolIndex:
    """Ranks a registry's tools by their similarity to a query, or to another tool."""

    def __init__(self, tools: Sequence[WorkflowTool]) -> None:
        self._names = [tool.name for tool in tools]
        texts = [
            " ".join([*[tool.name, tool.operation] * _NAME_WEIGHT, *tool.aliases, tool.description]) for tool in tools
        ]
        counts = list(map(_features, texts))
        frequencies = Counter(feature for features in counts for feature in features)
        self._idf = {feature: math.log(1 + len(tools) / n) for feature, n in frequencies.items()}
        self._vectors = dict(zip(self._names, map(self._vector, counts), strict=True))
        self._postings: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for name, vector in self._vectors.items():
            for feature, weight in vector.items():
                self._postings[feature].append((name, weight))
        self._similarities: dict[str, dict[str, float]] = {}
        self._scores = lru_cache(_CACHE_SIZE)(lambda query: self._ranked(self._vector(_features(query))))

    def search(self, query: str) -> list[str]:
        """Returns the names of the tools that match at all, the closest first."""
        return [name for name, score in self._scores(query[:_LONGEST_TEXT]).items() if score]

    def similar_to(self, name: str) -> dict[str, float]:
        """Returns the similarity of every other tool to this one, from 0 to 1, the closest first."""
        if name not in self._similarities:
            self._similarities[name] = {
                other: n for other, n in self._ranked(self._vectors[name]).items() if other != name
            }
        return self._similarities[name]

    def _vector(self, counts: Counter[str]) -> Vector:
        weights = {
            feature: (1 + math.log(n)) * self._idf[feature] * (_NGRAM_WEIGHT if feature[0] == "#" else 1)
            for feature, n in counts.items()
            if feature in self._idf
        }
        length = math.hypot(*weights.values())
        return {feature: weight / length for feature, weight in weights.items()}

    def _ranked(self, vector: Vector) -> dict[str, float]:
        scores = dict.fromkeys(self._names, 0.0)
        for feature, weight in vector.items():
            for name, other in self._postings[feature]:
                scores[name] += weight * other
        # Rounding makes ties the same on every machine.
        return dict(sorted(((name, round(n, 6)) for name, n in scores.items()), key=lambda pair: -pair[1]))


def _features(text: str) -> Counter[str]:
    features = Counter[str]()
    for word in words_in(text[:_LONGEST_TEXT]):
        if word not in _STOP_WORDS:
            size = 3 if word.isascii() else 2  # Chinese has no spaces, and most of its words are of two characters
            features.update([_ENDING.sub("", word), *(f"#{word[n : n + size]}" for n in range(len(word) - size + 1))])
    return features
