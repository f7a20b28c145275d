"""Defines an object in a case's file that knows its own path, such as `graders[0].checks[2].params`."""

from collections.abc import Callable, Iterator
from typing import Any

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import Fields, Names, quoted


class Node(Fields):
    def __init__(self, value: object, source: str, trail: str = "") -> None:
        super().__init__(value, ", ".join(filter(None, [source, trail])))
        self.source = source
        self.trail = trail

    def need(self, names: Names, read: Callable[[Any], Any] = values.text, *, may_be_empty: bool = False) -> Any:
        value = self.take(names, read, None)
        if value is None or (value in ("", []) and not may_be_empty):
            raise self.missing(names)
        return value

    def child(self, name: str) -> "Node | None":
        value = self.take((name,), values.mapping, None)
        return None if value is None else Node(value, self.source, self.below(name))

    def children(self, names: Names, most: int) -> Iterator["Node"]:
        """Returns the objects in a list field. A single object counts as a list of one."""
        key = self.key(names) or ""
        members = self.take(names, _objects, list[Any]())
        if len(members) > most:
            raise self.fault(tr("{key} has over {n:,} entries. Split the case.", key=quoted(key), n=most))
        return (Node(member, self.source, f"{self.below(key)}[{n}]") for n, member in enumerate(members))

    def below(self, name: str) -> str:
        return f"{self.trail}.{name}" if self.trail else name


def _objects(value: object) -> list[Any]:
    if not isinstance(value, list | dict):
        raise values.InvalidValue(tr("must be a list. Write its entries between [ and ]."))
    return values.items(value)
