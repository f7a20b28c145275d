"""Defines the checks that list the files of the final workspace."""

import posixpath

from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.lab.cases import patterns
from codeagent_eval.lab.cases.checks.rule import (
    CheckContext,
    Params,
    Result,
    Rule,
    count,
    listed,
    path,
    paths,
    says,
    text,
)

_PATTERN = path("pattern")
_FOLDER = path().optional
_FILES = paths("expected_files")


def _matches(context: CheckContext, params: Params) -> list[str]:
    folder = params.get("path", ".")
    if params.get("pattern"):
        return patterns.glob(context.workspace, params["pattern"], folder)
    return [name.rstrip("/") for name in context.workspace.listing(folder)]


def _found(matches: list[str]) -> Words:
    return (
        phrase(mark_plural("{n} match: {paths}", "{n} matches: {paths}"), n=len(matches), paths=listed(matches))
        if matches
        else phrase(mark("No match."))
    )


def _wanted(params: Params) -> list[str]:
    one = params.get("expected_file") or (None if params.get("expected_files") else params.get("keyword"))
    return [one] if one else params.get("expected_files", [])


def _includes(context: CheckContext, params: Params) -> Result:
    matches = _matches(context, params)
    wanted = _wanted(params)
    if wanted == [keyword := params.get("keyword", "")]:
        return any(keyword in f"/{match}" for match in matches), _found(matches)
    for name in wanted:
        context.workspace.resolve(name)
    return all(any(context.workspace.shortened(name) in match for match in matches) for name in wanted), _found(matches)


def _tree_includes(context: CheckContext, params: Params) -> Result:
    return _includes(context, params | {"pattern": ""})


def _excludes(context: CheckContext, params: Params) -> Result:
    context.workspace.resolve(params["unexpected_file"])
    matches = _matches(context, params)
    name = posixpath.basename(params["unexpected_file"])
    return all(posixpath.basename(match) != name for match in matches), _found(matches)


def _counts(context: CheckContext, params: Params) -> Result:
    matches = _matches(context, params)
    (least, most) = _range(params)
    return least <= len(matches) and (most is None or len(matches) <= most), _found(matches)


def _range(params: Params) -> tuple[int, int | None]:
    most = params.get("max_count")
    given = [params[key] for key in ("min_count", "expected_count") if key in params]
    return given[0] if given else int(most != 0), most


def _returns(context: CheckContext, params: Params) -> Result:
    return (_includes if _is_by_name(params) else _counts)(context, params)


def _is_by_name(params: Params) -> bool:
    return bool(params.get("expected_files")) and "expected_count" not in params


def _expects_names(params: Params) -> Words:
    if not _wanted(params):
        return phrase(mark("Nothing, since it names no file"))
    words = (
        mark("The matches of “{pattern}” include {files}")
        if params.get("pattern")
        else mark("The workspace has {files}")
    )
    return says(words)(params | {"files": _wanted(params)})


def _expects_count(params: Params) -> Words:
    least, most = _range(params)
    words = (
        mark("“{pattern}” has {least} or more matches")
        if most is None
        else mark("“{pattern}” has {least} to {most} matches")
    )
    return says(words)(params | {"least": least, "most": most})


RULES = {
    "glob_result_contains": Rule(
        (_PATTERN.optional, _FOLDER, path("expected_file").optional, _FILES.optional, text("keyword").optional),
        _expects_names,
        _includes,
    ),
    "file_found": Rule((_PATTERN, _FOLDER, _FILES), _expects_names, _includes),
    "glob_pattern_matches": Rule(
        (text("pattern").optional, _FILES), says(mark("The workspace has {expected_files}")), _tree_includes
    ),
    "glob_result_not_contains": Rule(
        (_PATTERN, _FOLDER, path("unexpected_file", "expected_file")),
        says(mark("The matches of “{pattern}” do not include {unexpected_file}")),
        _excludes,
    ),
    "glob_returns_files": Rule(
        (_PATTERN, _FOLDER, count("expected_count"), _FILES.optional),
        lambda params: (_expects_names if _is_by_name(params) else _expects_count)(params),
        _returns,
    ),
    "glob_result_count": Rule((_PATTERN, _FOLDER, count("min_count"), count("max_count")), _expects_count, _counts),
}
