"""JSON Schemas of parameters: making them self-contained, and checking values against them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any
from urllib.parse import unquote

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.loading.fields import quoted
from codeagent_eval.lab.loading.values import InvalidValue
from codeagent_eval.lab.workflow.tools import Json

MOST_PARTS, DEEPEST = 5000, 40
_DATA, _BY_NAME = {"const", "default", "enum", "examples"}, {"properties", "dependentSchemas", "dependencies"}
# `patternProperties` would be matched with no limit on the time.
_DROPPED = {"$ref", "$defs", "definitions", "$id", "$schema", "$dynamicRef", "$recursiveRef", "patternProperties"}
_OPENING = {"allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies", "additionalProperties"}
_PATTERN_SECONDS, _LONGEST_COMPLAINT = 1, 240


def self_contained(root: Json) -> Json:
    """Writes each reference out, so that none is ever fetched. Below a cycle, anything goes. Raises `InvalidValue`."""
    parts = count(1)

    def walk(node: Any, following: tuple[str, ...], depth: int) -> Any:
        if next(parts) > MOST_PARTS or depth > DEEPEST:
            words = tr("has over {parts:,} parts or {levels} levels once its references are followed. Simplify it.")
            raise InvalidValue(words.format(parts=MOST_PARTS, levels=DEEPEST))
        if isinstance(node, list):
            return [walk(each, following, depth + 1) for each in node]
        if not isinstance(node, dict):
            return node
        made = {}
        if isinstance(reference := node.get("$ref"), str) and reference not in following:
            target = walk(_pointed_at(root, reference), (*following, reference), depth + 1)
            made = target if isinstance(target, dict) else {}
        for key, value in node.items():
            if key in _BY_NAME and isinstance(value, dict):
                made[key] = {name: walk(each, following, depth + 1) for name, each in value.items()}
            elif key not in _DROPPED:
                made[key] = value if key in _DATA else walk(value, following, depth + 1)
        return made | ({"additionalProperties": True} if "patternProperties" in node else {})

    whole: Json = walk(root, ("#",), 0)
    return whole | ({"$schema": root["$schema"]} if isinstance(root.get("$schema"), str) else {})


def closed(schema: Json) -> Json:
    """A parameter that a tool does not have is refused, unless its schema says otherwise."""
    return schema if _OPENING & schema.keys() else schema | {"additionalProperties": False}


def check_schema(schema: Json) -> None:
    """Raises `InvalidValue`."""
    from jsonschema import SchemaError

    try:
        _dialect_of(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        words = tr("is no JSON Schema at {place}: {reason}. Correct it.")
        raise InvalidValue(words.format(place=error.json_path, reason=one_line(error.message, 120))) from None


class Checker:
    def __init__(self, schema: Json) -> None:
        self._validator = _with_timed_patterns(_dialect_of(schema))(schema)

    def complaint(self, value: object) -> str:
        """Empty if it fits. It is for a model to read, and so is not translated."""
        try:
            errors = sorted(self._validator.iter_errors(value), key=lambda it: (len(it.path), it.json_path, it.message))
        except (OverflowError, RecursionError):
            return "A value is too large."
        said = (f"{each.json_path.removeprefix('$').lstrip('.')}: {each.message}".lstrip(": ") for each in errors[:3])
        return "; ".join(one_line(each, _LONGEST_COMPLAINT) for each in said)


def _pointed_at(root: Json, reference: str) -> Any:
    if re.match("#(/|$)", reference):
        with suppress(LookupError, TypeError, ValueError):
            node: Any = root
            for key in unquote(reference).split("/")[1:]:
                node = node[int(key) if isinstance(node, list) else key.replace("~1", "/").replace("~0", "~")]
            return node
    raise InvalidValue(tr("refers to {name}, which it does not hold. Write that part out.", name=quoted(reference)))


def _dialect_of(schema: Json) -> Any:
    from jsonschema import Draft3Validator, Draft202012Validator, validators

    try:
        named = validators.validator_for(schema, Draft202012Validator)
    except ValueError:  # `$schema` is no URL
        return Draft202012Validator
    return Draft202012Validator if named is Draft3Validator else named  # whose keywords mean other things


@cache
def _with_timed_patterns(dialect: Any) -> Any:
    import regex
    from jsonschema import ValidationError, validators

    def pattern(_validator: object, wanted: str, value: object, _schema: object) -> Iterator[ValidationError]:
        try:
            if not isinstance(value, str) or regex.search(wanted, value, timeout=_PATTERN_SECONDS):
                return
        except (regex.error, ValueError):  # one of JavaScript's own
            return
        except TimeoutError:
            pass
        yield ValidationError(f"{value!r} does not match {wanted!r}")

    return validators.extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]
