"""Defines the one rule of every search: a text must hold all the words, in any case, and quotes make a phrase.

A word may be part of a longer one. Each term is a piece of what was typed, so a text that holds the whole query
always matches.
"""

import re
from bisect import bisect_right
from itertools import accumulate

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

# A straight quote opens a phrase only at the start of a word, so that `name="value"` stays whole. Typographic quotes
# open one anywhere, since Chinese puts no space before them. A phrase that is still being typed runs to the end.
_TERM = lazy_pattern(
    r"""
    [“„](?P<curly>[^“”]+)(?:[”“]|$)
    | 「(?P<corner>[^」]+)(?:」|$)
    | «(?P<angle>[^»]+)(?:»|$)
    | "(?P<straight>.+?)(?:"(?![A-Za-z0-9])|$)
    | (?P<word>\S[^\s“„「«]*)
    """,
    re.VERBOSE,
)
# A quote that the user copies from a finding has these where we shortened it, joined its lines or masked a secret.
_OUR_MARKS = lazy_pattern(r"\[…]|…|↵|\[REDACTED]")


class SearchTerms:
    """Holds a parsed query. It is false if nothing was typed, and then it matches no text."""

    def __init__(self, query: str) -> None:
        typed = " ".join(query.split())
        pieces = (match[match.lastgroup or 0] for match in _TERM.finditer(typed))
        terms = [term for piece in pieces for part in _OUR_MARKS.split(piece) if (term := part.strip())]
        self.terms: tuple[str, ...] = tuple(dict.fromkeys(terms or typed.split()))
        """These are the words and phrases as they were typed, with one space between the words of a phrase."""
        self._patterns = [re.compile(r"\s+".join(map(re.escape, term.casefold().split()))) for term in self.terms]

    def __bool__(self) -> bool:
        return bool(self.terms)

    def matches(self, text: str) -> bool:
        """Returns whether the text holds every term. Any white space may stand between the words of a phrase."""
        folded = text.casefold()
        return bool(self.terms) and all(pattern.search(folded) for pattern in self._patterns)

    def count_in(self, text: str) -> int:
        """Returns how many of the terms the text holds."""
        folded = text.casefold()
        return sum(1 for pattern in self._patterns if pattern.search(folded))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Returns the start and end of each place where any term stands, in order. Overlapping places are joined.

        The positions count Python's characters, which are not the UTF-16 units that Qt counts.
        """
        folded = text.casefold()
        joined: list[tuple[int, int]] = []
        for start, end in sorted(match.span() for pattern in self._patterns for match in pattern.finditer(folded)):
            if joined and start < joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined if len(folded) == len(text) else _before_folding(joined, text)


def _before_folding(spans: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """Returns the places in the text itself, which is shorter than its folded form because ß folds to ss."""
    ends = list(accumulate(len(char.casefold()) for char in text))
    return [(bisect_right(ends, start), bisect_right(ends, end - 1) + 1) for start, end in spans]
