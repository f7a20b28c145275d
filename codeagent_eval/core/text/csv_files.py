"""Reads the rows of a CSV file, whatever its delimiter and whatever stands above its header.

`csv.Sniffer` fails on a title above the header and on a single column. So `csv.reader` tries each usual delimiter,
and the one that gives a header which the caller recognises is used.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import at_line, fault

_DELIMITERS = ",;\t|"
_EXCEL_SEP_LINE = re.compile(r'"?sep=([^\w\s"]|\t)"?[,;\t]*\n', re.IGNORECASE)
_HEAD_ROWS = 100
_HEAD_CHARACTERS = 2**16
_INDENT_MARKER = "\0"  # No text from `read_text` holds it.

csv.field_size_limit(2**31 - 1)  # A cell may hold a whole program. The size of the file is limited instead.


class CsvRow(NamedTuple):
    """Holds a row's cells, the header that applies to it, and the number of the line on which it starts."""

    line: int
    header: list[str]
    cells: list[str]


class _Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str
    is_spaced: bool
    """It says whether a space follows each delimiter. Otherwise the spaces that start a cell are its indentation."""

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))


def read_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Iterator[CsvRow] | None:
    """Returns the rows that are not blank, or `None` if there is no header. Bad quoting raises `InputError`."""
    sep_line = _EXCEL_SEP_LINE.match(text)
    delimiters = sep_line[1] if sep_line else _DELIMITERS
    headers = [row for delimiter in delimiters for row in _first_rows(text, delimiter) if is_header(row.names)]
    if not headers:
        return None
    # One word is a header only on the first line, and even there it may be a title.
    header = min(headers, key=lambda row: (row.width == 1, row.line, -row.width))
    if header.width == 1:
        first_line = text[sep_line.end() if sep_line else 0 :].lstrip().partition("\n")[0]
        if first_line.strip('" ' + delimiters) != header.names[0]:
            return None
    return _rows(path, text, header)


def _names(cells: list[str]) -> list[str]:
    """Returns the cells as column names, without the empty ones that a spreadsheet adds at the end."""
    names = [cell.strip().lstrip("\ufeff").strip('"') for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _first_rows(text: str, delimiter: str) -> Iterator[_Header]:
    """Yields each of the first rows as a possible header."""
    reader = csv.reader(io.StringIO(text[:_HEAD_CHARACTERS]), delimiter=delimiter)
    with suppress(csv.Error):
        for cells in islice(reader, _HEAD_ROWS):
            is_spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:] if cell)
            yield _Header(reader.line_num, _names(cells), delimiter, is_spaced)


def _rows(path: Path, text: str, header: _Header) -> Iterator[CsvRow]:
    if header.is_spaced:  # The reader would skip a cell's indentation along with that one space.
        text = re.sub(rf'(?<={re.escape(header.delimiter)} )(?= +[^ "])', _INDENT_MARKER, text)
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=True)
    names = header.names
    line = header.line + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                if set(_names(cells)) == set(names):  # Files that were joined end to end repeat their header.
                    names = _names(cells)
                else:
                    yield CsvRow(line, names, [cell.replace(_INDENT_MARKER, "") for cell in cells])
            line = header.line + reader.line_num + 1
    except csv.Error:
        reason = tr("a quoted cell does not end where it should. Close it, and double each quote inside it.")
        raise fault(at_line(path, line), reason) from None
