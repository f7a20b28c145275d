"""Implements the `tool_calls` grader."""

import json
from typing import Any

from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Phrase, in_a_list, phrase
from codeagent_eval.lab.cases.case import CaseStep, RequiredCall, ValueMatch, expanded
from codeagent_eval.lab.cases.checks.rule import CheckContext, Result, brief, listed
from codeagent_eval.lab.cases.checks.trajectory import tools_used, uses_of
from codeagent_eval.lab.cases.patterns import found_in
from codeagent_eval.lab.cases.workspace import ToolError, Workspace
from codeagent_eval.lab.loading.fields import find_key, quoted, spelling

MODES = {
    "exact": mark("{name} is “{value}”"),
    "contains": mark("{name} contains “{value}”"),
    "regex": mark("{name} matches “{value}”"),
    "any": mark("any {name}"),
}


def expects(required: RequiredCall) -> str:
    return str(wanted_of(required))


def wanted_of(required: RequiredCall) -> Phrase:
    terms = [
        phrase(MODES.get(match.mode, MODES["exact"]), name=brief(name), value=brief(match.value))
        for name, match in required.params.items()
    ]
    words = mark("{tool} is called: {terms}") if terms else mark("{tool} is called")
    return phrase(words, tool=brief(required.tool), terms=in_a_list(terms))


def unknown_mode(mode: str) -> str:
    return tr("{mode} is not a match mode. Use one of: {known}.", mode=quoted(mode), known=formatting.listed(MODES))


def test(context: CheckContext, required: RequiredCall) -> Result:
    """Checks that the required call was made. Raises `ToolError`."""
    if unknown := [match.mode for match in required.params.values() if match.mode not in MODES]:
        raise ToolError(unknown_mode(unknown[0]))
    uses = uses_of(context.calls, required.tool)
    if not (uses and required.params):
        return bool(uses), tools_used(context.calls)
    met = [
        use
        for use in uses
        if all(_argument_matches(context.workspace, use, *param) for param in required.params.items())
    ]
    given = [", ".join(f"{name}={brief(_argument(use, name))}" for name in required.params) for use in met[:1] or uses]
    return bool(met), listed(list(dict.fromkeys(given)))


def _argument(use: CaseStep, name: str) -> Any:
    return use.input.get(name if name in use.input else find_key(use.input, (name,)) or "")


def _argument_matches(workspace: Workspace, use: CaseStep, name: str, match: ValueMatch) -> bool:
    given = _argument(use, name)
    value = expanded(match.value, workspace.root)
    if match.mode == "any" or given is None:
        return match.mode == "any"
    wanted = _as_text(value)
    spellings = {_as_text(given)}
    if isinstance(given, str) and spelling(name).endswith(("path", "file", "dir", "directory", "cwd")):
        spellings = {short := workspace.shortened(given), given.removeprefix(f"{workspace.root}/")}
        if match.mode == "exact":
            wanted = workspace.shortened(wanted)
        else:  # A pattern must not match text in the workspace's own path.
            spellings.add(f"{workspace.root * (workspace.root in wanted)}/{short}")
    if match.mode == "exact":
        return wanted in spellings or (isinstance(value, dict) and value == given)
    return any(wanted in text if match.mode == "contains" else found_in(wanted, text) for text in spellings)


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
