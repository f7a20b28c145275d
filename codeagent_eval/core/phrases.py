"""Our own words in a form that can be stored, and so be shown later in whichever language is then in use."""

from collections.abc import Callable, Iterable
from functools import reduce

from msgspec import Struct

from codeagent_eval.core.i18n import mark, tr, trn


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


def listing(*items: Words) -> Words:
    """Likewise, as the items of a list."""
    return reduce(lambda first, second: phrase(mark("{item}, {next}"), item=first, next=second), items)


def wordings(parts: Iterable[Words]) -> list[Wording]:
    found = {str(each): each for each in parts if isinstance(each, Phrase)}
    return [Wording(*each) for each in found.items()]


def afresh(stored: Iterable[Wording]) -> dict[str, Wording]:
    """By the text that was stored, its wording in the present language."""
    return {each.text: Wording(str(each.phrase), each.phrase) for each in stored}


def _storable(value: object) -> Phrase | str | int | float:
    if isinstance(value, BaseException):
        return words_of(value)
    return value if isinstance(value, Phrase | int | float) else str(value)
