"""The four types of evaluator. The library keeps them, so a field can be added, with a default, but never renamed."""

from typing import Any

from msgspec import Struct

from codeagent_eval.lab.sandbox.interface import Language


class CodeTest(Struct, frozen=True, kw_only=True, rename="camel"):
    name: str = ""
    description: str = ""
    input: Any = None
    """The arguments of the entry point or, where there is none, the program's standard input."""
    expected_output: Any = None


class Extraction(Struct, frozen=True, kw_only=True, rename="camel"):
    strategy: str = "auto"
    """`auto`, `regex` or `markers`."""
    pattern: str = ""
    start: str = ""
    end: str = ""


class _Evaluator(Struct, frozen=True, kw_only=True, rename="camel", tag_field="type"):
    name: str
    weight: float = 1


class CodeEvaluator(_Evaluator, frozen=True, kw_only=True, tag="CODE"):
    """Where a problem names a language, an entry point or a time limit, the problem's is used."""

    language: Language = Language.PYTHON
    entry_point: str = ""
    timeout_ms: int = 30_000
    memory_mb: int = 256
    test_cases: list[CodeTest] = []
    """Run for every problem, after its own."""
    script: str = ""
    """A whole grading script, which then takes the place of all tests."""
    environment: dict[str, str] = {}
    extraction: Extraction = Extraction()


class PromptEvaluator(_Evaluator, frozen=True, kw_only=True, tag="PROMPT"):
    template: str
    system_prompt: str = ""
    model: str = ""
    """Empty for the judge in the settings."""
    temperature: float = 0
    max_tokens: int = 800
    execution: CodeEvaluator | None = None
    """How to run the answer first. Without it, the judge is told what the suite's first CODE evaluator saw."""


class Pattern(Struct, frozen=True, kw_only=True, rename="camel"):
    pattern: str
    flags: str = ""
    weight: float = 1
    expected_matches: int = 1
    description: str = ""


class RegexEvaluator(_Evaluator, frozen=True, kw_only=True, tag="REGEX"):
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
    guidelines: str = ""
    criteria: list[Criterion] = []
    qualifications: list[str] = []


Evaluator = CodeEvaluator | PromptEvaluator | RegexEvaluator | HumanEvaluator


def type_of(evaluator: Evaluator) -> str:
    return str(evaluator.__struct_config__.tag)
