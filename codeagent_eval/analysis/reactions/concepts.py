"""Finds concepts, such as "it fails" or "still", in text of several languages, with one pass over its words."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product

from codeagent_eval.analysis.lazy_pattern import lazy_pattern
from codeagent_eval.core.base.paths import resource

# Chinese, Japanese and Korean are matched by character, since spaces do not mark where their words end.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = lazy_pattern(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|[,、]")
_CONTRACTION = lazy_pattern(
    r"n't\b|'(?:re|ve|m|ll|d|s)\b"
    r"|\b(?:(?:do|does|did|is|was|are|has|have|should|could)nt|can'?t|won'?t|cannot|im)\b"
)
_LONG_FORMS = {
    "n't": " not",
    "'re": " are",
    "'ve": " have",
    "'m": " am",
    "'ll": " will",
    "'d": " would",
    "'s": " is",
    "im": "i am",
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("won't", "wont"), "will not"),
}
_CHOICES = lazy_pattern(r"\{(.*?)\}")


class _Node(dict[str, "_Node"]):
    """Is one word of a tree of phrases. It maps each word that can follow to its node."""

    concept = ""
    """This is the concept of the phrase that ends here, if one does."""


class Lexicon:
    """Holds the phrases of `resources/reactions/concepts.toml` as a tree of words."""

    def __init__(self, source: str) -> None:
        tables = tomllib.loads(source)
        self._simplified = {ord(pair[0]): pair[1] for pair in tables["characters"]["simplified"].split()}
        self._root = _Node()
        for concept, languages in tables["concepts"].items():
            for phrases in languages.values():
                for phrase in expand_phrases(phrases.translate(self._simplified)):
                    self._add(phrase, concept)

    def words(self, text: str) -> list[str]:
        """Returns the words and commas of a text, in lower case and with English contractions written out."""
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).replace("’", "'").translate(self._simplified)
        return _WORD.findall(_CONTRACTION.sub(_long_form, text.lower()))

    def concepts(self, words: list[str]) -> list[str]:
        """Returns the concepts in order. Of phrases that overlap, the one that reaches further is also counted."""
        found = []
        reached = 0
        for start, word in enumerate(words):
            node = self._root.get(word)
            end = start
            concept = ""
            while node is not None:
                end += 1
                if node.concept and end > reached:
                    concept = node.concept
                    reached = end
                node = node.get(words[end]) if end < len(words) else None
            if concept:
                found.append(concept)
        return found

    def opening_concept(self, words: list[str]) -> str:
        """Returns the concept of the longest phrase that the words begin with, or ""."""
        node = self._root
        concept = ""
        for word in words:
            if word not in node:
                break
            node = node[word]
            concept = node.concept or concept
        return concept

    def _add(self, phrase: str, concept: str) -> None:
        node = self._root
        for word in _WORD.findall(phrase):
            if word not in node:
                node[word] = _Node()
            node = node[word]
        node.concept = concept


@cache
def lexicon() -> Lexicon:
    return Lexicon(resource("reactions/concepts.toml").read_text(encoding="utf-8"))


def expand_phrases(phrases: str) -> Iterator[str]:
    """Yields each phrase of a list, once for every choice in its braces."""
    for phrase in phrases.split(","):
        parts = [part.split("|") for part in _CHOICES.split(phrase)]
        yield from map("".join, product(*parts))


def _long_form(contraction: re.Match[str]) -> str:
    short = contraction[0]
    return _LONG_FORMS.get(short) or short.removesuffix("nt") + " not"
