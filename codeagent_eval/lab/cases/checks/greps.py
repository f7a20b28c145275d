"""Defines the checks that search the text of the final workspace."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.lab.cases.checks.commands import ending
from codeagent_eval.lab.cases.checks.files import pattern_in_file
from codeagent_eval.lab.cases.checks.rule import (
    CheckContext,
    Params,
    Result,
    Rule,
    listed,
    path,
    paths,
    says,
    shown,
    text,
)
from codeagent_eval.lab.cases.workspace import ToolError

_EXCLUDED_FOLDERS = ("--exclude-dir=.git", "--exclude-dir=__pycache__")
_WHERE = (text("pattern"), path().optional)
_FILE = path("expected_file").optional
_FILES = paths("expected_files").optional


def _grep(context: CheckContext, params: Params) -> list[tuple[str, str]]:
    """Returns each hit's file and line. It runs grep itself, since the patterns are basic ones, and follows no link."""
    place = context.workspace.resolve(params.get("path", "."))
    if not context.workspace.look(place).exists:
        return []
    words = ["grep", "-raHs", "--null", *_EXCLUDED_FOLDERS, "-e", params["pattern"], "--", place]
    ran = context.workspace.run(shlex.join(words), 30)
    if ran.exit_code is None or ran.stderr.startswith("grep:") or ran.exit_code > 2:
        raise ToolError(ending(ran))
    hits = (line.partition("\0") for line in ran.stdout.split("\n") if line)
    return [(name.removeprefix("./"), line) for name, _, line in hits]


def _is_among(context: CheckContext, name: str, files: Iterable[str]) -> bool:
    """Says whether a name is one of the files.

    If it is no path from the root, it may match deeper, by whole components.
    """
    wanted = f"/{context.workspace.resolve(name)}/"
    if context.workspace.look(name).exists:
        return any(f"/{file}/".startswith(wanted) for file in files)
    return any(wanted in f"/{file}/" for file in files)


def _hits_in(files: Iterable[str]) -> Words:
    names = sorted(set(files))
    return phrase(mark("Hits in {files}."), files=listed(names)) if names else phrase(mark("No hits."))


def _wanted_files(params: Params) -> list[str]:
    return [params["expected_file"]] if params.get("expected_file") else params.get("expected_files", [])


def _finds(context: CheckContext, params: Params) -> Result:
    hits = _grep(context, params)
    files = [name for name, _ in hits]
    if wanted := _wanted_files(params):
        return all(_is_among(context, file, files) for file in wanted), _hits_in(files)
    if params.get("expected") and hits:
        output = "\n".join(f"{name}:{line}" for name, line in hits)
        return params["expected"] in output, shown(output)
    return bool(hits), _hits_in(files)


def _finds_pattern(context: CheckContext, params: Params) -> Result:
    """Runs the one grep check that also accepts a Python regular expression."""
    workspace = context.workspace
    folder = params.get("path", ".")
    workspace.resolve(folder)
    if name := params.get("expected_in"):
        name = name if workspace.look(name).exists else posixpath.join(folder, name)
        holds, found = pattern_in_file(context, workspace.shortened(name), params["pattern"], re.MULTILINE)
        if not (holds and params.get("expected_files")):
            return holds, found
    if not params.get("expected_files"):
        return _finds(context, params)
    files = []
    with suppress(ToolError):
        files += [
            hit.path
            for hit in workspace.search(params["pattern"], re.MULTILINE, workspace.listing(folder), by_line=False)
        ]
    with suppress(ToolError):
        files += [name for name, _ in _grep(context, params)]
    return all(_is_among(context, file, files) for file in params["expected_files"]), _hits_in(files)


def _finds_none_in(context: CheckContext, params: Params) -> Result:
    files = [name for name, _ in _grep(context, params)]
    hit = [file for file in params["excluded_files"] if _is_among(context, file, files)]
    return not hit, _hits_in(hit)


def _expects(params: Params) -> Words:
    if files := _wanted_files(params) or params.get("expected_in"):
        return says(mark("“{pattern}” is found in {files}"))(params | {"files": files})
    if params.get("expected"):
        return says(mark("A search for “{pattern}” shows “{expected}”"))(params)
    return says(mark("“{pattern}” is found"))(params)


RULES = {
    "grep_output_contains grep_result_contains grep_finds_content grep_finds_file": Rule(
        (*_WHERE, _FILE, _FILES, text("expected", "expected_content", "expected_substring").optional), _expects, _finds
    ),
    "grep_pattern_found": Rule(_WHERE, _expects, _finds),
    "grep_finds_pattern": Rule((*_WHERE, path("expected_in").optional, _FILES), _expects, _finds_pattern),
    "grep_output_not_contains": Rule(
        (*_WHERE, paths("excluded_files")), says(mark("“{pattern}” is not found in {excluded_files}")), _finds_none_in
    ),
}
