"""What a table shows of each of its items, on screen and in a spreadsheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from codeagent_eval.core.text.formatting import number
from codeagent_eval.export.spreadsheet import Value, to_csv

T = TypeVar("T")
SHARED = 0
"""As a width: it shares the room that is left."""


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    value: Callable[[T], Value]
    """What is sorted by, and exported."""
    width: int | None = None
    """The least. With `None`, it is only exported."""
    text: Callable[[T], str] | None = None
    unit: str = ""
    is_figure: bool = False
    has_bar: bool = False
    is_extra: bool = False
    """Left out of a narrow table."""
    mark: Callable[[T], tuple[str, str]] | None = None
    """An icon, which may be empty, and a tone."""
    hint: str = ""
    """What its title means."""
    tip: Callable[[T], str] | None = None
    follow: Callable[[T], object] | None = None
    """Where its cells lead, if not where their rows do. Shift+Enter leads there too."""

    def shown(self, item: T) -> str:
        return self.text(item) if self.text else str(self.value(item) or "")


def figure(
    title: str, value: Callable[[T], Any], width: int, show: Callable[[Any], str] = number, **rest: Any
) -> Column[T]:
    rest.setdefault("text", lambda item: show(value(item)))
    return Column(title, value, width, is_figure=True, **rest)


def as_csv(columns: Sequence[Column[T]], items: Sequence[T]) -> str:
    headings = [f"{each.title} ({each.unit})" if each.unit else each.title for each in columns]
    return to_csv(headings, ([each.value(item) for each in columns] for item in items))
