"""Runs a regular expression only on a text that holds one of the words without which it cannot match."""

from codeagent_eval.core.text.cleaning import lines_containing
from codeagent_eval.core.text.lazy_pattern import lazy_pattern


class HintedPattern:
    """Holds a pattern with its hints. Every match must contain a hint, and a test checks that of each instance.

    `re` tries a pattern that has several beginnings at every character, which is some thirty times slower than `in`.
    """

    def __init__(self, source: str, *, hints: tuple[str, ...]) -> None:
        self.source = source
        self.hints = hints
        self._pattern = lazy_pattern(source)

    def is_in(self, text: str) -> bool:
        """Tells whether one line of the text holds a match."""
        return self._has_hint(text) and self.first_line_in(text) is not None

    def first_line_in(self, text: str) -> str | None:
        """Returns the first line that holds a match."""
        for start, end in lines_containing(text, [hint for hint in self.hints if hint in text]):
            if self._pattern.search(text, start, end):
                return text[start:end]
        return None

    def findall(self, text: str) -> list[str]:
        return self._pattern.findall(text) if self._has_hint(text) else []

    def _has_hint(self, text: str) -> bool:
        for hint in self.hints:  # noqa: SIM110 - `any` with a generator takes twice as long on a short text.
            if hint in text:
                return True
        return False
