"""Defines a problem of a code suite. The library stores it, so a field may be added with a default, never renamed."""

from typing import Any

from msgspec import Struct

from codeagent_eval.lab.evaluators.definitions import CodeTest
from codeagent_eval.lab.sandbox.interface import Language


class Problem(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds one task of a code suite: its prompt, its tests and its reference answer."""

    id: str
    prompt: str
    is_stub: bool = False
    """It says whether the prompt is code to be continued, as in HumanEval."""
    language: Language | None = None
    entry_point: str = ""
    test_cases: list[CodeTest] = []
    test: str = ""
    """This code runs after the answer's. It defines `check(candidate)`, or asserts by itself."""
    timeout_ms: int | None = None
    reference_answer: str = ""
    max_score: float = 100
    """This is the top of the scale on which a judge or a person scores it."""
    dimension: str = ""
    metadata: dict[str, Any] = {}
