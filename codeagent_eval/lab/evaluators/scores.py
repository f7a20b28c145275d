"""What evaluators find. The library keeps these, so a field can be added, but never renamed."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from codeagent_eval.core.text.grades import round_half_up
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.lab.evaluators.definitions import Evaluator, type_of
from codeagent_eval.lab.sandbox.interface import Execution, Language


class Extracted(Struct, frozen=True, kw_only=True, rename="camel"):
    code: str
    language: Language
    method: str
    confidence: int


class TestStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    NOT_RUN = "not_run"


class TestResult(Struct, frozen=True, kw_only=True, rename="camel"):
    """Values are shortened, for display."""

    title: Words
    status: TestStatus
    input: str | None = None
    expected: str | None = None
    actual: str | None = None
    note: Words = ""

    @property
    def name(self) -> str:
        return str(self.title)

    @property
    def message(self) -> str:
        return str(self.note)


class ScoreParts(Struct, frozen=True):
    """Out of 50, 50 and 10. Their sum is capped at 100."""

    runs: int
    tests: int
    speed: int


class CodeResult(Struct, frozen=True, kw_only=True, rename="camel"):
    extracted: Extracted
    """With the stub that it continues, as it was run."""
    execution: Execution
    syntax_correct: bool
    tests: list[TestResult]
    layers: ScoreParts
    script_score: float | None = None
    """What a grading script gave, which then counts in place of the layers' sum."""

    @property
    def tests_passed(self) -> int:
        return sum(each.status is TestStatus.PASSED for each in self.tests)


class PatternResult(Struct, frozen=True, kw_only=True, rename="camel"):
    pattern: str
    description: str
    found: int
    expected: int
    samples: list[str]


class Score(Struct, frozen=True, kw_only=True, rename="camel"):
    evaluator: str
    type: str
    weight: float
    value: float | None
    """From 0 to 100. `None` is unscored, and `why` explains it."""
    passed: bool | None = None
    """Only tests decide this."""
    why: Words = ""
    code: CodeResult | None = None
    patterns: list[PatternResult] = []
    judge: str | None = None
    """The model that gave it."""

    @property
    def justification(self) -> str:
        return str(self.why)


def score_by(evaluator: Evaluator, value: float | None, why: Words, **details: Any) -> Score:
    return Score(
        evaluator=evaluator.name,
        type=type_of(evaluator),
        weight=evaluator.weight,
        value=None if value is None else round_half_up(value * 100) / 100,
        why=why,
        **details,
    )
