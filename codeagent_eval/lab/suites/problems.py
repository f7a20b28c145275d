"""Reads one problem and its tests, in our own shape, HumanEval's or MBPP's."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.evaluators.definitions import CodeTest
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import Fields, Names, find_key, nearest, quoted
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.suites import names
from codeagent_eval.lab.suites.cells import cell_value

HUMANEVAL_TIMEOUT_MS = 3000
_timeout = values.within(values.whole_number, 100, 3_600_000)
_max_score = values.within(values.number, 1, 1_000_000)
_AFFECT_SCORES = (names.TEST_CASES, names.ENTRY_POINT, names.EXPECTED, names.TIMEOUT, names.LANGUAGE, names.REFERENCE)
_STARTS_AS_CODE = re.compile(r"""\s*(?:(?:import|def|class|async def) |from \S+ import |[#@]|\"""|'''|\w+ = )""")


def read_problem(fields: Fields) -> Problem:
    """Returns the problem that the fields describe. Its id is empty if it has none."""
    problem_id = fields.take(names.ID, values.label, "")
    if problem_id:
        fields.place = tr("{place} (id {id})", place=fields.place, id=quoted(problem_id))
    if typo := _misspelt_field(tuple(fields.left)):
        reason = tr("{key} is not known. Write {near}, or move it to “metadata”.", key=typo[0], near=typo[1])
        raise fields.fault(reason)
    is_input_a_test = fields.key(names.ENTRY_POINT) and fields.key(names.EXPECTED)
    prompt = fields.take(names.QUESTION if is_input_a_test else names.PROMPT, values.text, "")
    if not prompt.strip():
        raise fields.missing(names.PROMPT)
    entry_point = fields.take(names.ENTRY_POINT, values.entry_point, "")
    cases, code = _tests(fields, entry_point)
    reference = fields.take(names.REFERENCE, values.text, "")
    if asserts := fields.take(names.ASSERTS, lambda value: values.items(_unpacked(value)), None):
        # MBPP's prompts do not name the function, which only its tests give away.
        prompt += f"\n\nYour code must pass this test:\n{fields.read(names.ASSERTS[0], asserts[0], values.text)}"
        code += [fields.take(field, values.text, "") for field in (names.IMPORTS, names.SETUP)]
        code.append(fields.read(names.ASSERTS[0], asserts, values.text))
        reference = reference or fields.take(("code",), values.text, "")
    is_stub = fields.take(names.IS_STUB, values.truth, None)
    problem = Problem(
        id=problem_id,
        prompt=prompt,
        is_stub=bool(is_stub),
        language=fields.take(names.LANGUAGE, values.language, None),
        entry_point=entry_point,
        test_cases=cases,
        test="\n".join(filter(None, code)),
        timeout_ms=fields.take(names.TIMEOUT, _timeout, None),
        reference_answer=reference or fields.take(names.EXPECTED, values.as_written, ""),
        max_score=fields.take(names.MAX_SCORE, _max_score, 100),
        dimension=fields.take(names.DIMENSION, values.label, ""),
        metadata=_metadata(fields),
    )
    if is_stub is None and _is_humaneval(problem):
        timeout_ms = problem.timeout_ms or HUMANEVAL_TIMEOUT_MS
        return replace(problem, is_stub=True, language=Language.PYTHON, timeout_ms=timeout_ms)
    return problem


def read_tests(owner: Fields, value: object) -> list[CodeTest]:
    return [_read_test(Fields(*member)) for member in owner.each(value, mark("{place}, test {n}"))]


@lru_cache(maxsize=64)
def _misspelt_field(keys: Names) -> tuple[str, str] | None:
    """Returns a misspelt field and its right spelling. Taken as metadata, it would silently change the scores."""
    absent = [field[0] for field in _AFFECT_SCORES if not find_key(keys, field)]
    for key in keys:
        if near := nearest(key, absent, 0.85):
            return quoted(key), quoted(near)
    return None


def _read_test(fields: Fields) -> CodeTest:
    has_expected = fields.key(names.EXPECTED) is not None
    test = CodeTest(
        name=fields.take(("name", *names.TEST_NAME, "id"), values.label, ""),
        description=fields.take(("description",), values.text, ""),
        input=fields.take(names.INPUT, values.data, None),
        expected_output=fields.take(names.EXPECTED, values.data, None),
    )
    fields.refuse_the_rest()
    if not has_expected:
        raise fields.missing(names.EXPECTED)
    return test


def _tests(fields: Fields, entry_point: str) -> tuple[list[CodeTest], list[str]]:
    """Returns the test cases and the test code. People use the same names for both, so the value decides."""
    cases: list[CodeTest] = []
    code: list[str] = []
    while (key := fields.key(names.TEST_CASES + names.TEST)) is not None:
        value = _unpacked(fields.pop(key))
        if value and all(isinstance(item, str) for item in values.items(value)):
            code.append(fields.read(key, value, values.text))
        elif value:
            cases += read_tests(fields, value)
    if fields.key(names.EXPECTED) and (entry_point or fields.key(names.INPUT)):
        keys = filter(None, map(fields.key, (names.TEST_NAME, names.INPUT, names.EXPECTED)))
        cases.append(_read_test(Fields({key: fields.pop(key) for key in keys}, fields.place)))
    return cases, code


def _unpacked(value: object) -> object:
    """Parses a list that an export holds as text. Run as test code, it would check nothing and pass every answer."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(values.InvalidValue):
            return cell_value(value)
    return value


def _metadata(fields: Fields) -> dict[str, Any]:
    own: dict[str, Any] = fields.take(names.METADATA, values.mapping, {})
    if both := own.keys() & fields.left.keys():
        raise fields.fault(tr("{key} is both a field and a key of the metadata. Keep one.", key=quoted(min(both))))
    found = own | fields.left
    return {fields.read(key, key, values.text): fields.read(key, value, values.data) for key, value in found.items()}


def _is_humaneval(problem: Problem) -> bool:
    """Says whether the prompt is only Python, and opens the function that the test code checks."""
    return (
        problem.language in (None, Language.PYTHON)
        and "def check(" in problem.test
        and f"def {problem.entry_point}(" in problem.prompt
        and "\n```" not in problem.prompt
        and _STARTS_AS_CODE.match(problem.prompt) is not None
    )
