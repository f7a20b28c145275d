"""Defines the results of evaluators. The library stores these, so a field may be added, but never renamed."""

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
    """Holds the result of one test. Its values are shortened for display."""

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
    """Holds the points for running (50), tests (50) and speed (10). Their sum is capped at 100."""

    runs: int
    tests: int
    speed: int


class CodeResult(Struct, frozen=True, kw_only=True, rename="camel"):
    extracted: Extracted
    """This is the code as it was run, with the stub that it continues."""
    execution: Execution
    syntax_correct: bool
    tests: list[TestResult]
    layers: ScoreParts
    script_score: float | None = None
    """This is what a grading script gave. It counts in place of the sum of `layers`."""

    @property
    def tests_passed(self) -> int:
        return sum(test.status is TestStatus.PASSED for test in self.tests)


class PatternResult(Struct, frozen=True, kw_only=True, rename="camel"):
    pattern: str
    description: str
    found: int
    expected: int
    samples: list[str]


class Score(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds what one evaluator made of one answer."""

    evaluator: str
    type: str
    weight: float
    value: float | None
    """It is from 0 to 100. `None` means unscored, and `why` explains it."""
    passed: bool | None = None
    """Only tests decide this."""
    why: Words = ""
    code: CodeResult | None = None
    patterns: list[PatternResult] = []
    judge: str | None = None
    """This is the model that gave the score."""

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
