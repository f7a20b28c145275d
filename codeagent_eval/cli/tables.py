"""Formats plain-text tables that stay aligned with Chinese text in them."""

import os
import sys
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from operator import getitem

from codeagent_eval.core.text.cleaning import one_line, shorten

INDENT = _GAP = "  "
_NARROWEST = 16


def table(rows: Sequence[Sequence[str]], align: str = "", indent: str = "") -> str:
    """Formats the rows. `align` has `>` for each right-aligned column. On a terminal, the last one is cut to fit."""
    columns = list(zip(*rows, strict=True))
    # Most columns repeat a few values, so each value is cleaned, measured and padded only once.
    cleaned = [{cell: one_line(cell) for cell in set(column)} for column in columns]
    widths = [max(map(width_of, texts.values())) for texts in cleaned]
    if widths and sys.stdout.isatty():
        import shutil  # It loads three compression libraries.

        room = shutil.get_terminal_size().columns - len(indent) - sum(widths[:-1]) - len(_GAP) * (len(widths) - 1)
        widths[-1] = min(widths[-1], max(_NARROWEST, room))
    fitted = [
        {cell: _fit(text, width, side) for cell, text in texts.items()}
        for texts, width, side in zip(cleaned, widths, align.ljust(len(widths)), strict=False)
    ]
    return "\n".join((indent + _GAP.join(map(getitem, fitted, row))).rstrip() for row in rows)


def sections(*parts: object) -> str:
    """Joins the parts with blank lines, and leaves out the empty ones."""
    return "\n\n".join(str(part) for part in parts if part)


def unique_prefixes(ids: Sequence[str], shortest: int = 8) -> dict[str, str]:
    """Maps each id to its shortest unique prefix. An id with an underscore stays whole."""
    ordered = sorted(ids)
    shared = [len(os.path.commonprefix(pair)) for pair in pairwise(["", *ordered, ""])]  # noqa: RUF071
    return {
        full_id: full_id if "_" in full_id else full_id[: max(before + 1, after + 1, shortest)]
        for full_id, (before, after) in zip(ordered, pairwise(shared), strict=True)
    }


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
