"""What an evaluator is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import Struct

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.sandbox.interface import Sandbox
from codeagent_eval.llm.questions import Answer, Question


class Submission(Struct, frozen=True, kw_only=True):
    problem: Problem
    text: str
    """The model's whole reply, or the completion from a file."""
    dimension_description: str = ""
    run_id: str = ""
    run_name: str = ""
    trial_id: str = ""
    model: str = ""
    provider: str = ""
    tokens: Tokens | None = None
    duration_ms: int | None = None
    cost_usd: float | None = None


class Judge(Protocol):
    def __call__(self, model: str, question: Question[Any]) -> Answer[Any]:
        """An empty `model` is the judge in the settings. Raises `ModelError`."""
        ...


@dataclass(frozen=True)
class EvaluatorContext:
    sandbox: Callable[[], AbstractContextManager[Sandbox]]
    """Lends an empty one, waiting its turn. Raises `SandboxError`."""
    judge: Judge
    cancel: CancelToken
