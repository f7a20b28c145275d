"""Decides whether what code returned or printed is what a test expects."""

import json
import math

_TOLERANCE = 1e-9


def returned_matches(expected: object, as_json: str) -> bool:
    try:
        return _same(expected, json.loads(as_json))
    except (ValueError, TypeError, RecursionError, OverflowError):
        return False


def printed_matches(expected: object, printed: str) -> bool:
    """Compares output, ignoring line endings and trailing space.

    A value may be printed as JSON or as Python prints it.
    """
    if _lines(printed) == _lines("" if expected is None else str(expected)):
        return True
    return not isinstance(expected, str) and returned_matches(expected, printed)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().lstrip("\r\n").split("\n")]


def _same(expected: object, actual: object) -> bool:
    if isinstance(expected, bool) or isinstance(actual, bool):
        return expected is actual
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_same, expected, actual))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(_same(value, actual[key]) for key, value in expected.items())
    if isinstance(expected, float) and isinstance(actual, int | float):
        return math.isclose(expected, actual, rel_tol=_TOLERANCE, abs_tol=0 if expected else _TOLERANCE)
    if isinstance(expected, int) and isinstance(actual, float):
        return abs(expected - actual) <= _TOLERANCE and expected == round(actual)
    return expected == actual
