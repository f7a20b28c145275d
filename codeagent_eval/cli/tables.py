"""Formats plain-text tables that stay aligned with Chinese text in them."""

import os
import sys
import textwrap
import unicodedata
from collections.abc import Sequence

from codeagent_eval.core.text.cleaning import one_line, shorten

INDENT = _GAP = "  "
_NARROWEST = 16


def table(rows: Sequence[Sequence[str]], align: str = "", indent: str = "") -> str:
    """Formats the rows. `align` has `>` for each right-aligned column. On a terminal, the last one is cut to fit."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    if widths and sys.stdout.isatty():
        import shutil  # It loads three compression libraries.

        room = shutil.get_terminal_size().columns - len(indent) - sum(widths[:-1]) - len(_GAP) * (len(widths) - 1)
        widths[-1] = min(widths[-1], max(_NARROWEST, room))
    sides = align.ljust(len(widths))
    lines = (indent + _GAP.join(map(_fit, row, widths, sides)) for row in cells)
    return "\n".join(line.rstrip() for line in lines)


def sections(*parts: object) -> str:
    """Joins the parts with blank lines, and leaves out the empty ones."""
    return "\n\n".join(str(part) for part in parts if part)


def unique_prefixes(ids: Sequence[str], shortest: int = 8) -> dict[str, str]:
    """Maps each id to its shortest unique prefix. An id with an underscore stays whole."""
    ordered = sorted(ids)
    neighbours = zip(["", *ordered], ordered, [*ordered[1:], ""], strict=False)
    prefixes = {}
    for before, full_id, after in neighbours:
        shared = max(len(os.path.commonprefix([full_id, other])) for other in (before, after))  # noqa: RUF071
        prefixes[full_id] = full_id if "_" in full_id else full_id[: max(shared + 1, shortest)]
    return prefixes


def width_of(text: str) -> int:
    """Returns the number of terminal columns that the text takes."""
    if text.isascii():
        return len(text)
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _fit(text: str, width: int, side: str) -> str:
    while width_of(text) > width:
        text = shorten(text, min(len(text) - 1, width))
    return padded(text, width, side)


def padded(text: str, width: int, side: str = "<") -> str:
    padding = " " * (width - width_of(text))
    return padding + text if side == ">" else text + padding


def block(title: str, text: str) -> str:
    """Returns the text indented under its title, or an empty string if there is no text."""
    return f"{title}\n{textwrap.indent(text.rstrip(), INDENT)}" if text.strip() else ""


def listing(title: str, lines: list[str]) -> str:
    return "\n".join([one_line(title), *(f"{INDENT}- {one_line(line)}" for line in lines)])
