"""The fields of one object in a user's file, found by any of their names, whatever the case and separators."""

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
"""What a field may be called. Where an object uses several, the first wins."""


@lru_cache(maxsize=1024)
def spelling(key: str) -> str:
    return re.sub(r"[\W_]+", "", label_key(key))


def find_key(keys: Iterable[str], names: Names) -> str | None:
    spelt = {spelling(key): key for key in reversed(list(keys))}
    return next((spelt[spelling(name)] for name in names if spelling(name) in spelt), None)


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    spelt = {spelling(each): each for each in known}
    close = get_close_matches(spelling(word[:200]), spelt, 1, cutoff)
    return spelt[close[0]] if close else None


def quoted(text: str) -> str:
    return tr("“{text}”", text=one_line(text, 60))


class Fields:
    """Each is taken once, so that what is `left` at the end is what nobody knew."""

    def __init__(self, value: object, place: str) -> None:
        if not isinstance(value, dict):
            raise fault(place, tr("this must be an object. Write its fields between { and }."))
        self.place = place
        self.left: dict[str, Any] = dict(value)
        self._keys: dict[str, str] = {spelling(key): key for key in reversed(value)}
        self._asked: list[Names] = []
        self._twins = {spelling(key): key for key in value if self._keys[spelling(key)] != key}

    def key(self, names: Names) -> str | None:
        """As the user wrote it."""
        for name in names:
            if (key := self._keys.get(spelling(name))) in self.left:
                return key
        return None

    def take(self, names: Names, read: Callable[[Any], T], default: D) -> T | D:
        """A null is the same as no field."""
        self._asked.append(names)
        while (key := self.key(names)) is not None:
            if (value := self.pop(key)) is not None:
                return self.read(key, value, read)
        return default

    def pop(self, key: str) -> Any:
        """An object may spell one field in two ways, if both say the same."""
        value, twin = self.left.pop(key), self._twins.get(spelling(key))
        if twin is not None and self.left.pop(twin, value) != value:
            raise self.fault(tr("{key} and {twin} are one field. Keep one.", key=quoted(key), twin=quoted(twin)))
        return value

    def read(self, key: str, value: object, read: Callable[[Any], T]) -> T:
        try:
            return read(value)
        except InvalidValue as unfit:
            raise self.fault(
                tr_in("a field, and what is wrong with it", "{field} {fault}", field=quoted(key), fault=unfit)
            ) from None

    def drop(self, *names: str) -> None:
        for name in names:
            self.take((name,), bool, None)

    def each(self, value: object, title: str) -> Iterator[tuple[Any, str]]:
        """The members of a list, each with its place. The `title` is marked, and has a `{place}` and an `{n}`."""
        return ((each, tr(title, place=self.place, n=n)) for n, each in enumerate(items(value), 1))

    def refuse_the_rest(self) -> None:
        self.refuse_slips(cutoff=0.6)
        if self.left:
            known = listed(dict.fromkeys(names[0] for names in self._asked))
            key = quoted(next(iter(self.left)))
            raise self.fault(tr("{key} is not known. Remove it, or use one of: {known}.", key=key, known=known))

    def refuse_slips(self, cutoff: float = 0.8) -> None:
        """Keys that are left, but look like a known one."""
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
