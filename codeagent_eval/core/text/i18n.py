"""Translates the strings that users see, with the gettext catalogues in `resources/translations`."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.languages import ENGLISH, NAMES, resolve

# The language is process-wide state, so that every layer can word its errors without being given a catalogue.
_catalogue = _UNTRANSLATED = gettext.NullTranslations()
_code = ENGLISH
_is_english = ContextVar("is_english", default=False)


def use_language(choice: str) -> None:
    """Switches to `choice`, which is one of `languages.CHOICES`. Text that is already translated stays as it is."""
    global _catalogue, _code
    _code = resolve(choice)
    _catalogue = _load(_code)


def _load(code: str) -> gettext.NullTranslations:
    if code == ENGLISH:
        return _UNTRANSLATED
    with resource("translations", f"{code}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


@contextmanager
def in_english() -> Iterator[None]:
    """Turns translation off on this thread, for text that a model or another program reads."""
    token = _is_english.set(True)
    try:
        yield
    finally:
        _is_english.reset(token)


def _current() -> gettext.NullTranslations:
    return _UNTRANSLATED if _is_english.get() else _catalogue


def language_code() -> str:
    return _code


def language() -> str:
    """Returns the English name of the interface's language, for a model to answer in."""
    return tr_in("the language of this catalogue, named in English", "English")


def tr(message: str, /, **values: object) -> str:
    """Translates `message` and fills in its `{placeholders}`."""
    text = _current().gettext(message) if message else ""  # gettext keeps its own header under ""
    return text.format(**values) if values else text


def tr_in(context: str, message: str, /, **values: object) -> str:
    """Works like `tr`, for English that has another meaning elsewhere.

    `context` tells the translator which is meant.
    """
    text = _current().pgettext(context, message)
    return text.format(**values) if values else text


def trn(singular: str, plural: str, n: int, /, **values: object) -> str:
    """Works like `tr`, and chooses the form that suits the count `{n}`."""
    return _current().ngettext(singular, plural, n).format(n=f"{n:,}", **values)


def translations(message: str) -> dict[str, str]:
    """Returns a marked message in each language but English, by language code."""
    return {code: _load(code).gettext(message) for code in NAMES if code != ENGLISH}


def mark(message: str) -> str:
    """Flags a constant for translation. Pass it to `tr` when it is shown."""
    return message


def mark_plural(singular: str, plural: str) -> tuple[str, str]:
    """Works like `mark`, for a message that is later passed to `trn`."""
    return singular, plural
