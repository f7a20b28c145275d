"""What both judge tiers share: writing a prompt, reading an answer, and building a result from it."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from string import Template
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, structs

from codeagent_eval.core.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.paths import resource
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.grading.rules import scored_by, top_suggestions
from codeagent_eval.llm.messages import Completion, ModelError, Prompt

Score = Annotated[float, Meta(ge=0, le=100)]
Answer = TypeVar("Answer", bound=Struct)
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_MAX_REPLY_CHARACTERS, _MAX_REMARKS, _MAX_REMARK_LENGTH = 50_000, 8, 600


def make_prompt(name: str, answer: type[Struct], facts: str, log: str, max_tokens: int, **values: str) -> Prompt:
    system = Template(prompt_text(name)).substitute(values, ground_rules=prompt_text("ground_rules"))
    return Prompt(
        messages=[
            {"role": "system", "content": system},
            {"role": "user", "content": f"<session_log>\n{facts}\n\n{log}\n</session_log>"},
        ],
        max_tokens=max_tokens,
        response_format={
            "type": "json_schema",
            "json_schema": {"name": name, "strict": True, "schema": _strict_schema(answer)},
        },
    )


@cache
def prompt_text(name: str) -> str:
    return resource("prompts", f"{name}.md").read_text(encoding="utf-8").strip()


def prompt_hash(prompts: list[Prompt]) -> str:
    """Identifies the instructions and schemas, whatever the session."""
    fixed = [(prompt.messages[0], prompt.response_format) for prompt in prompts]
    return hashlib.sha256(msgspec.json.encode(fixed)).hexdigest()[:12]


def read_answer(completion: Completion, answer: type[Answer]) -> Answer:
    """The last JSON object in the reply that is valid. Raises `ModelError`."""
    objects = list(_json_objects(_THINKING.sub("", completion.text[-_MAX_REPLY_CHARACTERS:], count=1)))
    problem = tr("The reply was not JSON. Choose a model that supports structured output.")
    for candidate in reversed(objects):
        try:
            return msgspec.convert(candidate, answer)
        except msgspec.ValidationError as error:
            problem = tr("The reply did not fit the schema ({error}). Try again, or another model.", error=error)
    if completion.cut_off:
        problem = tr("The reply was cut off at its token limit. Choose a model that thinks less before it answers.")
    raise ModelError(problem)


def remark(text: str) -> str:
    """A judge's words, as one line of safe length."""
    return excerpt(text, _MAX_REMARK_LENGTH)


def remarks(texts: list[str]) -> list[str]:
    return [line for line in map(remark, texts[:_MAX_REMARKS]) if line]


def judged_result(
    rules: Evaluation,
    tier: Tier,
    judged: Mapping[Dimension, DimensionScore],
    suggestions: list[str],
    summary: str,
) -> Evaluation:
    """The rules' result with the judged dimensions in place. The others stay the rules', at no weight."""
    metrics = [judged.get(Dimension(each.dimension)) or structs.replace(each, weight=0.0) for each in rules.metrics]
    return structs.replace(
        scored_by(rules, metrics),
        tier=tier,
        top_suggestions=top_suggestions(suggestions),
        ai_summary=summary or None,
    )


def _json_objects(text: str) -> Iterator[Any]:
    """Models wrap their JSON in prose and code fences."""
    decoder, start = json.JSONDecoder(strict=False), text.find("{")
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield value
        start = text.find("{", end)


def _strict_schema(answer: type[Struct]) -> dict[str, Any]:
    """In the subset that providers' strict modes accept: no references, and every key required."""
    (root,), definitions = msgspec.json.schema_components([answer], ref_template="{name}")

    def inline(schema: dict[str, Any]) -> dict[str, Any]:
        schema = definitions[schema["$ref"]] if "$ref" in schema else schema
        schema = {key: value for key, value in schema.items() if key not in ("title", "default", "description")}
        if "items" in schema:
            schema["items"] = inline(schema["items"])
        if "properties" in schema:
            schema["properties"] = {name: inline(part) for name, part in schema["properties"].items()}
            schema |= {"required": list(schema["properties"]), "additionalProperties": False}
        return schema

    return inline(root)
