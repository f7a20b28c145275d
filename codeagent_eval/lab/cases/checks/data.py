"""Checks on one value in a JSON or YAML file."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from codeagent_eval.core.i18n import mark, tr
from codeagent_eval.core.text import one_line, without_surrogates
from codeagent_eval.lab.cases.checks.rule import Param, Params, Result, Rule, Scene, brief, path, says, shown, text
from codeagent_eval.lab.cases.workspace import Setback
from codeagent_eval.lab.suites import values

_LARGEST_YAML, _LONGEST_VALUE = 2**20, 100_000
_PART = re.compile(r"""\[\s*(?:'([^']*)'|"([^"]*)"|(-?\d+))\s*\]|([^.\[]+)""")
# YAML 1.1 reads these keys as truths, and GitHub's workflows have `on`.
_TRUTHS = dict.fromkeys(("on", "yes", "true"), True) | dict.fromkeys(("off", "no", "false"), False)
EXPECTED = Param(("expected",), values.data)


def _from_yaml(content: str) -> Any:
    import yaml

    if len(content) > _LARGEST_YAML:
        raise ValueError(tr("it holds over 1 MB"))
    try:
        return next(iter(yaml.safe_load_all(content)), None)
    except (yaml.YAMLError, TypeError) as error:
        raise ValueError(error) from None


def _at(value: Any, where: str) -> Any:
    for found in _PART.finditer(re.sub(r"^\$(?=[.\[]|$)", "", where.strip())):
        part = found[found.lastindex or 0]
        if isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", part) and -len(value) <= int(part) < len(value):
            value = value[int(part)]
            continue
        keys = (
            [each for each in value if str(each) == part or each is _TRUTHS.get(part, ...)]
            if isinstance(value, dict)
            else []
        )
        if not keys:
            raise Setback(tr("There is nothing at “{part}”.", part=brief(part)))
        value = value[keys[0]]
    return value


def _spellings(value: Any) -> list[str]:
    """As JSON writes it, and as Python does. Aliases can make a small file's value endless."""
    if not isinstance(value, dict | list | bool | None):
        return [str(value)]
    written = ""
    for piece in json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True).iterencode(value):
        if len(written := written + piece) > _LONGEST_VALUE:
            return [written]
    return [written, str(value)]


def _equals(parse: Callable[[str], Any], key: str, scene: Scene, params: Params) -> Result:
    content, expected = scene.workspace.read(params["path"]).removeprefix("\ufeff"), params["expected"]
    try:
        value = _at(parse(content), params[key])
        spellings = _spellings(value)
    except (ValueError, RecursionError) as error:
        raise Setback(
            tr("{path} cannot be read: {why}", path=brief(params["path"]), why=one_line(str(error), 200))
        ) from None
    is_same = not set(spellings).isdisjoint(_spellings(expected)) or (isinstance(expected, dict) and value == expected)
    return is_same, shown(without_surrogates(spellings[0]))


RULES = {
    "json_path_equals": Rule(
        (path(), text("json_path"), EXPECTED),
        says(mark("In {path}, {json_path} is {expected}")),
        partial(_equals, json.loads, "json_path"),
    ),
    "yaml_key_equals": Rule(
        (path(), text("key_path"), EXPECTED),
        says(mark("In {path}, {key_path} is {expected}")),
        partial(_equals, _from_yaml, "key_path"),
    ),
}
