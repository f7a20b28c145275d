"""The rows of a CSV file, whatever its delimiter and whatever stands above its header."""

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
_DECLARED = re.compile(r'"?sep=([^\w\s"]|\t)"?[,;\t]*\n', re.IGNORECASE)
_HEAD_ROWS, _HEAD_CHARACTERS = 100, 2**16
_SHIELD = "\0"  # which no text from `read_text` holds

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole program; the size of the file is what is limited


class CsvRow(NamedTuple):
    line: int
    """Where it starts."""
    header: list[str]
    cells: list[str]


class _Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str
    is_spaced: bool
    """Whether a space follows each delimiter. Otherwise the spaces that start a cell are its indentation."""


def read_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Iterator[CsvRow] | None:
    """The rows that are not blank, or `None` where there is no header. Bad quoting raises `InputError`."""
    declared = _DECLARED.match(text)
    delimiters, top = (declared[1], text[declared.end() :]) if declared else (_DELIMITERS, text)
    found = [each for delimiter in delimiters for each in _headers(text, delimiter) if is_header(each.names)]
    # One word is a header only on the first line, and even there it may be a title.
    header = min(found, key=lambda each: (_width(each) == 1, each.line, -_width(each)), default=None)
    if header is None or (
        _width(header) == 1 and top.lstrip().partition("\n")[0].strip('" ' + delimiters) != header.names[0]
    ):
        return None
    return _rows(path, text, header)


def _width(header: _Header) -> int:
    return sum(map(bool, header.names))


def _names(cells: list[str]) -> list[str]:
    """Without the empty cells at the end, which a spreadsheet adds for each column that was ever touched."""
    names = [cell.strip().lstrip("\ufeff").strip('"') for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _headers(text: str, delimiter: str) -> Iterator[_Header]:
    reader = csv.reader(io.StringIO(text[:_HEAD_CHARACTERS]), delimiter=delimiter)
    with suppress(csv.Error):
        for cells in islice(reader, _HEAD_ROWS):
            is_spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:] if cell)
            yield _Header(reader.line_num, _names(cells), delimiter, is_spaced)


def _rows(path: Path, text: str, header: _Header) -> Iterator[CsvRow]:
    if header.is_spaced:  # the reader would skip a cell's indentation along with that one space
        text = re.sub(rf'(?<={re.escape(header.delimiter)} )(?= +[^ "])', _SHIELD, text)
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=True)
    names, line = header.names, header.line + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                if set(_names(cells)) == set(names):  # files that were joined end to end
                    names = _names(cells)
                else:
                    yield CsvRow(line, names, [cell.replace(_SHIELD, "") for cell in cells])
            line = header.line + reader.line_num + 1
    except csv.Error:
        reason = tr("a quoted cell does not end where it should. Close it, and double each quote inside it.")
        raise fault(at_line(path, line), reason) from None
