"""Putting together the phrases that a trial keeps, and reading them in English."""

from collections.abc import Sequence
from typing import Any, cast

from codeagent_eval.core.i18n import in_english, mark
from codeagent_eval.core.phrases import Phrase, Words, phrase
from codeagent_eval.core.text import without_surrogates


def english(words: Words) -> str:
    """For whatever a model or a program reads, which must not depend on the interface's language."""
    with in_english():
        return str(words)


def joined(separator: Words, parts: Sequence[Words]) -> Phrase:
    values = {f"p{n}": each for n, each in enumerate(parts)}
    return phrase("{s}".join(f"{{{name}}}" for name in values), s=separator, **values)


def in_a_list(items: Sequence[Words]) -> Words:
    return items[0] if len(items) == 1 else joined(phrase(mark("{item}, {next}"), item="", next=""), items)


def storable(words: Words) -> Words:
    """Without halves of characters, which a program's output may hold."""

    def clean(value: Any) -> Any:
        if isinstance(value, Phrase):
            return Phrase(value.template, {name: clean(each) for name, each in value.values.items()}, value.plural)
        return without_surrogates(value) if isinstance(value, str) else value

    return cast(Words, clean(words))
