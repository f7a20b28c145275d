"""Finds a model's own answer in its reply."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, structs

from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.core.text.thinking import without_thinking
from codeagent_eval.llm.messages import ModelError

Score = Annotated[float, Meta(ge=0, le=100)]
# The schema asks for this limit, to keep a small model from running on. A longer answer is still accepted.
Sentence = Annotated[str, Meta(extra_json_schema={"maxLength": 400})]
Shape = TypeVar("Shape", bound=Struct)
_NOT_LETTERS = re.compile(r"\\[nrt]|[\W_]")
_MAX_REPLY_CHARACTERS = 100_000
_MAX_REMARK_LENGTH = 600


def at_most(n: int) -> Meta:
    """Asks for a list of no more than `n`."""
    return Meta(extra_json_schema={"maxItems": n})


def read_answer(reply: str, shape: type[Shape], data: str) -> Shape:
    """Returns the last valid JSON object in the reply that is not quoted from `data`, or raises `ModelError`."""
    answers = list[Shape]()
    problems = []
    data_letters = _letters(data)
    after_thinking = without_thinking(reply, expects_json=True)[-_MAX_REPLY_CHARACTERS:]
    for value, text in reversed(list(_json_objects(after_thinking))):
        try:
            answer = msgspec.convert(value, shape, strict=False)
        except msgspec.ValidationError as error:
            problem = phrase(mark("The reply did not fit the schema: {error}."), error=excerpt(str(error), 200))
            problems.append((len(text), problem))
            continue
        if _letters(text) in data_letters:
            problems.append((len(text), phrase(mark("The reply only repeated a verdict from the text under review."))))
        else:
            answers.append(answer)
    # A draft may come before the answer. But if the data holds a verdict, either could be a loose quotation of it.
    holds_verdict = all(
        _letters(field.encode_name) in data_letters for field in structs.fields(shape) if field.required
    )
    if holds_verdict and any(answer != answers[0] for answer in answers):
        raise ModelError(phrase(mark("The reply held more than one verdict.")))
    if answers:
        return answers[0]
    if not problems:
        raise ModelError(phrase(mark("The reply was not JSON.")))
    _, problem_of_longest = max(problems, key=itemgetter(0))
    raise ModelError(problem_of_longest)


def remark(text: str) -> str:
    """Returns a model's text as one line of limited length."""
    return excerpt(text, _MAX_REMARK_LENGTH)


def _json_objects(text: str) -> Iterator[tuple[Any, str]]:
    """Yields each JSON object with its source text. Models often wrap their JSON in prose or code fences."""
    decoder = json.JSONDecoder(strict=False)
    start = text.find("{")
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
            value = json.loads(without_surrogates(json.dumps(value, ensure_ascii=False)))
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield value, text[start:end]
        start = text.find("{", end)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()
