"""Writes questions for models from the templates in `resources/prompts`, with users' text fenced off as data."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from string import Template
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import language
from codeagent_eval.grading.answers import read_answer
from codeagent_eval.llm.messages import Prompt
from codeagent_eval.llm.questions import Question

Shape = TypeVar("Shape", bound=Struct)
FENCE = "untrusted_data"
_VERSION = re.compile(r"\Aversion: (\d+)\s+")
_INVISIBLE = re.compile("[\xad\u180e\u200b-\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]")
_FULL_WIDTH = 0xFEE0
_FENCE_NAME = re.compile("".join(f"[{letter}{chr(ord(letter) + _FULL_WIDTH)}]" for letter in FENCE), re.IGNORECASE)
# A local server may take these for the end of a turn, or of the model's thinking.
_TEMPLATE_TOKEN = re.compile(r"<([|｜][^\s<>]{1,40}[|｜]|/?think(?:ing)?|(?:start|end)_of_turn)>", re.IGNORECASE)


def question(
    name: str,
    template: str,
    shape: type[Shape],
    data: Sequence[str],
    max_tokens: int | Sequence[int],
    *,
    role: str = "",
    check: Callable[[Shape], object] = lambda _: None,
    is_enclosed: bool = False,
    **values: str,
) -> Question[Shape]:
    """Builds a question from a template. `data` is the scrubbed text to judge, at shrinking sizes.

    `max_tokens` may give a limit for each size.
    `check` raises `ModelError` to have the model correct its answer. Set `is_enclosed` if the data mixes the user's
    instructions with untrusted parts that have already been through `enclosed`.
    """
    version = _VERSION.match(prompt_text(template))
    assert version, f"{template} has no version"
    system = Template(prompt_text(template)[version.end() :]).substitute(values, language=language(), fence=FENCE)
    schema = {"name": template, "strict": True, "schema": strict_schema(shape)}
    limits = [max_tokens] * len(data) if isinstance(max_tokens, int) else max_tokens
    prompts = [
        Prompt(
            messages=[
                {"role": "system", "content": system},
                {"role": "user", "content": text if is_enclosed else fenced(text)},
            ],
            max_tokens=limit,
            response_format={"type": "json_schema", "json_schema": schema},
        )
        for text, limit in zip(data, limits, strict=True)
    ]

    def read(reply: str) -> Shape:
        answer = read_answer(reply, shape, "\n".join([*data, *(prompt.messages[1]["content"] for prompt in prompts)]))
        check(answer)
        return answer

    return Question(name, prompts, read, role, int(version[1]))


def fenced(text: str, own_words: str = "") -> str:
    """Returns the enclosed text, the reminder that it is only data, and any words of our own about it."""
    return "\n\n".join(filter(None, [enclosed(text), prompt_text("after_data"), own_words]))


def enclosed(text: str) -> str:
    """Wraps untrusted text in the fence's tags. The tag's name is removed from the text, so it cannot close them."""
    visible = _INVISIBLE.sub("", text)
    if visible != text:
        visible = redact(visible)  # Invisible characters may have hidden a secret from the patterns.
    inert = _TEMPLATE_TOKEN.sub("‹\\1›", _FENCE_NAME.sub("[tag]", visible))
    return f"<{FENCE}>\n{inert}\n</{FENCE}>"


@cache
def prompt_text(name: str) -> str:
    return resource("prompts", f"{name}.md").read_text(encoding="utf-8").strip()


def strict_schema(shape: type[Struct]) -> dict[str, Any]:
    """Returns a JSON schema that providers' strict modes accept: no references or unions, and every key required."""
    (root,), definitions = msgspec.json.schema_components([shape], ref_template="{name}")

    def inline(schema: dict[str, Any]) -> dict[str, Any]:
        # Of a union, a model is asked for the object if there is one, and never for null.
        options = [option for option in schema.get("anyOf", []) if option.get("type") != "null"]
        schema = next((option for option in options if "$ref" in option), options[0] if options else schema)
        schema = definitions[schema["$ref"]] if "$ref" in schema else schema
        schema = {key: value for key, value in schema.items() if key not in ("title", "default", "description")}
        if schema.get("type") == "number":  # llama.cpp enforces bounds only on integers.
            schema["type"] = "integer"
        if "enum" in schema:
            schema = {"type": "string", "enum": [value for value in schema["enum"] if value is not None]}
        if "items" in schema:
            schema["items"] = inline(schema["items"])
        if "properties" in schema:
            schema["properties"] = {name: inline(part) for name, part in schema["properties"].items()}
            schema |= {"required": list(schema["properties"]), "additionalProperties": False}
        return schema

    return inline(root)
