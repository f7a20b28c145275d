"""Compares names that people type, in which case, spacing and Unicode form mean nothing."""

import unicodedata
from collections.abc import Iterable

_ZERO_WIDTH = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))


def label_key(label: str) -> str:
    """Returns text that is the same for every spelling of the label. It is for comparing, and is never shown."""
    if not label.isascii():
        # Folding the case can undo the normal form, so that is taken again.
        label = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", label.translate(_ZERO_WIDTH)).casefold())
    return " ".join(label.lower().split())


class Spellings:
    """Gives each label the spelling in which it was first seen, so that its variants fall into one group."""

    def __init__(self, preferred: Iterable[str] = ()) -> None:
        self._first: dict[str, str] = {}
        for label in preferred:
            self.usual(label)

    def usual(self, label: str) -> str:
        return self._first.setdefault(label_key(label), label)
