"""Generates values that match a JSON Schema, and values that do not."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from codeagent_eval.lab.workflow.tools import Json

VARIANTS = 12
"""Every list of examples is read at the same position, so that a task's inputs can belong together."""
_LONGEST_TEXT = 256
_LONGEST_LIST = 4
_MAX_DEPTH = 6
_FORMATS = {
    "uri": "https://example.com/{name}/{n}",
    "url": "https://example.com/{name}/{n}",
    "email": "user{n}@example.com",
    "date": "2025-03-{n:02}",
    "date-time": "2025-03-{n:02}T09:00:00Z",
    "time": "09:{n:02}:00Z",
    "uuid": "6f1c2a94-5d3b-4e7a-9c10-{n:012}",
}


def sample(schema: Any, variant: int, name: str = "value", depth: int = 0) -> Any:
    """Returns a value for the schema. An object gets only its required fields. The value may still fail a `pattern`."""
    schema = _flattened(schema)
    if "const" in schema:
        return schema["const"]
    if listed := _listed(schema):
        return listed[variant % len(listed)]
    if schema.get("default") not in (None, "", [], {}):
        return schema["default"]
    match _type_of(schema):
        case "object":
            names = required_of(schema) if depth < _MAX_DEPTH else []
            return {key: sample(properties_of(schema).get(key), variant, key, depth + 1) for key in names}
        case "array":
            return _array(schema, variant, name, depth)
        case "integer" | "number":
            with suppress(OverflowError):
                return _number(schema, variant + 1)
        case "boolean":
            return variant % 2 == 0
        case "null":
            return None
    return _string(schema, variant, name)


def invalid_values(schema: Any, right: object) -> Iterator[Any]:
    """Yields values that are likely to be wrong, the most plausible first. The caller checks that one is refused."""
    schema = _flattened(schema)
    if right is not None:
        yield from (value for n in range(VARIANTS) if (value := sample(schema, n)) != right and _listed(schema))
        if isinstance(right, bool):
            yield not right
        elif isinstance(right, str | int | float):
            yield f"{right}-old" if isinstance(right, str) else right + 1
    if isinstance(schema.get("maximum"), int):
        yield schema["maximum"] + 1000
    yield from ("auto", -1)


def properties_of(schema: Any) -> Json:
    properties: Json = _flattened(schema).get("properties", {})
    return properties


def required_of(schema: Any) -> list[str]:
    return list(dict.fromkeys(_flattened(schema).get("required", [])))


def _listed(schema: Json) -> list[Any]:
    for key in ("examples", "enum"):
        values = schema.get(key)
        if isinstance(values, list) and values:
            return values
    return []


def _flattened(schema: Any) -> Json:
    """Returns the schema merged with all parts of an `allOf`, and with the first alternative that is not null."""
    if not isinstance(schema, dict):
        return {}
    choice = map(_flattened, schema.get("anyOf") or schema.get("oneOf") or [])
    options = [option for option in choice if option.get("type") != "null"]
    for part in [*map(_flattened, schema.get("allOf", [])), *options[:1]]:
        schema = (part | schema) | {
            "properties": part.get("properties", {}) | schema.get("properties", {}),
            "required": [*part.get("required", []), *schema.get("required", [])],
        }
    return {key: value for key, value in schema.items() if key not in ("allOf", "anyOf", "oneOf")}


def _type_of(schema: Json) -> str:
    named = schema.get("type") or ("object" if schema.get("properties") else "string")
    return (
        next((type_name for type_name in named if type_name != "null"), "null")
        if isinstance(named, list)
        else str(named)
    )


def _array(schema: Json, variant: int, name: str, depth: int) -> list[Any]:
    longest = _LONGEST_LIST if depth < 3 else 1  # or lists of lists would multiply
    size = min(max(1, schema.get("minItems", 1)), schema.get("maxItems", longest), longest)
    given = schema.get("prefixItems") or schema.get("items")
    items = given if isinstance(given, list) else [given] * int(size)
    return [sample(item, variant + n, name, depth + 1) for n, item in enumerate(items) if depth < _MAX_DEPTH]


def _string(schema: Json, variant: int, name: str) -> str:
    text = _FORMATS.get(schema.get("format", ""), "{name}-{n}").format(name=name, n=variant % VARIANTS + 1)
    shortest = int(min(schema.get("minLength", 0), _LONGEST_TEXT))
    longest = int(schema.get("maxLength", 999))
    return text.ljust(shortest, "x")[:longest]


def _number(schema: Json, wanted: int) -> Any:
    step = schema.get("multipleOf", 1)
    highest = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    lowest: Any = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    inside = (number for number in (wanted * step, lowest + step, highest - step) if lowest < number < highest)
    at_an_end = (schema[key] for key in ("minimum", "maximum") if key in schema)
    return next(chain(inside, at_an_end, [(lowest + highest) / 2]))
