"""Gives each model request its tokens, from the database if it has them and otherwise from the transcript."""

from collections.abc import Iterator

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.antigravity.messages import model_id
from codeagent_eval.sources.antigravity.records import Record
from codeagent_eval.sources.antigravity.stored import Stored, StoredStep
from codeagent_eval.sources.values import count, moment


class Requests:
    """Hands out the usage of one conversation's steps."""

    def __init__(self, conversation_id: str, stored: Stored) -> None:
        self._conversation_id = conversation_id
        self._models = stored.models
        self._database = stored.path
        # A rewind frees step numbers for reuse, so a step is known by its number and its time together.
        self._unclaimed = {_key(index, step.created_at): step for index, step in stored.steps.items() if step.tokens}

    def of_step(self, record: Record, chosen_model: str | None) -> Usage | None:
        at = moment(record.created_at)
        key = _key(record.step_index, at)
        if step := self._unclaimed.pop(key, None):
            return self._stored_usage(key, step, chosen_model)
        if record.input_tokens is None and record.output_tokens is None:
            return None
        tokens = Tokens(
            input=count(record.input_tokens),
            output=count(record.output_tokens),
            cache_read=count(record.cache_read_tokens),
        )
        request = f"antigravity:{self._conversation_id}/{key}"
        return Usage(request=request, tokens=tokens, model=chosen_model, timestamp=at)

    def remaining(self) -> Iterator[Usage]:
        """Yields the requests that no step claimed, which the transcript lacks."""
        return (self._stored_usage(key, step, None) for key, step in self._unclaimed.items())

    def _stored_usage(self, key: str, step: StoredStep, chosen_model: str | None) -> Usage:
        assert step.tokens
        name = self._models.get(step.model)
        return Usage(
            request=f"antigravity:{step.origin or self._conversation_id}/{key}",
            tokens=step.tokens,
            model=model_id(name) if name else chosen_model,
            companion=self._database,
            timestamp=step.created_at,
            started_at=step.created_at,
            ended_at=step.ended_at,
        )


def _key(index: int, created_at: int | None) -> str:
    return f"{index}@{(created_at or 0) // 1000}"
