"""Finds lines of a known shape in a long output, without trying the patterns on every line."""

import re
from collections.abc import Iterator
from functools import cached_property


class LinePatterns:
    """Holds patterns that match from the start of a line, and words of which every such line holds at least one."""

    def __init__(self, *patterns: str, words: str) -> None:
        """`words` are plain texts with `|` between them. Put first the one that most of the lines hold."""
        self.patterns = patterns
        self.words = tuple(dict.fromkeys(words.split("|")))

    def __or__(self, other: "LinePatterns") -> "LinePatterns":
        return LinePatterns(*self.patterns, *other.patterns, words="|".join(self.words + other.words))

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(f"^(?:{'|'.join(self.patterns)})", re.MULTILINE)

    def all_in(self, text: str) -> Iterator[re.Match[str]]:
        return self._compiled.finditer(text)

    def last_in(self, text: str) -> re.Match[str] | None:
        """Returns the match on the last line that has one. Only the lines that hold one of the words are tried."""
        last = None
        start = 0
        for word in self.words:
            at = text.rfind(word, start)
            while at >= 0:
                line_start = text.rfind("\n", 0, at) + 1
                if found := self._compiled.match(text, line_start):
                    last = found
                    start = found.end()
                    break
                at = text.rfind(word, start, line_start)
        return last
