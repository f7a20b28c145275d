"""Prepares a text so that each rule runs only where one of its words occurs."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

MASK = "[REDACTED]"
Span = tuple[int, int]
GUTTER = r"(?: {0,8}\d{1,6}(?:[→\t]|[:|] ?))?[-+]?[ \t]{0,60}+"
"""This matches what comes before the text of a line: its number, the sign of a diff, and indentation."""

_FOLDED = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256))
_ESCAPED_SPACE = re.compile(rb"\\[nrt]")


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiles a pattern at its first use, since most runs need only a few of them."""
    return re.compile(source, re.ASCII)


class IndexedText:
    """Holds a text with a lower-case index of its words, in which the rules look for their trigger words."""

    def __init__(self, text: str) -> None:
        self.text = text
        # Each character becomes one byte, so that a place in this copy is the same place in the text.
        self._folded = _ESCAPED_SPACE.sub(b"  ", text.encode("ascii", "replace")).translate(_FOLDED)
        self.words = frozenset(self._folded.split())
        """These are the runs of letters and digits, in lower case."""

    def places(self, piece: bytes) -> Iterator[int]:
        """Yields each place where `piece` starts, in any case, even inside a longer word."""
        at = -1
        while (at := self._folded.find(piece, at + 1)) >= 0:
            yield at

    def places_of_any(self, pieces: Iterable[bytes]) -> list[int]:
        """Returns the places of all the pieces, in no order."""
        return [at for piece in pieces if piece in self._folded for at in self.places(piece)]

    def word_places(self, word: bytes) -> Iterator[int]:
        """Yields each place where `word` starts as a whole word, in any case."""
        for at in self.places(word):
            end = at + len(word)
            if not (self._folded[at - 1 : at].strip() or self._folded[end : end + 1].strip()):
                yield at


def holds_any(text: str, characters: Iterable[str]) -> bool:
    """Tells whether the text has any of these characters, which are not ASCII. It is far quicker than a pattern."""
    return not text.isascii() and any(character in text for character in characters)


def line_start(text: str, at: int, reach: int) -> int:
    """Returns where the line starts, or the place `reach` characters back if it is longer than that."""
    earliest = max(0, at - reach)
    return max(earliest, text.rfind("\n", earliest, at) + 1)


def line_end(text: str, at: int, reach: int) -> int:
    end = text.find("\n", at, at + reach)
    return min(len(text), at + reach) if end < 0 else end


def masked(text: str, spans: Iterable[Span]) -> str:
    """Puts one mask in the place of each run of spans that touch or overlap."""
    pieces: list[str] = []
    copied_to = 0
    for start, end in sorted(spans):
        if start > copied_to or not pieces:
            pieces += [text[copied_to:start], MASK]
        copied_to = max(copied_to, end)
    return "".join([*pieces, text[copied_to:]]) if pieces else text
