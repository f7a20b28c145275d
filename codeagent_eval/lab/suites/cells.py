"""Decides whether a spreadsheet's cell holds a value or text."""

import ast
import re
from typing import Any

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import quoted
from codeagent_eval.lab.loading.records import DECODER
from codeagent_eval.lab.loading.values import InvalidValue

_LONGEST_LITERAL = 2**20  # Python's parser needs hundreds of bytes for each character
_MAX_ARGUMENTS = 20
_WORDS = {"true": True, "false": False, "TRUE": True, "FALSE": False, "True": True, "False": False, "None": None}
_NOT_NUMBERS = ("NaN", "Infinity", "-Infinity")
_NUMBER_WITH_COMMAS = re.compile(r"-?(?:\d+,\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?)")
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"-?\d(?:[.,]\d+)?E\+\d\d+")
_UNREADABLE: Any = object()


def cell_value(cell: str) -> Any:
    """Returns the value of a cell that holds JSON or a Python literal, and otherwise its exact text."""
    written = cell.strip()
    if written in _WORDS:
        return _WORDS[written]
    if _NUMBER_WITH_COMMAS.fullmatch(written):
        reason = tr(
            'is {cell}, which may be one number or several. Write 1.5, 1500, [1, 5] or, for text, "1,5".',
            cell=quoted(written),
        )
        raise InvalidValue(reason)
    if _ROUNDED_BY_A_SPREADSHEET.fullmatch(written):
        reason = tr(
            "is {cell}, as a spreadsheet rounds it. Format the cell as text, and type it again.", cell=quoted(written)
        )
        raise InvalidValue(reason)
    value = _UNREADABLE if written in _NOT_NUMBERS else _parsed(written)
    if value is _UNREADABLE and written.startswith(("[", "{")):
        raise InvalidValue(
            tr("starts as JSON does, but is not valid. Check its quotes and commas or, if it is text, quote it.")
        )
    return cell if value is _UNREADABLE else value


def cell_arguments(cell: str, function: str) -> Any:
    """Reads a cell as `cell_value` does, but also accepts `1, 2`, `a = 1, b = 2` or a call of `function`."""
    if (called := _arguments_of_call(cell.strip(), function.rpartition(".")[2])) is not None:
        return called
    is_number = _NUMBER_WITH_COMMAS.fullmatch(cell.strip()) or _ROUNDED_BY_A_SPREADSHEET.fullmatch(cell.strip())
    if "," in cell and not is_number:
        several = _parsed(f"[{cell}]")
        if several is not _UNREADABLE and len(several) > 1:
            return several
    return cell_value(cell)


def _arguments_of_call(written: str, function: str) -> list[Any] | None:
    is_call = written.startswith(f"{function}(")
    if len(written) > _LONGEST_LITERAL or not (is_call or re.match(r"\w+ = ", written)):
        return None
    source = written if is_call else f"f({written})"
    try:
        call = ast.parse(source, mode="eval").body
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        return None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        return None
    parts = [*call.args, *(keyword.value for keyword in call.keywords)]
    texts = [ast.get_source_segment(source, part) or "" for part in parts[:_MAX_ARGUMENTS]]
    found = [_WORDS[text] if text in _WORDS else _parsed(text) for text in texts]
    return None if len(parts) > _MAX_ARGUMENTS or any(value is _UNREADABLE for value in found) else found


def _parsed(written: str) -> Any:
    try:
        return DECODER.decode(written)
    except RecursionError:
        raise values.too_deep() from None
    except ValueError:
        # Numbers are left to JSON, so that 000, 0x1F and 1_000 stay text.
        if not written.startswith(("[", "{", "(", "'")) or len(written) > _LONGEST_LITERAL:
            return _UNREADABLE
    try:
        literal = ast.literal_eval(written)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return _UNREADABLE
    return _as_json(literal)


def _as_json(literal: object) -> Any:
    if isinstance(literal, list | tuple):
        return [_as_json(item) for item in literal]
    if isinstance(literal, dict) and all(isinstance(key, str) for key in literal):
        return {key: _as_json(item) for key, item in literal.items()}
    if literal is None or isinstance(literal, str | int | float):
        return literal
    raise InvalidValue(
        tr("holds a value that JSON lacks, such as a set or a key that is not text. Check it in test code.")
    )
