"""Refuses an evaluator that could not do its job, before anything is run or paid for."""

import math
import re
from difflib import get_close_matches

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    Evaluator,
    Extraction,
    HumanEvaluator,
    PromptEvaluator,
    RegexEvaluator,
)
from codeagent_eval.lab.evaluators.patterns import FLAGS, MAX_COUNTED, compiled
from codeagent_eval.lab.evaluators.variables import UNTRUSTED, VARIABLES, names_in
from codeagent_eval.lab.loading.values import ENTRY_POINT
from codeagent_eval.lab.sandbox.interface import Language

_LONGEST_PATTERN = 2000
_MAX_REPEATS = 100_000
_MAX_WEIGHT = 1_000_000


class _InvalidField(Exception):
    def __init__(self, field: str, problem: str) -> None:
        self.field = field
        self.problem = problem


def check(evaluator: Evaluator) -> None:
    """Raises `InputError` for an invalid evaluator, and names the field as files spell it."""
    if not evaluator.name.strip():
        raise InputError(tr("An evaluator has an empty name. Give it one."))
    try:
        _check_weight("weight", evaluator.weight)
        match evaluator:
            case CodeEvaluator():
                _check_code(evaluator)
            case PromptEvaluator():
                _check_prompt(evaluator)
            case RegexEvaluator():
                _check_regex(evaluator)
            case HumanEvaluator():
                _check_human(evaluator)
    except _InvalidField as fault:
        name = one_line(evaluator.name, 60)
        problem = one_line(fault.problem)
        raise InputError(
            tr("Evaluator “{name}”, {field}: {problem}", name=name, field=fault.field, problem=problem)
        ) from None


def _check_code(evaluator: CodeEvaluator, within: str = "") -> None:
    if evaluator.language is Language.SHELL:
        raise _InvalidField(f"{within}language", tr("Use python or javascript."))
    if evaluator.entry_point and not ENTRY_POINT.fullmatch(evaluator.entry_point):
        raise _InvalidField(f"{within}entryPoint", tr("Give the name of a function, or Class.method."))
    _check_range(f"{within}timeoutMs", evaluator.timeout_ms, 1, 3_600_000)
    _check_range(f"{within}memoryMb", evaluator.memory_mb, 32, 65_536)
    for name, value in evaluator.environment.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or "\0" in value:
            problem = tr("“{name}” cannot be set. Use letters, digits and _, and a value without NUL.", name=name[:60])
            raise _InvalidField(f"{within}environment", problem)
    _check_extraction(evaluator.extraction, f"{within}extraction")


def _check_extraction(extraction: Extraction, field: str) -> None:
    if extraction.strategy == "regex":
        _check_pattern(f"{field}.pattern", extraction.pattern)
    elif extraction.strategy == "markers":
        _check_given(f"{field}.start", extraction.start)
        _check_given(f"{field}.end", extraction.end)
    elif extraction.strategy != "auto":
        raise _InvalidField(f"{field}.strategy", tr("Use auto, regex or markers."))


def _check_prompt(evaluator: PromptEvaluator) -> None:
    _check_given("template", evaluator.template.strip())
    for field, text in (("template", evaluator.template), ("systemPrompt", evaluator.system_prompt)):
        for name in names_in(text):
            if name not in VARIABLES:
                spellings = {variable.lower(): variable for variable in VARIABLES}
                nearest = spellings[get_close_matches(name.lower(), spellings, n=1, cutoff=0)[0]]
                problem = tr("There is no variable “{name}”. The nearest is “{nearest}”.", name=name, nearest=nearest)
                raise _InvalidField(field, problem)
    if untrusted := UNTRUSTED.intersection(names_in(evaluator.system_prompt)):
        raise _InvalidField(
            "systemPrompt", tr("“{name}” comes from the answer. Move it to the template.", name=min(untrusted))
        )
    _check_range("temperature", evaluator.temperature, 0, 2)
    _check_range("maxTokens", evaluator.max_tokens, 1, 200_000)
    if evaluator.execution:
        _check_code(evaluator.execution, "execution.")


def _check_regex(evaluator: RegexEvaluator) -> None:
    if not evaluator.patterns and evaluator.default_score is None:
        raise _InvalidField("patterns", tr("Give at least one."))
    for n, pattern in enumerate(evaluator.patterns):
        if unknown := set(pattern.flags) - set(FLAGS):
            problem = tr("There is no flag “{flag}”. Use any of {flags}.", flag=min(unknown), flags=FLAGS)
            raise _InvalidField(f"patterns[{n}].flags", problem)
        _check_pattern(f"patterns[{n}].pattern", pattern.pattern, pattern.flags)
        _check_weight(f"patterns[{n}].weight", pattern.weight)
        _check_range(f"patterns[{n}].expectedMatches", pattern.expected_matches, 0, MAX_COUNTED)
    _check_range("scoreMax", evaluator.score_max, 1, 100)
    _check_range("defaultScore", evaluator.default_score or 0, 0, 100)
    _check_range("timeoutMs", evaluator.timeout_ms, 1, 60_000)


def _check_human(evaluator: HumanEvaluator) -> None:
    for n, criterion in enumerate(evaluator.criteria):
        _check_given(f"criteria[{n}].criterion", criterion.criterion.strip())
        _check_weight(f"criteria[{n}].weight", criterion.weight)


def _check_pattern(field: str, pattern: str, flags: str = "") -> None:
    import regex

    _check_given(field, pattern)
    if len(pattern) > _LONGEST_PATTERN:
        raise _InvalidField(field, tr("Shorten it to {n} characters.", n=number(_LONGEST_PATTERN)))
    # Compiling expands each minimum count, multiplying nested ones, and no time limit covers that.
    counts = [(bool(group), int(count)) for group, count in re.findall(r"(\)?)\{(\d+)(?:,\d*)?\}", pattern)]
    of_groups = math.prod(count or 1 for is_group, count in counts if is_group)
    if of_groups * max((count or 1 for is_group, count in counts if not is_group), default=1) > _MAX_REPEATS:
        raise _InvalidField(
            field, tr("Its counts multiply to more than {n}. Use + or * instead.", n=number(_MAX_REPEATS))
        )
    try:
        compiled(pattern, flags)
    except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
        raise _InvalidField(field, tr("It is not a regular expression ({error}). Correct it.", error=error)) from None


def _check_given(field: str, text: str) -> None:
    if not text:
        raise _InvalidField(field, tr("It is empty. Fill it in."))


def _check_weight(field: str, weight: float) -> None:
    if not 0 < weight <= _MAX_WEIGHT:
        raise _InvalidField(field, tr("Give a number above 0, and up to {most}.", most=number(_MAX_WEIGHT)))


def _check_range(field: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise _InvalidField(field, tr("Give a number from {least} to {most}.", least=number(least), most=number(most)))
