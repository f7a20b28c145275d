"""Describes the columns of a table, both on screen and in a spreadsheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from codeagent_eval.core.text.formatting import number
from codeagent_eval.export.spreadsheet import Value, to_csv

T = TypeVar("T")
SHARED = 0
"""A column of this width shares the room that is left."""


@dataclass(frozen=True)
class Column(Generic[T]):
    """Describes one column of an `ItemGrid` or of a CSV export."""

    title: str
    value: Callable[[T], Value]
    """It returns the value to sort by and to export."""
    width: int | None = None
    """This is the minimum width. With `None`, the column is only exported."""
    text: Callable[[T], str] | None = None
    unit: str = ""
    is_figure: bool = False
    has_bar: bool = False
    is_extra: bool = False
    """An extra column is left out of a narrow table."""
    mark: Callable[[T], tuple[str, str]] | None = None
    """It returns an icon, which may be empty, and a tone."""
    hint: str = ""
    """This tooltip explains the title."""
    tip: Callable[[T], str] | None = None
    follow: Callable[[T], object] | None = None
    """It is called for a click on the cell, or for Shift+Enter, in place of the row's own action."""

    def shown(self, item: T) -> str:
        """Returns the text of the item's cell."""
        return self.text(item) if self.text else str(self.value(item) or "")


def figure(
    title: str, value: Callable[[T], Any], width: int, show: Callable[[Any], str] = number, **rest: Any
) -> Column[T]:
    """Returns a right-aligned column of numbers, which `show` formats."""
    rest.setdefault("text", lambda item: show(value(item)))
    return Column(title, value, width, is_figure=True, **rest)


def as_csv(columns: Sequence[Column[T]], items: Sequence[T]) -> str:
    headings = [f"{column.title} ({column.unit})" if column.unit else column.title for column in columns]
    return to_csv(headings, ([column.value(item) for column in columns] for item in items))
