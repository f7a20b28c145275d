"""Defines what an evaluator is given."""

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
    """Holds one answer to be scored, with the facts about it that a judge's template can show."""

    problem: Problem
    text: str
    """This is the model's whole reply, or the completion from a file."""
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
        """Asks a judge. An empty `model` means the judge in the settings. Raises `ModelError`."""
        ...


@dataclass(frozen=True)
class EvaluatorContext:
    """Gives an evaluator access to a sandbox and to judges."""

    sandbox: Callable[[], AbstractContextManager[Sandbox]]
    """It lends an empty sandbox, waiting for one if needed, and raises `SandboxError`."""
    judge: Judge
    cancel: CancelToken
