"""Values made up to fit a schema, and values made up not to."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from codeagent_eval.lab.workflow.tools import Json

VARIANTS = 12
"""Every list of examples is read at the same position, so that a task's inputs can belong together."""
_LONGEST_TEXT, _LONGEST_LIST, _DEEPEST = 256, 4, 6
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
    """An object gets only its required fields. The value may still not fit, as with a `pattern`."""
    schema = _plain(schema)
    if "const" in schema:
        return schema["const"]
    if listed := _listed(schema):
        return listed[variant % len(listed)]
    if schema.get("default") not in (None, "", [], {}):
        return schema["default"]
    match _type_of(schema):
        case "object":
            names = required_of(schema) if depth < _DEEPEST else []
            return {key: sample(properties_of(schema).get(key), variant, key, depth + 1) for key in names}
        case "array":
            longest = _LONGEST_LIST if depth < 3 else 1  # or lists of lists would multiply
            size = min(max(1, schema.get("minItems", 1)), schema.get("maxItems", longest), longest)
            given = schema.get("prefixItems") or schema.get("items")
            items = given if isinstance(given, list) else [given] * int(size)
            return [sample(it, variant + n, name, depth + 1) for n, it in enumerate(items) if depth < _DEEPEST]
        case "integer" | "number":
            with suppress(OverflowError):
                return _number(schema, variant + 1)
        case "boolean":
            return variant % 2 == 0
        case "null":
            return None
    n = variant % VARIANTS + 1
    text = _FORMATS.get(schema.get("format", ""), "{name}-{n}").format(name=name, n=n)
    return text.ljust(int(min(schema.get("minLength", 0), _LONGEST_TEXT)), "x")[: int(schema.get("maxLength", 999))]


def misfits(schema: Any, right: object) -> Iterator[Any]:
    """The most plausible first. Whoever takes one checks that it is refused."""
    schema = _plain(schema)
    if right is not None:
        yield from (each for n in range(VARIANTS) if (each := sample(schema, n)) != right and _listed(schema))
        if isinstance(right, bool):
            yield not right
        elif isinstance(right, str | int | float):
            yield f"{right}-old" if isinstance(right, str) else right + 1
    if isinstance(schema.get("maximum"), int):
        yield schema["maximum"] + 1000
    yield from ("auto", -1)


def properties_of(schema: Any) -> Json:
    found: Json = _plain(schema).get("properties", {})
    return found


def required_of(schema: Any) -> list[str]:
    return list(dict.fromkeys(_plain(schema).get("required", [])))


def _listed(schema: Json) -> list[Any]:
    return next((each for key in ("examples", "enum") if isinstance(each := schema.get(key), list) and each), [])


def _plain(schema: Any) -> Json:
    """With all of an `allOf`, and the first of a choice that is not null."""
    if not isinstance(schema, dict):
        return {}
    choice = map(_plain, schema.get("anyOf") or schema.get("oneOf") or [])
    options = [each for each in choice if each.get("type") != "null"]
    for part in [*map(_plain, schema.get("allOf", [])), *options[:1]]:
        schema = (part | schema) | {
            "properties": part.get("properties", {}) | schema.get("properties", {}),
            "required": [*part.get("required", []), *schema.get("required", [])],
        }
    return {key: value for key, value in schema.items() if key not in ("allOf", "anyOf", "oneOf")}


def _type_of(schema: Json) -> str:
    named = schema.get("type") or ("object" if schema.get("properties") else "string")
    return next((each for each in named if each != "null"), "null") if isinstance(named, list) else str(named)


def _number(schema: Json, wanted: int) -> Any:
    step, highest = schema.get("multipleOf", 1), schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    lowest: Any = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    inside = (each for each in (wanted * step, lowest + step, highest - step) if lowest < each < highest)
    at_an_end = (schema[each] for each in ("minimum", "maximum") if each in schema)
    return next(chain(inside, at_an_end, [(lowest + highest) / 2]))
