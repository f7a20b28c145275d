"""Defines the checks on one value in a JSON or YAML file."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.cases.checks.rule import (
    CheckContext,
    Param,
    Params,
    Result,
    Rule,
    brief,
    path,
    says,
    shown,
    text,
)
from codeagent_eval.lab.cases.workspace import ToolError
from codeagent_eval.lab.loading import values

_LARGEST_YAML = 2**20
_LONGEST_VALUE = 100_000
_PART = re.compile(r"""\[\s*(?:'([^']*)'|"([^"]*)"|(-?\d+))\s*\]|([^.\[]+)""")
EXPECTED = Param(("expected",), values.data)


def _in_json(content: str, where: str) -> tuple[Any, list[str]]:
    return _at(json.loads(content), where, lambda value: value), []


def _in_yaml(content: str, where: str) -> tuple[Any, list[str]]:
    """Returns the value at a path, and a scalar's text as written, since YAML reads `1.10` as 1.1.

    Keys are matched as written too.
    """
    import yaml

    def children_of(node: yaml.Node | None) -> object:
        if isinstance(node, yaml.MappingNode):
            loader.flatten_mapping(node)
            return {key.value: child for key, child in node.value if isinstance(key, yaml.ScalarNode)}
        return node.value if isinstance(node, yaml.SequenceNode) else None

    if len(content) > _LARGEST_YAML:
        raise ValueError(tr("it holds over 1 MB"))
    try:
        loader = yaml.SafeLoader(content)
        node = _at(loader.get_node() if loader.check_node() else None, where, children_of)
        written = [node.value] if isinstance(node, yaml.ScalarNode) else []
        return node and loader.construct_object(node, deep=True), written
    except (yaml.YAMLError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(error) from None


def _at(value: Any, where: str, children_of: Callable[[Any], object]) -> Any:
    for found in _PART.finditer(re.sub(r"^\$(?=[.\[]|$)", "", where.strip())):
        part = found[found.lastindex or 0]
        inside = children_of(value)
        if isinstance(inside, list) and re.fullmatch(r"-?\d{1,9}", part) and -len(inside) <= int(part) < len(inside):
            value = inside[int(part)]
        elif isinstance(inside, dict) and part in inside:
            value = inside[part]
        else:
            raise ToolError(phrase(mark("There is nothing at “{part}”."), part=brief(part)))
    return value


def _spellings(value: Any) -> list[str]:
    """Returns the texts that stand for a value. Two values are equal if they share one."""
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return [str(value), str(int(value)), f"{int(value)}.0"]
    if not isinstance(value, dict | list | bool | None):
        return [str(value)]
    written = ""  # YAML's aliases can make a small file's value endless
    for piece in json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True).iterencode(value):
        if len(written := written + piece) > _LONGEST_VALUE:
            return [written]
    normal = json.dumps(json.loads(written, parse_float=_whole_if_it_is), ensure_ascii=False, sort_keys=True)
    return [written, str(value), normal]


def _whole_if_it_is(written: str) -> float:
    number = float(written)
    return int(number) if number.is_integer() else number


def _equals(
    find: Callable[[str, str], tuple[Any, list[str]]], key: str, context: CheckContext, params: Params
) -> Result:
    content = context.workspace.read(params["path"]).removeprefix("\ufeff")
    expected = params["expected"]
    try:
        value, written = find(content, params[key])
        spellings = written + _spellings(value)
    except (ValueError, RecursionError) as error:
        raise ToolError(
            phrase(mark("{path} cannot be read: {why}"), path=brief(params["path"]), why=one_line(str(error), 200))
        ) from None
    is_same = not set(spellings).isdisjoint(_spellings(expected))
    return is_same, shown(without_surrogates(spellings[0]))


RULES = {
    "json_path_equals": Rule(
        (path(), text("json_path"), EXPECTED),
        says(mark("In {path}, {json_path} is {expected}")),
        partial(_equals, _in_json, "json_path"),
    ),
    "yaml_key_equals": Rule(
        (path(), text("key_path"), EXPECTED),
        says(mark("In {path}, {key_path} is {expected}")),
        partial(_equals, _in_yaml, "key_path"),
    ),
}
