"""Loads a suite from JSON, JSONL or a table."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.comparison import free_name
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import Spellings
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator, Evaluator
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import Fields, find_key, quoted
from codeagent_eval.lab.loading.records import (
    FileRecord,
    is_json,
    json_records,
    limited,
    members,
    table_records,
    text_of,
)
from codeagent_eval.lab.suites import names
from codeagent_eval.lab.suites.evaluator_files import EVALUATORS, read_evaluators
from codeagent_eval.lab.suites.problems import read_problem
from codeagent_eval.lab.suites.suite import Suite

MAX_PROBLEMS = 10_000
MAX_ROWS = 100_000
_PROBLEM_FIELDS = ("prompt", *names.ENTRY_POINT, *names.TIMEOUT, *names.TEST, *names.MAX_SCORE)
_NUMBERED = mark("{place}, problem {n}")


def starter_path() -> Path:
    return resource("suites", "starter.json")


def load_suite(path: Path) -> Suite:
    """Returns the suite in a file.

    Raises `InputError`, with the place, for anything that cannot be read for certain.
    """
    text = text_of(path)
    whole, records = json_records(path, text, _NUMBERED) if is_json(text) else (None, _table(path, text))
    fields = Fields(whole if _is_suite(whole) else {}, str(path))
    if fields.left:
        if (listed := fields.take(names.PROBLEMS, values.items, None)) is None:
            raise _no_problems(fields)
        records = members(path, listed, _NUMBERED)
    problems = _problems(path, records)
    if language := fields.take(names.LANGUAGE, values.language, None):
        problems = [replace(problem, language=problem.language or language) for problem in problems]
    evaluators: list[Evaluator] = fields.take(EVALUATORS, lambda value: read_evaluators(path, value), [])
    suite = Suite(
        name=fields.take(("name", "title"), values.label, "") or _name_of(path),
        description=fields.take(("description",), values.text, ""),
        system_prompt=fields.take(("system_prompt", "system"), values.text, ""),
        problems=problems,
        evaluators=evaluators or _default_evaluators(problems),
        pass_score=fields.take(("pass_score",), values.within(values.number, 0, 100), 60),
        dimensions=fields.take(("dimensions",), lambda value: _dimensions(fields, value), {}),
    )
    if key := fields.key(_PROBLEM_FIELDS):
        raise fields.fault(tr("{key} has no effect on a whole suite. Put it in each problem.", key=quoted(key)))
    fields.refuse_typos()
    return replace(suite, problems=_in_one_spelling(problems, suite.dimensions))


def _in_one_spelling(problems: list[Problem], described: Iterable[str]) -> list[Problem]:
    """Unifies the spellings of each dimension, which would otherwise be averaged separately."""
    spellings = Spellings(described)
    return [replace(problem, dimension=spellings.usual(problem.dimension)) for problem in problems]


def _is_suite(whole: object) -> bool:
    """Says whether a file's only value is a whole suite, and not one problem or one answer."""
    return isinstance(whole, dict) and bool(
        find_key(whole, names.PROBLEMS[:1]) or not find_key(whole, names.PROMPT + names.REPLY)
    )


def _no_problems(fields: Fields) -> InputError:
    if fields.key(("answers", *names.COMPLETION)):
        return _answers_given(fields.place)
    if fields.key(("type", *EVALUATORS)):
        return fields.fault(tr("there are evaluators, but no “problems”. Add some, or name a suite."))
    return fields.missing(names.PROBLEMS)


def _answers_given(place: str) -> InputError:
    return fault(place, tr("these are answers, with no prompts. Give this file as the answers, and name a suite."))


def _table(path: Path, text: str) -> Iterable[FileRecord]:
    from codeagent_eval.lab.suites.sheets import problems_in_rows

    rows = table_records(path, text, lambda cells: find_key(cells, names.PROMPT) is not None)
    if rows is not None:
        return problems_in_rows(limited(path, rows, MAX_ROWS, mark("{path} holds over {n} rows. Split it.")))
    if table_records(path, text, lambda cells: find_key(cells, names.COMPLETION) is not None):
        raise _answers_given(str(path))
    raise InputError(tr("{path} is neither JSON nor a table with a “prompt” column. Add a header row.", path=path))


def _problems(path: Path, records: Iterable[FileRecord]) -> list[Problem]:
    problems = []
    places: dict[str, str] = {}
    for value, place in limited(path, records, MAX_PROBLEMS, mark("{path} holds over {n} problems. Split it.")):
        fields = Fields(value, place)
        if (
            not fields.key(names.PROMPT)
            and fields.key(names.COMPLETION)
            and not fields.key(names.TEST_CASES + names.TEST)
        ):
            raise _answers_given(place)
        problem = read_problem(fields)
        if problem.id in places:
            other = places[problem.id]
            raise fault(place, tr("{other} has the id {id} too. Change one.", other=other, id=quoted(problem.id)))
        if problem.id:
            places[problem.id] = place
        problems.append(problem)
    if not problems:
        raise InputError(tr("{path} holds no problems. Add one.", path=path))
    return [
        problem if problem.id else replace(problem, id=free_name(str(n), places))
        for n, problem in enumerate(problems, 1)
    ]


def _default_evaluators(problems: list[Problem]) -> list[Evaluator]:
    return [CodeEvaluator(name="Tests")] if any(problem.test or problem.test_cases for problem in problems) else []


def _dimensions(owner: Fields, value: object) -> dict[str, str]:
    if isinstance(value, dict):
        return {values.label(name): values.text(description or "") for name, description in value.items()}
    found = {}
    for member, place in owner.each(value, mark("{place}, dimension {n}")):
        fields = Fields({"name": member} if isinstance(member, str) else member, place)
        if not (name := fields.take(("name",), values.label, "")):
            raise fields.missing(("name",))
        found[name] = fields.take(("description",), values.text, "")
        fields.drop("id")
        fields.refuse_the_rest()
    return found


def _name_of(path: Path) -> str:
    return without_surrogates((Path(path.stem) if path.suffix.lower() == ".gz" else path).stem)
