"""What a rubric is: six independent evaluators behind one interface."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from codeagent_eval.core.evaluation import Dimension, SubMetric
from codeagent_eval.core.prices import Spend
from codeagent_eval.core.session import Session


@dataclass(frozen=True)
class Assessment:
    score: int | None
    sub_metrics: list[SubMetric]
    reasons: list[str] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)


Evaluator = Callable[[Session, Spend], Assessment]


@dataclass(frozen=True)
class Rubric:
    name: str
    version: int
    """Raise it whenever a score may change: stored grades are then worked out again."""
    evaluators: Mapping[Dimension, Evaluator]
