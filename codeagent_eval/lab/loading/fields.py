"""Finds the fields of one object in a user's file by any of their names, whatever the case and separators."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.loading.values import InvalidValue, items

T = TypeVar("T")
D = TypeVar("D")
Names = tuple[str, ...]
"""These are the names that a field may have. Where an object uses several, the first wins."""


@lru_cache(maxsize=1024)
def spelling(key: str) -> str:
    """Returns the key without case or separators, for comparing."""
    return re.sub(r"[\W_]+", "", label_key(key))


def find_key(keys: Iterable[str], names: Names) -> str | None:
    by_spelling = {spelling(key): key for key in reversed(list(keys))}
    return next((by_spelling[spelling(name)] for name in names if spelling(name) in by_spelling), None)


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_spelling = {spelling(name): name for name in known}
    close = get_close_matches(spelling(word[:200]), by_spelling, 1, cutoff)
    return by_spelling[close[0]] if close else None


def quoted(text: str) -> str:
    return tr("“{text}”", text=one_line(text, 60))


class Fields:
    """Reads the fields of one object, and names its place in each error.

    Each field is taken once, so those that are `left` at the end are unknown.
    """

    def __init__(self, value: object, place: str) -> None:
        if not isinstance(value, dict):
            raise fault(place, tr("this must be an object. Write its fields between { and }."))
        self.place = place
        self.left: dict[str, Any] = dict(value)
        self._keys: dict[str, str] = {spelling(key): key for key in reversed(value)}
        self._asked: list[Names] = []
        self._duplicates = {spelling(key): key for key in value if self._keys[spelling(key)] != key}

    def key(self, names: Names) -> str | None:
        """Returns the key of a field as the user wrote it, or `None` if it is absent or already taken."""
        for name in names:
            if (key := self._keys.get(spelling(name))) in self.left:
                return key
        return None

    def take(self, names: Names, read: Callable[[Any], T], default: D) -> T | D:
        """Removes a field and returns its value as `read` converts it. A null counts as no field."""
        self._asked.append(names)
        while (key := self.key(names)) is not None:
            if (value := self.pop(key)) is not None:
                return self.read(key, value, read)
        return default

    def pop(self, key: str) -> Any:
        """Removes a field and returns its value. An object may spell a field in two ways if the values agree."""
        value = self.left.pop(key)
        duplicate = self._duplicates.get(spelling(key))
        if duplicate is not None and self.left.pop(duplicate, value) != value:
            raise self.fault(tr("{key} and {twin} are one field. Keep one.", key=quoted(key), twin=quoted(duplicate)))
        return value

    def read(self, key: str, value: object, read: Callable[[Any], T]) -> T:
        try:
            return read(value)
        except InvalidValue as invalid:
            raise self.fault(
                tr_in("a field, and what is wrong with it", "{field} {fault}", field=quoted(key), fault=invalid)
            ) from None

    def drop(self, *names: str) -> None:
        for name in names:
            self.take((name,), bool, None)

    def each(self, value: object, title: str) -> Iterator[tuple[Any, str]]:
        """Returns the members of a list, each with its place.

        The `title` is marked, and has a `{place}` and an `{n}`.
        """
        return ((item, tr(title, place=self.place, n=n)) for n, item in enumerate(items(value), 1))

    def refuse_the_rest(self) -> None:
        self.refuse_typos(cutoff=0.6)
        if self.left:
            known = listed(dict.fromkeys(names[0] for names in self._asked))
            key = quoted(next(iter(self.left)))
            raise self.fault(tr("{key} is not known. Remove it, or use one of: {known}.", key=key, known=known))

    def refuse_typos(self, cutoff: float = 0.8) -> None:
        """Raises `InputError` for a remaining key that looks like a known one."""
        known = [name for names in self._asked for name in names]
        for key in self.left:
            if find_key([key], tuple(known)) is not None:
                raise self.fault(tr("{key} repeats another field by a different name. Keep one.", key=quoted(key)))
            if near := nearest(key, known, cutoff):
                raise self.fault(tr("{key} is not known. Did you mean {near}?", key=quoted(key), near=quoted(near)))

    def missing(self, names: Names) -> InputError:
        if near := nearest(names[0], self.left, 0.75):
            return self.fault(tr("{name} is missing. Is {near} misspelt?", name=quoted(names[0]), near=quoted(near)))
        return self.fault(tr("{name} is missing or empty. Fill it in.", name=quoted(names[0])))

    def fault(self, reason: str) -> InputError:
        return fault(self.place, reason)
