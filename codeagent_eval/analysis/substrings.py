"""Defines substring searches that stay quick when a long session repeats them thousands of times.

Both classes search in the plain way for as long as that is cheaper, which it is in nearly every session.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

_GRAM = 3
# Rough costs, in the time that it takes to search one character.
_COST_OF_A_SEARCH = 100
_COST_OF_INDEXING = 200


class Texts:
    """Holds a growing list of texts, and finds those that contain a word."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._texts: list[str] = []
        self._positions: dict[str, list[int]] = defaultdict(list)
        """It maps each run of three characters to the indexed texts that contain it."""
        self._indexed = self._unindexed_size = self._spent = 0
        for text in texts:
            self.append(text)

    def append(self, text: str) -> None:
        self._texts.append(text)
        self._unindexed_size += len(text)

    def holding(self, word: str, since: int = 0) -> Iterator[int]:
        """Yields the position of each text that contains the word, from the last back to `since`."""
        unindexed = range(self._indexed, len(self._texts))
        self._spent += self._unindexed_size + _COST_OF_A_SEARCH * len(unindexed)
        if self._spent > _COST_OF_INDEXING * self._unindexed_size:
            self._index(unindexed)
        for position in chain(reversed(range(self._indexed, len(self._texts))), reversed(self._candidates(word))):
            if position < since:
                return
            if word in self._texts[position]:
                yield position

    def __contains__(self, word: str) -> bool:
        return any(True for _ in self.holding(word))

    def _index(self, positions: range) -> None:
        for position in positions:
            for gram in _grams(self._texts[position]):
                self._positions[gram].append(position)
        self._indexed = len(self._texts)
        self._unindexed_size = 0
        self._spent = 0

    def _candidates(self, word: str) -> Sequence[int]:
        if not self._indexed or len(word) < _GRAM:
            return range(self._indexed)
        return min((self._positions.get(gram, ()) for gram in _grams(word)), key=len)


class Names:
    """Holds a changing set of short names, and finds those that occur in a text."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_length: dict[int, set[str]] = defaultdict(set)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._by_length[len(name)].add(name)

    def discard(self, name: str) -> None:
        self._by_length[len(name)].discard(name)

    def found_in(self, text: str) -> set[str]:
        found: set[str] = set()
        for length, names in self._by_length.items():
            if len(names) <= min(len(text), _COST_OF_INDEXING):
                found.update(name for name in names if name in text)
            else:
                found.update(names.intersection(text[at : at + length] for at in range(len(text) - length + 1)))
        return found


def _grams(text: str) -> set[str]:
    return {text[at : at + _GRAM] for at in range(len(text) - _GRAM + 1)}
