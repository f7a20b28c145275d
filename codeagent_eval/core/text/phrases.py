"""Our own words in a form that can be stored, and so be shown later in whichever language is then in use."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from string import Formatter

from msgspec import Struct

from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import in_english, language, mark, tr, trn


class Phrase(Struct, frozen=True, omit_defaults=True):
    """A call to `tr` or `trn` that is put off until `str` is called."""

    template: str
    values: "dict[str, Phrase | str | int | float]" = {}
    plural: str | None = None
    """With it, the value `n` chooses the form."""

    def __str__(self) -> str:
        if self.plural is None:
            return tr(self.template, **self.values)
        others = {name: value for name, value in self.values.items() if name != "n"}
        return trn(self.template, self.plural, int(str(self.values["n"])), **others)

    @property
    def is_translated(self) -> bool:
        """Whether the present catalogue has each of its templates that holds a word."""
        has_word = any(each.isalpha() for text, *_ in Formatter().parse(self.template) for each in text)
        inner = (each.is_translated for each in self.values.values() if isinstance(each, Phrase))
        return (not has_word or tr(self.template) != self.template) and all(inner)

    def changed(self, change: Callable[[str], str]) -> "Phrase":
        """With each text that it quotes changed, however deep."""
        values = {
            name: value.changed(change)
            if isinstance(value, Phrase)
            else change(value)
            if isinstance(value, str)
            else value
            for name, value in self.values.items()
        }
        return Phrase(self.template, values, self.plural)


Words = Phrase | str
"""A plain string is in no language of ours, or is someone else's."""


class Wording(Struct, frozen=True):
    """Kept beside a field that scripts read as plain text, to say which phrase that text came from."""

    text: str
    phrase: Phrase


def phrase(template: str | tuple[str, str], /, **values: object) -> Phrase:
    """`template` comes from `mark`, or from `mark_plural` if there is a count `n`."""
    singular, plural = (template, None) if isinstance(template, str) else template
    return Phrase(singular, {name: _storable(value) for name, value in values.items()}, plural)


def words_of(error: BaseException) -> Words:
    """Its message, as the phrase that it was raised with if there was one."""
    return error.args[0] if error.args and isinstance(error.args[0], Phrase) else str(error)


def sentences(*parts: Words) -> Words:
    """One after another. There must be one at least."""
    return reduce(lambda first, second: phrase(mark("{sentence} {next}"), sentence=first, next=second), parts)


def english(words: Words) -> str:
    """For whatever a model or a program reads, which must not depend on the interface's language."""
    with in_english():
        return str(words)


def joined(separator: Words, parts: Sequence[Words]) -> Phrase:
    values = {f"p{n}": each for n, each in enumerate(parts)}
    return phrase("{s}".join(f"{{{name}}}" for name in values), s=separator, **values)


def in_a_list(items: Sequence[Words]) -> Words:
    return items[0] if len(items) == 1 else joined(phrase(mark("{item}, {next}"), item="", next=""), items)


def wordings(parts: Iterable[Words]) -> list[Wording]:
    found = {str(each): each for each in parts if isinstance(each, Phrase)}
    return [Wording(*each) for each in found.items()]


def afresh(stored: Iterable[Wording]) -> dict[str, Wording]:
    """By the text that was stored, its wording in the present language."""
    return {each.text: Wording(_text_now(each), each.phrase) for each in stored}


def _text_now(stored: Wording) -> str:
    """The stored text stands where a later release no longer knows its phrase."""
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
