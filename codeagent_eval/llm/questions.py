"""What is asked of models, and which models it may go to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import Struct, structs

from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.llm.pricing import token_limits

T = TypeVar("T")
_CONTEXT_USED = 0.8  # tokens are only estimated


@dataclass(frozen=True)
class Question(Generic[T]):
    name: str
    """Who is asking, as the user sees it."""
    prompts: Sequence[Prompt]
    """The same question with less and less in it, for a model whose context overflows."""
    read: Callable[[str], T]
    """Raises `ModelError` with what is wrong, which the model is then asked to mend. It also reads its own JSON."""
    role: str = ""
    version: int | None = None

    def opening(self, endpoint: Endpoint) -> int:
        """The position of the first prompt that fits the model's context, where that is known."""
        room = (token_limits(endpoint).context or float("inf")) * _CONTEXT_USED
        fitting = (n for n, prompt in enumerate(self.prompts) if prompt.estimated_tokens().total <= room)
        return next(fitting, len(self.prompts) - 1)

    def prompt_for(self, endpoint: Endpoint, position: int | None = None) -> Prompt:
        prompt = self.prompts[self.opening(endpoint) if position is None else position]
        messages = [each | {"content": without_own_keys(each["content"])} for each in prompt.messages]
        return structs.replace(prompt, messages=messages)


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    model: str
    position: int
    """Of the prompt that was answered."""


class ModelSet(Struct, frozen=True, kw_only=True):
    main: Endpoint
    by_role: dict[str, Endpoint] = {}
    fallback: Endpoint | None = None
    """Asked when another fails."""
    cheaper: Endpoint | None = None
    """Asked once a budget is spent."""

    def of(self, question: Question[T]) -> Endpoint:
        return self.by_role.get(question.role, self.main)
