"""Gathers a table's rows into problems, shaped as a JSON file would give them."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.loading.fields import Fields, Names, find_key, quoted
from codeagent_eval.lab.loading.records import FileRecord
from codeagent_eval.lab.suites import names
from codeagent_eval.lab.suites.cells import cell_arguments, cell_value

_SHORT_COLUMNS = (
    *names.ID, *names.ENTRY_POINT, *names.LANGUAGE, *names.DIMENSION, *names.TIMEOUT, *names.MAX_SCORE, *names.IS_STUB,
)  # fmt: skip
_JSON_COLUMNS = (*names.TEST_CASES, *names.TEST, *names.METADATA, *names.ASSERTS, *names.IMPORTS)
_NUMBERED_INPUT = re.compile(r"(?i)\s*(?:input|arg|argument)[ _-]?\d+\s*")
_KNOWN = (*_SHORT_COLUMNS, *_JSON_COLUMNS, *names.PROMPT, *names.REFERENCE, *names.SETUP)


def problems_in_rows(rows: Iterable[FileRecord]) -> Iterator[FileRecord]:
    """Groups rows into problems.

    A row joins an earlier problem if it has its id, or if it has no id and no new prompt.
    """
    groups: list[list[FileRecord]] = []
    by_id: dict[str, list[FileRecord]] = {}
    by_key: dict[str, list[FileRecord]] = {}
    group: list[FileRecord] = []
    for row in rows:
        row_id = _cell(row, names.ID).strip()
        prompt = _cell(row, names.PROMPT).strip()
        if not _test_columns(row):
            group = []
        elif row_id:
            alike = by_key.get(label_key(row_id), [])
            # Ids that differ in spelling alone are two problems only if their prompts differ too.
            is_same = alike and prompt in ("", _cell(alike[0], names.PROMPT).strip())
            group = by_id.setdefault(row_id, alike if is_same else [])
            by_key.setdefault(label_key(row_id), group)
        elif group and prompt not in ("", _cell(group[0], names.PROMPT).strip()):
            group = []
        if not group:
            groups.append(group)
        group.append(row)
    return map(_problem, groups)


def _cell(row: FileRecord, column: Names) -> str:
    return str(row.value.get(find_key(row.value, column), ""))


def _test_columns(row: FileRecord) -> list[str]:
    """Returns the columns that describe one test, in a table that has a row for each test."""
    prompt = find_key(row.value, names.QUESTION if find_key(row.value, names.ENTRY_POINT) else names.PROMPT)
    others = [key for key in row.value if key != prompt]
    name, given, expected = (find_key(others, column) for column in (names.TEST_NAME, names.INPUT, names.EXPECTED))
    has_tests = expected and (given or find_key(others, names.ENTRY_POINT))
    return [key for key in (name, given, expected) if key] if has_tests else []


def _problem(rows: list[FileRecord]) -> FileRecord:
    first = rows[0]
    test_columns = _test_columns(rows[0])
    problem: dict[str, Any] = {}
    for column in first.value:
        if column not in test_columns and (value := _shared_value(rows, column)) is not None:
            problem[column] = value
    if test_columns and (split := next(filter(_NUMBERED_INPUT.fullmatch, first.value), None)):
        raise fault(first.place, tr("{key} is not known. Put all arguments in one “input” column.", key=quoted(split)))
    function = problem.get(find_key(problem, names.ENTRY_POINT) or "")
    tests = [_test(row, function) for row in rows if "".join(row.value[name] for name in test_columns).strip()]
    if tests:
        key = find_key(problem, names.TEST_CASES) or names.TEST_CASES[0]
        if key in problem:
            raise fault(first.place, tr("there are tests both in {key} and in rows. Keep one kind.", key=quoted(key)))
        problem[key] = tests
    return FileRecord(problem, first.place)


def _shared_value(rows: list[FileRecord], column: str) -> Any:
    """Returns what a problem's rows say in one column, which need not be repeated, or `None` if all are blank."""
    found: dict[str, FileRecord] = {}
    is_label = find_key([column], (*names.ID, *names.DIMENSION, *names.LANGUAGE))
    for row in rows:
        if written := row.value[column].strip():
            found.setdefault(label_key(written) if is_label else written, row)
    if not found:
        return None
    first, *others = found.values()
    if others and find_key([column], _KNOWN):
        reason = tr(
            "this row has the same id as {other}, but another {column}. Give it its own id, or clear the cell.",
            other=first.place,
            column=quoted(column),
        )
        raise fault(others[0].place, reason)
    if others:
        return list(found)
    cell = first.value[column]
    if find_key([column], _JSON_COLUMNS) and cell.lstrip().startswith(("[", "{")):
        return Fields({}, first.place).read(column, cell, cell_value)
    return cell.strip() if find_key([column], _SHORT_COLUMNS) else cell


def _test(row: FileRecord, function: str | None) -> dict[str, Any]:
    """Returns a row's test. Its cells are values for a function, and plain text for a program."""
    fields = Fields({key: row.value[key] for key in _test_columns(row)}, row.place)
    return {
        "name": fields.take(names.TEST_NAME, str.strip, ""),
        "input": fields.take(names.INPUT, partial(cell_arguments, function=function) if function else str, None),
        "expected": fields.take(names.EXPECTED, cell_value if function else str, None),
    }
