"""Reads evaluators, flat or with their settings under `config`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.comparison import free_name
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    CodeTest,
    Criterion,
    Evaluator,
    Extraction,
    HumanEvaluator,
    Pattern,
    PromptEvaluator,
    RegexEvaluator,
    type_of,
)
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import Fields, Names, nearest, quoted
from codeagent_eval.lab.loading.records import FileRecord, is_json, json_records, limited, members, text_of
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.suites import names
from codeagent_eval.lab.suites.problems import read_tests

MAX_EVALUATORS = 100
EVALUATORS = ("evaluators", "evaluator")
S = TypeVar("S", bound=Struct)
_NUMBERED = mark("{place}, evaluator {n}")
_TYPES: dict[str, type[Evaluator]] = {
    "CODE": CodeEvaluator,
    "PROMPT": PromptEvaluator,
    "REGEX": RegexEvaluator,
    "HUMAN": HumanEvaluator,
}
_NAMES: dict[str, Names] = {
    "language": names.LANGUAGE,
    "entry_point": names.ENTRY_POINT,
    "timeout_ms": names.TIMEOUT,
    "test_cases": names.TEST_CASES,
    "memory_mb": ("memory_mb", "memory_limit_mb"),
    "script": ("script", "code", "test_code_template"),
    "environment": ("environment", "environment_vars", "env"),
    "extraction": ("extraction", "extract_code_strategy"),
    "strategy": ("strategy", "type"),
    "template": ("template", "evaluation_prompt", "prompt"),
    "model": ("model", "model_id"),
    "execution": ("execution", "code_execution"),
    "patterns": ("patterns", "pattern"),
    "criteria": ("criteria", "scoring_criteria"),
    "criterion": ("criterion", "name"),
    "qualifications": ("qualifications", "required_qualifications"),
}
_UNUSED: dict[type, Names] = {
    CodeEvaluator: ("test_code_template", "score_max", "default_score", "template_id", "template_config"),
    Pattern: ("score",),
}


def load_evaluators(path: Path) -> list[Evaluator]:
    """Returns the evaluators in a file that holds one, a list, one on each line, or a suite. Raises `InputError`."""
    text = text_of(path)
    if not is_json(text):
        raise InputError(tr("{path} is not JSON. Write each evaluator as a JSON object.", path=path))
    whole, records = json_records(path, text, _NUMBERED)
    if isinstance(whole, dict) and (key := Fields(whole, str(path)).key(EVALUATORS)):
        found = read_evaluators(path, whole[key] or [])
    else:
        found = _read_all(path, records)
    if not found:
        raise InputError(tr("{path} holds no evaluators. Add one.", path=path))
    return found


def read_evaluators(path: Path, value: object) -> list[Evaluator]:
    return _read_all(path, members(path, values.items(value), _NUMBERED))


def _read_all(path: Path, records: Iterable[FileRecord]) -> list[Evaluator]:
    found = limited(path, records, MAX_EVALUATORS, mark("{path} holds over {n} evaluators. Remove some."))
    places: dict[str, str] = {}
    for value, place in found:
        name = Fields(value, place).take(("name",), values.label, "")
        if name and (other := places.setdefault(label_key(name), place)) is not place:
            raise fault(place, tr("{other} is called {name} too. Rename one.", other=other, name=quoted(name)))
    evaluators = []
    for record in found:
        evaluators.append(_checked(record, places))
        places[label_key(evaluators[-1].name)] = record.place
    return evaluators


def _checked(record: FileRecord, taken: Iterable[str]) -> Evaluator:
    from codeagent_eval.lab.evaluators.validation import check  # A suite without evaluators skips this import.

    fields = _flattened(Fields(*record), "config")
    kind = fields.take(("type",), _type, None)
    if kind is None:
        raise fields.fault(tr("“type” is missing. Give one of: {types}.", types=listed(_TYPES)))
    fields.drop("id", "description", "created_at", "updated_at")
    evaluator: Evaluator = _read(kind, fields, name="")
    if not evaluator.name:
        evaluator = structs.replace(evaluator, name=free_name(type_of(evaluator).lower(), set(taken)).title())
    try:
        check(evaluator)
    except InputError as error:
        raise fields.fault(str(error)) from None
    return evaluator


def _type(value: object) -> type[Evaluator]:
    written = values.text(value).strip().upper()
    if written not in _TYPES:
        choice = nearest(written, _TYPES) or tr("one of {types}", types=listed(_TYPES))
        raise values.InvalidValue(
            tr("is {type}, which is not known. Write {choice}.", type=quoted(written), choice=choice)
        )
    return _TYPES[written]


def _flattened(fields: Fields, name: str) -> Fields:
    inner: dict[str, Any] = fields.take((name,), values.mapping, {})
    for key, value in inner.items():
        if fields.left.get(key, value) != value:
            raise fields.fault(tr("{key} is both inside and outside “{name}”. Keep one.", key=quoted(key), name=name))
    return Fields(fields.left | inner, fields.place)


def _read(kind: type[S], fields: Fields, **defaults: object) -> S:
    """Builds a `kind` from the fields, reading each as its type demands."""
    if kind is CodeEvaluator:
        _refuse_unsupported_options(fields)
        for name in _NAMES["script"]:  # An empty one must not hide the next.
            if (key := fields.key((name,))) and fields.left[key] == "":
                fields.drop(name)
    readers = _readers(fields)
    found = {}
    absent = []
    for field in structs.fields(kind):
        spellings = _NAMES.get(field.name, (field.name,))
        read = values.label if field.name == "name" else readers[field.type]
        if (value := fields.take(spellings, read, defaults.get(field.name))) is not None:
            found[field.name] = value
        elif field.required:
            absent.append(spellings)
    fields.drop(*_UNUSED.get(kind, ()))
    fields.refuse_the_rest()
    if absent:
        raise fields.missing(absent[0])
    return kind(**found)


def _readers(owner: Fields) -> dict[Any, Callable[[Any], Any]]:
    def several(kind: type[S], title: str) -> Callable[[Any], list[S]]:
        return lambda value: [_read(kind, _fields_of(kind, *member)) for member in owner.each(value, title)]

    def inside(kind: type[Struct], value: object, name: str) -> Fields:
        return _fields_of(kind, value, tr("{place}, {name}", place=owner.place, name=name))

    return {
        str: values.text,
        int: values.whole_number,
        float: values.number,
        float | None: values.number,
        bool: values.truth,
        Language: values.language,
        list[str]: lambda value: [values.text(item) for item in values.items(value)],
        dict[str, str]: lambda value: {values.label(k): values.as_written(v) for k, v in values.mapping(value).items()},
        list[CodeTest]: lambda value: read_tests(owner, value),
        list[Pattern]: several(Pattern, mark("{place}, pattern {n}")),
        list[Criterion]: several(Criterion, mark("{place}, criterion {n}")),
        Extraction: lambda value: _read(Extraction, _flattened(inside(Extraction, value, "extraction"), "markers")),
        CodeEvaluator | None: lambda value: _execution(
            inside(CodeEvaluator, {"enabled": value} if isinstance(value, bool) else values.mapping(value), "execution")
        ),
    }


def _fields_of(kind: type[Struct], value: object, place: str) -> Fields:
    """Returns an object's fields. Plain text stands for the first field: the pattern, criterion or strategy."""
    return Fields({kind.__struct_fields__[0]: value} if isinstance(value, str) else value, place)


def _execution(fields: Fields) -> CodeEvaluator | None:
    fields.drop("type", "fallback_on_error")
    return _read(CodeEvaluator, fields, name="Code") if fields.take(("enabled",), values.truth, True) else None


def _refuse_unsupported_options(fields: Fields) -> None:
    if fields.take(("requirements",), bool, False):
        raise fields.fault(tr("“requirements” cannot be installed, as the sandbox has no network. Remove them."))
    if fields.take(("use_template",), values.truth, False):
        raise fields.fault(
            tr("“use_template” asks for a stored template, and there are none. Put the script in “script”.")
        )
