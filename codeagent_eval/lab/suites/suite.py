"""Defines a code suite. The library stores it, so a field may be added with a default, but never renamed."""

from msgspec import Struct

from codeagent_eval.lab.evaluators.definitions import Evaluator
from codeagent_eval.lab.evaluators.problem import Problem


class Suite(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds problems, and the evaluators that score each answer to them."""

    name: str
    description: str = ""
    system_prompt: str = ""
    problems: list[Problem]
    evaluators: list[Evaluator]
    pass_score: float = 60
    """A trial must reach this score to pass, where no tests decide."""
    dimensions: dict[str, str] = {}
    """It holds the description of each dimension, by name."""
