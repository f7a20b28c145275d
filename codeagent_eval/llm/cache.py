"""Caches the answers of models, by the model, the server and all that was asked."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from codeagent_eval.core.redaction import map_strings, redact
from codeagent_eval.llm.messages import Endpoint, ModelError
from codeagent_eval.llm.questions import Answer, Question
from codeagent_eval.store import database, model_calls

T = TypeVar("T")
KEPT_MS = 30 * DAY_MS
_KEY_VERSION = 2  # An answer from before may be to a prompt that the server had cut.


class AnswerCache:
    """Stores answers in the library, so that asking the same question again costs nothing."""

    def __init__(self, library: Path, subjects: list[str], *, bypass: bool) -> None:
        """Forgetting any of the `subjects`, which are session ids, removes the answers. `bypass` skips reading them."""
        self._library = library
        self._subjects = subjects
        self._bypass = bypass

    def get(self, question: Question[T], endpoint: Endpoint) -> Answer[T] | None:
        if self._bypass:
            return None
        with database.reading(self._library) as store:
            found = model_calls.answer(store, _key(question, endpoint), now_ms() - KEPT_MS)
        if not found:
            return None
        text, position = found
        try:
            return Answer(question.read(text), endpoint.model, position)
        except ModelError:
            return None

    def put(self, question: Question[T], endpoint: Endpoint, value: T, position: int) -> None:
        text = msgspec.json.encode(map_strings(value, redact, keep=frozenset())).decode()
        with database.writing(self._library, durable=False) as store:
            model_calls.drop_answers_before(store, now_ms() - KEPT_MS)
            model_calls.keep_answer(store, _key(question, endpoint), self._subjects, now_ms(), text, position)


def _key(question: Question[T], endpoint: Endpoint) -> str:
    asked = (_KEY_VERSION, endpoint.model, endpoint.api_base, question.prompts)
    return hashlib.sha256(msgspec.json.encode(asked)).hexdigest()
