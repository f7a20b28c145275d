"""Plain-text tables that stay aligned with Chinese text in them."""

import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Sequence

from codeagent_eval.core.text.cleaning import one_line

INDENT = _GAP = "  "
_NARROWEST = 16


def table(rows: Sequence[Sequence[str]], align: str = "", indent: str = "") -> str:
    """`align` has `>` for each right-aligned column. On a terminal, the last column is cut to fit."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    if widths and sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - len(indent) - sum(widths[:-1]) - len(_GAP) * (len(widths) - 1)
        widths[-1] = min(widths[-1], max(_NARROWEST, room))
    sides = align.ljust(len(widths))
    return "\n".join(
        (indent + _GAP.join(_fit(*each) for each in zip(row, widths, sides, strict=True))).rstrip() for row in cells
    )


def sections(*parts: object) -> str:
    """Leaves out the sections that are empty."""
    return "\n\n".join(str(part) for part in parts if part)


def unique_prefixes(ids: Sequence[str], shortest: int = 8) -> dict[str, str]:
    """Each id cut as short as it can be while it still names one thing."""
    ordered = sorted(ids)
    neighbours = zip(["", *ordered], ordered, [*ordered[1:], ""], strict=False)
    prefixes = {}
    for before, each, after in neighbours:
        shared = max(len(os.path.commonprefix([each, other])) for other in (before, after))  # noqa: RUF071
        prefixes[each] = each[: max(shared + 1, shortest if "_" not in each else len(each))]
    return prefixes


def width_of(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _fit(text: str, width: int, side: str) -> str:
    while width_of(text) > width:
        text = text[: min(len(text) - 2, width - 1)] + "…"
    return padded(text, width, side)


def padded(text: str, width: int, side: str = "<") -> str:
    padding = " " * (width - width_of(text))
    return padding + text if side == ">" else text + padding


def block(title: str, text: str) -> str:
    """Nothing, if there is no text."""
    return f"{title}\n{textwrap.indent(text.rstrip(), INDENT)}" if text.strip() else ""


def listing(title: str, lines: list[str]) -> str:
    return "\n".join([one_line(title), *(f"{INDENT}- {one_line(line)}" for line in lines)])
