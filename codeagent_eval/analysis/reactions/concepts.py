"""Finds concepts, such as "it fails" or "still", in text of several languages, with one pass over its words."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

# Chinese, Japanese and Korean are matched by character, since spaces do not mark where their words end.
_UNSPACED = (range(0x3040, 0x3100), range(0x3400, 0xA000), range(0xAC00, 0xD7B0))
_SHORT_VERB = lazy_pattern(r"'(?:re|ve|m|ll|d|s)\b")
_NEGATED_VERBS = ("do", "does", "did", "is", "was", "are", "has", "have", "should", "could")
_WITHOUT_APOSTROPHE = frozenset((*(f"{verb}nt" for verb in _NEGATED_VERBS), "cant", "wont", "cannot", "im"))
_OTHER_CONTRACTION = lazy_pattern(rf"n't\b|\b(?:can't|won't|{'|'.join(sorted(_WITHOUT_APOSTROPHE))})\b")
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
_NOT_ASCII = lazy_pattern(r"[^\0-\x7f]+")
_CHOICES = lazy_pattern(r"\{(.*?)\}")


class _Node(dict[str, "_Node"]):
    """Is one word of a tree of phrases. It maps each word that can follow to its node."""

    __slots__ = ("concept",)
    concept: str
    """This is the concept of the phrase that ends here, or ""."""


class _WordSpacing(dict[int, str]):
    """Is a table for `str.translate` that leaves words and commas, with spaces between the words."""

    def __init__(self, simplified: dict[str, str]) -> None:
        self._simplified = simplified
        self._for_utf8 = bytes(range(128)).decode().translate(self).encode() + bytes(range(128, 256))

    def apply(self, text: str) -> str:
        """Returns `text.translate(self)`. The ASCII characters are done as bytes, which is many times quicker."""
        spaced = text.encode(errors="replace").translate(self._for_utf8).decode()
        return spaced if spaced.isascii() else _NOT_ASCII.sub(lambda run: run[0].translate(self), spaced)

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character == "、" or any(code in script for script in _UNSPACED):
            self[code] = f" {self._simplified.get(character, character)} "
        else:
            self[code] = character if character.isalnum() or character in "_," else " "
        return self[code]


class Lexicon:
    """Holds the phrases of `resources/reactions/concepts.toml` as a tree of words."""

    def __init__(self, source: str) -> None:
        tables = tomllib.loads(source)
        self._spacing = _WordSpacing(dict(tables["characters"]["simplified"].split()))
        self._root = _Node()
        for concept, languages in tables["concepts"].items():
            for phrases in languages.values():
                for phrase in ",".join(expand_phrases(phrases)).translate(self._spacing).split(","):
                    self._add(phrase.split(), concept)

    def words(self, text: str) -> list[str]:
        """Returns the words and commas of a text, in lower case and with English contractions written out."""
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).replace("’", "'")
        text = text.lower().replace(",", " , ")
        if "'" in text:
            text = _SHORT_VERB.sub(_long_form, text)
        words = self._spacing.apply(text).split()
        if "n't" in text or not _WITHOUT_APOSTROPHE.isdisjoint(words):  # The pattern is slow, and seldom needed.
            words = self._spacing.apply(_OTHER_CONTRACTION.sub(_long_form, text)).split()
        return words

    def concepts(self, words: list[str]) -> list[str]:
        """Returns the concepts in order. Of phrases that overlap, the one that reaches further is also counted."""
        found = []
        reached = 0
        words = [*words, ""]  # No phrase goes on with the empty word, so none reads past the end.
        for start, first in enumerate(map(self._root.get, words)):
            if first is None:
                continue
            node: _Node | None = first
            end = start + 1
            concept = ""
            while node is not None:
                if node.concept and end > reached:
                    concept = node.concept
                    reached = end
                node = node.get(words[end])
                end += 1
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

    def _add(self, words: list[str], concept: str) -> None:
        node = self._root
        for word in words:
            if word not in node:
                node[word] = _Node()
                node[word].concept = ""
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
