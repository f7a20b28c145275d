"""Opens a file as JSON values or as the rows of a table, going by what it holds."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.csv_files import CsvRow, read_table
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import at_line, fault, read_text
from codeagent_eval.lab.loading.fields import quoted
from codeagent_eval.lab.loading.values import InvalidValue, too_deep

LARGEST_FILE_MB = 64
MAX_LINES = MAX_BRACKETS = 2_000_000
"""Each line or bracket takes far more time and memory than its one byte, so a limit on size is not enough."""
MAX_COLUMNS = 200
T = TypeVar("T")
# A table's title may start with a bracket. JSON under a comment or a fence is still JSON, and is refused as that.
_JSON_START = re.compile(r'\s*+(?:(?://|/\*|#|```).*+\s*+|(?!)){0,100}+(?:\{|\[\s*+(?:[\[\]{"/]|\d++\s*+,|\Z))')
_GAP = re.compile(r"[\s\ufeff]*")


class FileRecord(NamedTuple):
    """Holds one JSON value or table row, and its place in the file for error messages."""

    value: Any
    place: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidValue(tr("has the key {key} twice in one object. Keep one.", key=quoted(key)))
    return made


DECODER = json.JSONDecoder(object_pairs_hook=_object)


def text_of(path: Path, largest_mb: int = LARGEST_FILE_MB) -> str:
    text = read_text(path, largest_mb)
    if not text or text.isspace():
        raise InputError(tr("{path} is empty. Check that it was saved.", path=path))
    if text.count("\n") > MAX_LINES:
        raise InputError(tr("{path} holds over {n:,} lines. Split it.", path=path, n=MAX_LINES))
    if text.count("[") + text.count("{") > MAX_BRACKETS:
        raise InputError(tr("{path} holds over {n:,} opening brackets. Split it.", path=path, n=MAX_BRACKETS))
    return text


def is_json(text: str) -> bool:
    return bool(_JSON_START.match(text))


def json_records(path: Path, text: str, title: str) -> tuple[Any, Iterator[FileRecord]]:
    """Returns the file's value if it has only one, and its records: the lines, or the members of a list."""
    values = _json_values(path, text)
    first = list(islice(values, 2))
    if len(first) != 1:
        return None, chain(first, values)
    whole = first[0].value
    return whole, members(path, whole, title) if isinstance(whole, list) else iter(first)


def members(path: Path, values: list[Any], title: str) -> Iterator[FileRecord]:
    """Returns a list's members as records. The `title` is marked, and has a `{place}` and an `{n}`."""
    return (FileRecord(value, tr(title, place=path, n=n)) for n, value in enumerate(values, 1))


def table_records(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Iterator[FileRecord] | None:
    """Returns each row's cells by the name of their column, or `None` if there is no header."""
    rows = read_table(path, text, is_header)
    return None if rows is None else (_named_cells(path, row) for row in rows)


def limited(path: Path, records: Iterable[T], most: int, too_many: str) -> list[T]:
    """Reads no further than the limit. `too_many` is marked, and has a `{path}` and an `{n}`."""
    found = list(islice(records, most + 1))
    if len(found) > most:
        raise InputError(tr(too_many, path=path, n=f"{most:,}"))
    return found


def _json_values(path: Path, text: str) -> Iterator[FileRecord]:
    line = 1
    start = 0
    end = 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line = line + text.count("\n", start, gap.end())
        start = gap.end()
        place = at_line(path, line)
        try:
            value, end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _invalid(path, error, start, line) from None
        except ValueError:
            raise fault(place, tr("a number has too many digits. Write it as text.")) from None
        except (InvalidValue, RecursionError) as error:
            reason = error if isinstance(error, InvalidValue) else too_deep()
            raise fault(place, tr("the JSON that starts here {reason}", reason=reason)) from None
        yield FileRecord(value, place)


def _invalid(path: Path, error: json.JSONDecodeError, start: int, line: int) -> InputError:
    read = error.doc[start : error.pos].rstrip()
    rest = error.doc[error.pos :].strip()
    # A line of JSONL that is cut short is only noticed on the next.
    if not rest or (error.lineno > line and "\n" not in read and rest.startswith("{")):
        return fault(at_line(path, line + read.count("\n")), tr("the JSON is cut short. Complete it, or remove it."))
    reason = tr(
        "the JSON is not valid at column {n} ({reason}). Check quotes, commas and brackets, and remove comments.",
        n=error.colno,
        reason=error.msg.removesuffix(" at").removesuffix(" starting"),
    )
    return fault(at_line(path, error.lineno), reason)


def _named_cells(path: Path, row: CsvRow) -> FileRecord:
    place = at_line(path, row.line)
    if len(row.header) > MAX_COLUMNS:
        raise InputError(tr("{path} holds over {n} columns. Remove some.", path=path, n=MAX_COLUMNS))
    if "".join(row.cells[len(row.header) :]).strip():
        raise fault(place, tr("the row has more cells than the header. Quote each cell that holds the delimiter."))
    cells: dict[str, str] = {}
    for name, cell in zip(row.header, chain(row.cells, [""] * len(row.header)), strict=False):
        if name and cells.setdefault(name, cell) != cell:
            raise fault(place, tr("two columns are called {name}. Rename one.", name=quoted(name)))
    return FileRecord(cells, place)
