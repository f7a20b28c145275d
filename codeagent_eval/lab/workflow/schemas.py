"""Makes the JSON Schemas of tools self-contained, and validates values against them."""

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

MAX_PARTS = 5000
MAX_DEPTH = 40
_DATA_KEYWORDS = {"const", "default", "enum", "examples"}
_MAPPING_KEYWORDS = {"properties", "dependentSchemas", "dependencies"}
# `patternProperties` would be matched with no limit on the time.
_DROPPED_KEYWORDS = {
    "$ref",
    "$defs",
    "definitions",
    "$id",
    "$schema",
    "$dynamicRef",
    "$recursiveRef",
    "patternProperties",
}
_ALLOW_MORE_PROPERTIES = {"allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies", "additionalProperties"}
_PATTERN_SECONDS = 1
_LONGEST_ERROR = 240


def self_contained(root: Json) -> Json:
    """Returns the schema with every reference inlined, so that none is ever fetched.

    A reference that closes a cycle accepts any value. Raises `InvalidValue`.
    """
    parts = count(1)

    def walk(node: Any, following: tuple[str, ...], depth: int) -> Any:
        if next(parts) > MAX_PARTS or depth > MAX_DEPTH:
            message = tr("has over {parts:,} parts or {levels} levels once its references are followed. Simplify it.")
            raise InvalidValue(message.format(parts=MAX_PARTS, levels=MAX_DEPTH))
        if isinstance(node, list):
            return [walk(item, following, depth + 1) for item in node]
        if not isinstance(node, dict):
            return node
        inlined = {}
        if isinstance(reference := node.get("$ref"), str) and reference not in following:
            target = walk(_resolve(root, reference), (*following, reference), depth + 1)
            inlined = target if isinstance(target, dict) else {}
        for key, value in node.items():
            if key in _MAPPING_KEYWORDS and isinstance(value, dict):
                inlined[key] = {name: walk(part, following, depth + 1) for name, part in value.items()}
            elif key not in _DROPPED_KEYWORDS:
                inlined[key] = value if key in _DATA_KEYWORDS else walk(value, following, depth + 1)
        return inlined | ({"additionalProperties": True} if "patternProperties" in node else {})

    schema: Json = walk(root, ("#",), 0)
    return schema | ({"$schema": root["$schema"]} if isinstance(root.get("$schema"), str) else {})


def closed(schema: Json) -> Json:
    """Returns the schema so that it refuses unknown parameters, unless it says otherwise itself."""
    return schema if _ALLOW_MORE_PROPERTIES & schema.keys() else schema | {"additionalProperties": False}


def check_schema(schema: Json) -> None:
    """Raises `InvalidValue` unless this is a valid JSON Schema."""
    from jsonschema import SchemaError

    try:
        _dialect_of(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        message = tr("is not a valid JSON Schema at {place}: {reason}. Correct it.")
        raise InvalidValue(message.format(place=error.json_path, reason=one_line(error.message, 120))) from None


class SchemaValidator:
    """Validates values against one schema, with a time limit on its patterns."""

    def __init__(self, schema: Json) -> None:
        self._validator = _with_timed_patterns(_dialect_of(schema))(schema)

    def validation_error(self, value: object) -> str:
        """Returns what is wrong with the value, or an empty string. A model reads it, so it is not translated."""
        try:
            errors = sorted(
                self._validator.iter_errors(value), key=lambda error: (len(error.path), error.json_path, error.message)
            )
        except (OverflowError, RecursionError):
            return "A value is too large."
        messages = (
            f"{error.json_path.removeprefix('$').lstrip('.')}: {error.message}".lstrip(": ") for error in errors[:3]
        )
        return "; ".join(one_line(message, _LONGEST_ERROR) for message in messages)


def _resolve(root: Json, reference: str) -> Any:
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
    except ValueError:  # `$schema` is not a URL
        return Draft202012Validator
    return Draft202012Validator if named is Draft3Validator else named  # draft 3's keywords mean other things


@cache
def _with_timed_patterns(dialect: Any) -> Any:
    import regex
    from jsonschema import ValidationError, validators

    def pattern(_validator: object, wanted: str, value: object, _schema: object) -> Iterator[ValidationError]:
        try:
            if not isinstance(value, str) or regex.search(wanted, value, timeout=_PATTERN_SECONDS):
                return
        except (regex.error, ValueError):  # the pattern uses syntax that only JavaScript has
            return
        except TimeoutError:
            pass
        yield ValidationError(f"{value!r} does not match {wanted!r}")

    return validators.extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]
