"""Defines the questions that are put to models, their answers, and the models that they may go to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import Struct, structs

from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.llm.installed.neutralising import neutralised
from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.llm.pricing import token_limits

T = TypeVar("T")
_CONTEXT_USED = 0.8  # This leaves a margin, because tokens are only estimated.


@dataclass(frozen=True)
class Question(Generic[T]):
    """Holds one thing to ask a model, and the function that reads the reply. A `ModelSession` asks it."""

    name: str
    """This names who is asking, as the user sees it."""
    prompts: Sequence[Prompt]
    """They hold the same question at decreasing lengths, for a model whose context overflows."""
    read: Callable[[str], T]
    """It parses a reply, or the JSON of an earlier result.

    The model is asked to fix any `ModelError` that it raises.
    """
    role: str = ""
    version: int | None = None

    def first_fitting(self, endpoint: Endpoint) -> int:
        """Returns the position of the first prompt that fits the model's context, where that is known."""
        room = (token_limits(endpoint).context or float("inf")) * _CONTEXT_USED
        fitting = (n for n, prompt in enumerate(self.prompts) if prompt.estimated_tokens().total <= room)
        return next(fitting, len(self.prompts) - 1)

    def prompt_for(self, endpoint: Endpoint, position: int | None = None) -> Prompt:
        prompt = self.prompts[self.first_fitting(endpoint) if position is None else position]
        messages = [message | {"content": without_own_keys(message["content"])} for message in prompt.messages]
        return neutralised(structs.replace(prompt, messages=messages), endpoint.model)


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    model: str
    position: int
    """This is the position in `Question.prompts` of the prompt that was answered."""


class ModelSet(Struct, frozen=True, kw_only=True):
    """Holds the endpoints that one request may use."""

    main: Endpoint
    by_role: dict[str, Endpoint] = {}
    fallback: Endpoint | None = None
    """It is asked when another model fails."""
    cheaper: Endpoint | None = None
    """It is asked once a budget is spent."""

    def of(self, question: Question[T]) -> Endpoint:
        return self.by_role.get(question.role, self.main)
