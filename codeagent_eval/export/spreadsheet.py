"""Writes tables as CSV, in which no text can become a formula."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

from codeagent_eval.core.text.cleaning import one_line

Value = str | int | float | None
_FORMULA_STARTS = frozenset("=+-@")
# This matches where a spreadsheet that expects semicolons would start a new cell.
_AFTER_SEMICOLON = re.compile(r'(?<=;)(?=[\s"]*[=+\-@＝＋－＠])')


def to_csv(headings: Sequence[str], rows: Iterable[Sequence[Value]]) -> str:
    """Returns CSV with a byte-order mark, which tells Excel that it is UTF-8. `None` becomes an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in [headings, *rows])
    return "\ufeff" + text.getvalue()


def _cell(value: Value) -> Value:
    if isinstance(value, float):
        return f"{value:.10f}".rstrip("0").rstrip(".")
    if not isinstance(value, str):
        return value
    line = _AFTER_SEMICOLON.sub("'", one_line(value))
    first = next((character for character in line if character != " " and unicodedata.category(character) != "Cf"), "")
    return f"'{line}" if unicodedata.normalize("NFKC", first) in _FORMULA_STARTS else line
