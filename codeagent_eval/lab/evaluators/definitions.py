"""Defines the four types of evaluator.

The library stores them, so a field may be added with a default, but never renamed.
"""

from typing import Any

from msgspec import Struct

from codeagent_eval.lab.sandbox.interface import Language


class CodeTest(Struct, frozen=True, kw_only=True, rename="camel"):
    name: str = ""
    description: str = ""
    input: Any = None
    """It holds the arguments of the entry point or, where there is none, the program's standard input."""
    expected_output: Any = None


class Extraction(Struct, frozen=True, kw_only=True, rename="camel"):
    """Says how to find the code in an answer."""

    strategy: str = "auto"
    """It is `auto`, `regex` or `markers`."""
    pattern: str = ""
    start: str = ""
    end: str = ""


class _Evaluator(Struct, frozen=True, kw_only=True, rename="camel", tag_field="type"):
    name: str
    weight: float = 1


class CodeEvaluator(_Evaluator, frozen=True, kw_only=True, tag="CODE"):
    """Scores an answer by running it. A problem's own language, entry point and time limit take precedence."""

    language: Language = Language.PYTHON
    entry_point: str = ""
    timeout_ms: int = 30_000
    memory_mb: int = 256
    test_cases: list[CodeTest] = []
    """These run for every problem, after the problem's own."""
    script: str = ""
    """This is a whole grading script, which replaces all tests."""
    environment: dict[str, str] = {}
    extraction: Extraction = Extraction()


class PromptEvaluator(_Evaluator, frozen=True, kw_only=True, tag="PROMPT"):
    """Has a model judge an answer, by the user's template."""

    template: str
    system_prompt: str = ""
    model: str = ""
    """It is empty for the judge in the settings."""
    temperature: float = 0
    max_tokens: int = 800
    execution: CodeEvaluator | None = None
    """This runs the answer first. Without it, the judge is told what the suite's first CODE evaluator saw."""


class Pattern(Struct, frozen=True, kw_only=True, rename="camel"):
    pattern: str
    flags: str = ""
    weight: float = 1
    expected_matches: int = 1
    description: str = ""


class RegexEvaluator(_Evaluator, frozen=True, kw_only=True, tag="REGEX"):
    """Scores an answer by the patterns that it matches."""

    patterns: list[Pattern]
    case_sensitive: bool = True
    score_max: float = 100
    default_score: float | None = None
    timeout_ms: int = 1000


class Criterion(Struct, frozen=True, kw_only=True, rename="camel"):
    criterion: str
    weight: float = 1
    description: str = ""


class HumanEvaluator(_Evaluator, frozen=True, kw_only=True, tag="HUMAN"):
    """Leaves an answer for a person to score."""

    guidelines: str = ""
    criteria: list[Criterion] = []
    qualifications: list[str] = []


Evaluator = CodeEvaluator | PromptEvaluator | RegexEvaluator | HumanEvaluator


def type_of(evaluator: Evaluator) -> str:
    return str(evaluator.__struct_config__.tag)
