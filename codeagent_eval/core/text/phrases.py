"""Keeps our own messages in a form that can be stored, and shown later in whichever language is then in use."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from string import Formatter

from msgspec import Struct

from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import in_english, language, mark, tr, trn


class Phrase(Struct, frozen=True, omit_defaults=True):
    """Holds a message and its values, which are translated only when `str` is called. Make one with `phrase`."""

    template: str
    values: "dict[str, Phrase | str | int | float]" = {}
    plural: str | None = None
    """If it is set, the value `n` chooses between the singular and this form."""

    def __str__(self) -> str:
        if self.plural is None:
            return tr(self.template, **self.values)
        others = {name: value for name, value in self.values.items() if name != "n"}
        return trn(self.template, self.plural, int(str(self.values["n"])), **others)

    @property
    def is_translated(self) -> bool:
        """Tells whether the current catalogue has each of its templates that holds a word."""
        has_word = any(character.isalpha() for text, *_ in Formatter().parse(self.template) for character in text)
        inner = (value.is_translated for value in self.values.values() if isinstance(value, Phrase))
        return (not has_word or tr(self.template) != self.template) and all(inner)

    def changed(self, change: Callable[[str], str]) -> "Phrase":
        """Returns a copy with `change` applied to each text among its values, however deeply nested."""
        values = dict(self.values)
        for name, value in self.values.items():
            if isinstance(value, Phrase):
                values[name] = value.changed(change)
            elif isinstance(value, str):
                values[name] = change(value)
        return Phrase(self.template, values, self.plural)


Words = Phrase | str
"""This is text to show. A phrase is translated, and a plain string is shown as it is."""


class Wording(Struct, frozen=True):
    """Records which phrase a stored text came from. It is kept beside a field that scripts read as plain text."""

    text: str
    phrase: Phrase


def phrase(template: str | tuple[str, str], /, **values: object) -> Phrase:
    """Makes a phrase. `template` comes from `mark`, or from `mark_plural` if there is a count `n`."""
    singular, plural = (template, None) if isinstance(template, str) else template
    return Phrase(singular, {name: _storable(value) for name, value in values.items()}, plural)


def words_of(error: BaseException) -> Words:
    """Returns the error's message, as the phrase that it was raised with if there was one."""
    return error.args[0] if error.args and isinstance(error.args[0], Phrase) else str(error)


def sentences(*parts: Words) -> Words:
    """Joins one or more sentences."""
    return reduce(lambda first, second: phrase(mark("{sentence} {next}"), sentence=first, next=second), parts)


def english(words: Words) -> str:
    """Returns the words in English, for a model or a program, which must not depend on the interface's language."""
    with in_english():
        return str(words)


def joined(separator: Words, parts: Sequence[Words]) -> Phrase:
    values = {f"p{n}": part for n, part in enumerate(parts)}
    return phrase("{s}".join(f"{{{name}}}" for name in values), s=separator, **values)


def in_a_list(items: Sequence[Words]) -> Words:
    """Joins the items with the language's list separator, as a phrase that can be stored."""
    return items[0] if len(items) == 1 else joined(phrase(mark("{item}, {next}"), item="", next=""), items)


def wordings(parts: Iterable[Words]) -> list[Wording]:
    found = {str(part): part for part in parts if isinstance(part, Phrase)}
    return [Wording(*pair) for pair in found.items()]


def retranslated(stored: Iterable[Wording]) -> dict[str, Wording]:
    """Maps each stored text to its wording in the current language."""
    return {wording.text: Wording(_text_now(wording), wording.phrase) for wording in stored}


def _text_now(stored: Wording) -> str:
    """Returns the text in the current language, or as it was stored if this release no longer knows its phrase."""
    try:
        fresh = str(stored.phrase)
        would_lose_words = language() != "English" and not stored.phrase.is_translated
        return stored.text if would_lose_words and stored.text != english(stored.phrase) else fresh
    except (LookupError, ValueError):
        return stored.text


def _storable(value: object) -> Phrase | str | int | float:
    if isinstance(value, BaseException):
        value = words_of(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)  # msgspec refuses numpy's subclass
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    return value if isinstance(value, Phrase) else without_surrogates(str(value))
