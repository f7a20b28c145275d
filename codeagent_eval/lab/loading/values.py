"""Turns what a user wrote in one field into a value of the right kind, or says what the field must hold."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.sources.jsonl import MAX_NESTING, check_nesting

T = TypeVar("T")
_LANGUAGES = dict.fromkeys(("python", "python3", "py"), Language.PYTHON) | dict.fromkeys(
    ("javascript", "js", "node", "nodejs", "node.js"), Language.JAVASCRIPT
)
ENTRY_POINT = re.compile(r"(?!\d)[\w$]+(?:\.(?!\d)[\w$]+)?")
_BOOLEANS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)


class InvalidValue(Exception):
    """Says what is wrong with a value, as the rest of a sentence that starts with the field's name."""


def text(value: object) -> str:
    """Returns the value as text. A list of lines is joined, since JSON has no better way to write code."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(data(value))
    if not isinstance(value, str):
        raise InvalidValue(tr("must be text. Put it in quotes."))
    if not value.isascii() and without_surrogates(value) != value:
        raise _lone_surrogate()
    return value


def as_written(value: object) -> str:
    """Returns text as it is, and anything else as JSON."""
    return text(value) if isinstance(value, str) else json.dumps(data(value), ensure_ascii=False)


def label(value: object) -> str:
    """Returns an id or a name. A number is the same as its text."""
    written = text(int(value) if isinstance(value, float) and value.is_integer() else value)
    if "\0" in written:
        raise InvalidValue(tr("holds a NUL character. Remove it."))
    return written.strip()


def entry_point(value: object) -> str:
    name = label(value).removesuffix("()")
    if name and not ENTRY_POINT.fullmatch(name):
        raise InvalidValue(
            tr("is “{name}”. Give only the name of a function, or Class.method.", name=one_line(name, 40))
        )
    return name


def number(value: object) -> float:
    try:
        if isinstance(value, str | int | float) and not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (ValueError, OverflowError):
        pass
    written = one_line(value, 40) if isinstance(value, str) else ""
    if written:
        raise InvalidValue(tr("is “{value}”, but must be a number. Write digits only, as in 30 or 0.5.", value=written))
    raise InvalidValue(tr("must be a number. Write digits only, as in 30 or 0.5."))


def whole_number(value: object) -> int:
    if not (found := number(value)).is_integer():
        raise InvalidValue(tr("must be a whole number. Round it."))
    return int(found)


def within(read: Callable[[object], float], least: float, most: float) -> Callable[[object], Any]:
    """Returns a reader that also checks the range of the number."""

    def checked(value: object) -> float:
        if not least <= (found := read(value)) <= most:
            raise InvalidValue(
                tr("is out of range. Give it a value from {least:,} to {most:,}.", least=least, most=most)
            )
        return found

    return checked


def truth(value: object) -> bool:
    if isinstance(value, str | int) and (word := label_key(str(value))) in _BOOLEANS:
        return _BOOLEANS[word]
    raise InvalidValue(tr("must be true or false. Write one of the two."))


def language(value: object) -> Language:
    name = label_key(text(value))
    if name in ("typescript", "ts"):
        raise InvalidValue(tr("is TypeScript, which the sandbox has no compiler for. Ask for JavaScript."))
    if name not in _LANGUAGES:
        raise InvalidValue(tr("is “{name}”, which cannot be run. Write python or javascript.", name=one_line(name, 40)))
    return _LANGUAGES[name]


def data(value: T) -> T:
    """Returns the value unchanged, after checking that the library can store it."""
    try:
        check_nesting(value if isinstance(value, dict | list) else [])
    except ValueError:
        raise too_deep() from None
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        raise _lone_surrogate() from None
    except ValueError:
        raise InvalidValue(
            tr("holds NaN or a number too large for JSON. Write null, or check it in test code.")
        ) from None
    return value


def mapping(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidValue(tr("must be an object. Write its fields between { and }."))
    return value


def items(value: object) -> list[Any]:
    """Returns a list as it is, and anything else as a list of one."""
    return value if isinstance(value, list) else [value]


def too_deep() -> InvalidValue:
    return InvalidValue(tr("is nested over {n} levels deep. Flatten it.", n=MAX_NESTING))


def _lone_surrogate() -> InvalidValue:
    return InvalidValue(
        tr("holds half of a character (an escape from \\ud800 to \\udfff). Remove it, or add its other half.")
    )
